//===- MPIHandler.cpp - The handler for MPI -------------------------------===//

#include "mpi/MPIHandler.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral CPrefix = "__ebb_MPI_", FortranPrefix = "__ebb_fortran_MPI_";

struct Row {
  StringRef Name;
  bool HasReverse = false;
  /// Its calls are redirected outside derivatives too.
  bool Watched = false;
  bool TakesOperator = false;
};

/// By the name in lower case.
const StringMap<Row> &rows() {
  static const StringMap<Row> Rows = [] {
    StringMap<Row> Table;
    auto Add = [&](StringRef Name, StringRef Kinds, bool HasReverse, bool Watched) {
      Table[Name.lower()] = {Name, HasReverse, Watched, Kinds.contains(", Op")};
    };
#define EBB_PROTOCOL(Name, ...) Add(#Name, #__VA_ARGS__, true, false);
#define EBB_WATCHED(Name, ...) Add(#Name, "", true, true);
#define EBB_NEW_COMM(Name, ...) Add(#Name, "", false, true);
#define EBB_QUERY(Name, ...) Add(#Name, "", false, false);
#define EBB_ONCE EBB_QUERY
#define EBB_FREE EBB_NEW_COMM
#include "runtime/mpi/functions.def"
    return Table;
  }();
  return Rows;
}

struct Symbol {
  /// Without prefix and suffix, in lower case.
  std::string Name;
  bool Fortran;

  static std::optional<Symbol> parse(StringRef Text) {
    if (Text.consume_front("MPI_") || Text.consume_front("PMPI_") || Text.consume_front(CPrefix))
      return Symbol{Text.lower(), false};
    if (Text.consume_front(FortranPrefix) ||
        (Text.consume_back("_") && (Text.consume_front("mpi_") || Text.consume_front("pmpi_"))))
      return Symbol{Text.lower(), true};
    return std::nullopt;
  }

  const Row *row() const {
    auto Found = rows().find(Name);
    return Found == rows().end() ? nullptr : &Found->second;
  }

  std::string runtimeName() const {
    return ((Fortran ? FortranPrefix : CPrefix) + row()->Name).str();
  }

  bool matchesAny(std::initializer_list<StringRef> Patterns) const {
    return any_of(Patterns, [&](StringRef Pattern) {
      auto [Head, Tail] = Pattern.split('*');
      StringRef Rest = Name;
      return Rest.consume_front_insensitive(Head) &&
             (Pattern.contains('*') ? Rest.ends_with_insensitive(Tail) : Rest.empty());
    });
  }
};

CallRule ruleByPattern(const Symbol &Callee) {
#define EBB_REFUSED(WayOut, ...)                                                                   \
  if (Callee.matchesAny({__VA_ARGS__}))                                                            \
    return CallRule::refuse("this MPI function is not supported in a derivative. " WayOut);
#define EBB_PASSIVE(...)                                                                           \
  if (Callee.matchesAny({__VA_ARGS__}))                                                            \
    return CallRule::passive();
#include "runtime/mpi/functions.def"
  return CallRule::refuse("this MPI function is not supported in a derivative. Call it outside the "
                          "differentiated function, or use one that docs/mpi.md lists.");
}

/// The functions that the program makes operators of.
void addOperators(const Module &M, SmallVectorImpl<Callback> &Callbacks) {
  Type *Pointer = PointerType::getUnqual(M.getContext());
  auto *Signature =
      FunctionType::get(Type::getVoidTy(M.getContext()), SmallVector<Type *>(4, Pointer),
                        /*isVarArg=*/false);
  for (StringRef Prefix : {CPrefix, FortranPrefix}) {
    const Function *Create = M.getFunction((Prefix + "Op_create").str());
    if (!Create)
      continue;
    for (const User *U : Create->users()) {
      const auto *Call = dyn_cast<CallBase>(U);
      Function *Target = nullptr;
      if (Call && Call->getCalledOperand() == Create)
        Target = dyn_cast<Function>(Call->getArgOperand(0));
      if (none_of(Callbacks, [&](const Callback &Known) { return Known.Target == Target; }))
        Callbacks.push_back({.Target = Target, .Type = Signature, .Untaped = true});
    }
  }
}

class MPIHandler final : public CallHandler {
public:
  /// Profiling wrappers reach the library by its PMPI names, so those stay. A serial stub has no
  /// library behind it, so it takes the runtime's place.
  bool protect(Module &M) override {
    bool HasWrappers = any_of(M, [](const Function &F) {
      return F.isDeclaration() && F.getName().starts_with_insensitive("pmpi_");
    });
    bool Changed = false;
    for (Function &F : M) {
      std::optional<Symbol> Name = Symbol::parse(F.getName());
      if (!F.getName().starts_with_insensitive("mpi_") || !Name || !Name->row() ||
          !Name->row()->Watched)
        continue;
      if (F.isDeclaration())
        F.setName(Name->runtimeName());
      else if (F.hasExternalLinkage() && !HasWrappers)
        GlobalAlias::create(GlobalValue::WeakAnyLinkage, Name->runtimeName(), &F);
      Changed = true;
    }
    return Changed;
  }

  /// What the program defines itself under such a name is differentiated like its other code.
  std::optional<CallRule> rule(const CallBase &Call) const override {
    const auto *F = dyn_cast<Function>(Call.getCalledOperand());
    if (!F || !F->isDeclaration())
      return std::nullopt;
    if (F->getName() == "__ebb_mpi_detach")
      return CallRule::swapFor(F->getName(), /*HasReverse=*/true);
    std::optional<Symbol> Callee = Symbol::parse(F->getName());
    if (!Callee)
      return std::nullopt;
    const Row *Known = Callee->row();
    if (!Known)
      return ruleByPattern(*Callee);
    CallRule Rule = CallRule::swapFor(Callee->runtimeName(), Known->HasReverse);
    // A non-blocking reduction calls its operator as it completes.
    if (Known->TakesOperator || Callee->matchesAny({"Wait*", "Test*", "Request_get_status"}))
      addOperators(*F->getParent(), Rule.Callbacks);
    return Rule;
  }
};

} // namespace

std::unique_ptr<CallHandler> createMPIHandler() { return std::make_unique<MPIHandler>(); }

} // namespace ebb
