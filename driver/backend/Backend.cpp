//===- Backend.cpp - Compiling a large program on all cores ---------------===//

#include "driver/backend/Backend.h"

#include "driver/backend/Extraction.h"
#include "driver/backend/Names.h"
#include "driver/backend/ObjectCache.h"
#include "driver/backend/Progress.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/LTO/LTOBackend.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace ebb {
namespace {

/// In instructions. A smaller program takes the linker about a second.
constexpr uint64_t SmallestCutProgram = 12000;

/// A partition's thread cannot use the linker's context, so what LLVM says of it is passed on
/// later.
class Message : public DiagnosticInfo {
public:
  Message(DiagnosticSeverity Severity, std::string Text)
      : DiagnosticInfo(DK_Linker, Severity), Text(std::move(Text)) {}
  void print(DiagnosticPrinter &Out) const override { Out << Text; }

private:
  std::string Text;
};

struct Outcome {
  std::string Object;
  std::vector<Message> Messages;
};

Outcome compile(StringRef Bitcode, const Linker &Host) {
  Outcome Result;
  lto::Config Backend;
  Host.configure(Backend);
  Backend.DiagHandler = [&](const DiagnosticInfo &Info) {
    std::string Text;
    raw_string_ostream Out(Text);
    DiagnosticPrinterRawOStream Printer(Out);
    Info.print(Printer);
    Result.Messages.emplace_back(Info.getSeverity(), Text);
  };
  lto::LTOLLVMContext Context(Backend);
  std::unique_ptr<Module> Part = cantFail(parseBitcodeFile({Bitcode, "ebb"}, Context));
  SmallString<0> Object;
  auto Open = [&](unsigned, const Twine &) {
    return std::make_unique<CachedFileStream>(std::make_unique<raw_svector_ostream>(Object));
  };
  ModuleSummaryIndex NoSummaries(/*HaveGVs=*/false);
  if (Error Failure = lto::backend(Backend, Open, 1, *Part, NoSummaries))
    Result.Messages.emplace_back(DS_Error, "ebb: " + toString(std::move(Failure)));
  Result.Object = Object.str();
  return Result;
}

Outcome findOrCompile(StringRef Bitcode, const Linker &Host, const ObjectCache &Cache) {
  std::string Key = Cache.keyOf(Bitcode);
  if (std::optional<std::string> Object = Cache.find(Key))
    return {std::move(*Object), {}};
  Outcome Result = compile(Bitcode, Host);
  // The next link must say the same again.
  if (Result.Messages.empty())
    Cache.insert(Key, Result.Object);
  return Result;
}

/// The outcomes are in the order of the partitions.
std::vector<Outcome> compileAll(Module &M, const Partitioning &Plan, const Linker &Host) {
  std::vector<Outcome> Outcomes(Plan.Partitions.size());
  SmallVector<size_t> LargestFirst = to_vector(seq(Outcomes.size()));
  sort(LargestFirst,
       [&](size_t A, size_t B) { return Plan.Partitions[A].Size > Plan.Partitions[B].Size; });
  ObjectCache Cache(Host.describeBackend());
  Progress Shown("compiling", Outcomes.size());
  Extractor Source(M, Plan);
  // The linker's --threads sets this strategy.
  DefaultThreadPool Threads(parallel::strategy);
  for (size_t Index : LargestFirst)
    Threads.async([&, Index, Bitcode = Source.extract(Plan.Partitions[Index]),
                   Traced = timeTraceProfilerEnabled()] {
      if (Traced)
        timeTraceProfilerInitialize(lto::Config().TimeTraceGranularity, "ebb");
      Outcomes[Index] = findOrCompile(Bitcode, Host, Cache);
      if (Traced)
        timeTraceProfilerFinishThread();
      Shown.advance();
    });
  Source.finish();
  Threads.wait();
  Cache.prune();
  return Outcomes;
}

/// The target of an alias cannot move to a partition, and clang gives most constructors one.
void resolveLocalAliases(Module &M) {
  SmallPtrSet<GlobalValue *, 8> Kept = findUsedSymbols(M);
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases()))
    if (auto *Target = dyn_cast<Function>(Alias.getAliasee());
        Target && !Target->isInterposable() && Alias.hasLocalLinkage() && !Kept.contains(&Alias)) {
      Alias.replaceAllUsesWith(Target);
      Alias.eraseFromParent();
    }
}

} // namespace

bool paysToCut(const Module &M) {
  uint64_t Size = 0;
  for (const Function &F : M) {
    // The tests of control-flow integrity are lowered with all functions and tables in view.
    if (F.getName().starts_with("llvm.type.") && !F.use_empty())
      return false;
    if (Size < SmallestCutProgram)
      Size += F.getInstructionCount();
  }
  return Size >= SmallestCutProgram;
}

void compileInPartitions(Module &M, const Linker &Host) {
  resolveLocalAliases(M);
  giveStableNames(M);
  for (const Outcome &Each : compileAll(M, planPartitions(M), Host)) {
    bool Failed = false;
    for (const Message &Said : Each.Messages) {
      M.getContext().diagnose(Said);
      Failed |= Said.getSeverity() == DS_Error;
    }
    if (!Failed)
      Host.addObject(MemoryBuffer::getMemBufferCopy(Each.Object, "ebb.lto.o"));
  }
}

} // namespace ebb
