//===- MPIHandler.cpp - The handler for MPI -------------------------------===//

#include "mpi/pass/MPIHandler.h"

#include "core/program/Calls.h"
#include "libraries/pass/NameTable.h"
#include "mpi/pass/Summaries.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral CPrefix = "__ebb_MPI_", FortranPrefix = "__ebb_fortran_MPI_";

struct Row {
  enum Manner { Query, Once, Protocol };

  StringRef Name;
  Manner How = Query;
  /// Its calls are redirected outside derivatives too.
  bool Watched = false;
  StringRef Kinds;

  bool takesOperator() const { return Kinds.contains(", Op"); }
  /// Whether it may need a private communicator. The rows without kinds are all local.
  bool mayTalk() const { return How == Protocol && !Kinds.empty(); }
};

/// By the name in lower case.
const StringMap<Row> &rows() {
  static const StringMap<Row> Rows = [] {
    StringMap<Row> Table;
    auto Add = [&](const Row &New) { Table[New.Name.lower()] = New; };
#define EBB_PROTOCOL(Name, ...) Add({#Name, Row::Protocol, false, #__VA_ARGS__});
#define EBB_WATCHED(Name, ...) Add({#Name, Row::Protocol, true, #__VA_ARGS__});
#define EBB_QUERY(Name, ...) Add({#Name, Row::Query, false, ""});
#define EBB_ONCE(Name, ...) Add({#Name, Row::Once, false, ""});
#define EBB_NEW_COMM(Name, ...) Add({#Name, Row::Once, true, ""});
#define EBB_FREE EBB_NEW_COMM
#define EBB_OLD_NAME(Old, New)                                                                     \
  Table[StringRef(#Old).lower()] = Table.lookup(StringRef(#New).lower());
#include "mpi/runtime/functions.def"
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
};

CallRule refused(StringRef WayOut) {
  return CallRule::refuse("this MPI function is not supported in a derivative. " + WayOut);
}

/// The functions without a row. A passive one is called as it is, also in a replay.
const NameTable<CallRule>::Row Others[] = {
    {CallRule::passive(), "abort wtick pcontrol aint_* *_c2f *_f2c f_sync_reg sizeof_*"},
    // What MPI-3 has removed, and old programs still call.
    {CallRule::passive(), "address type_{extent,lb,ub,hvector,hindexed,struct}"},
    {refused("Call the handler's function yourself."), "*_call_errhandler"},
    {refused("Use MPI_Pack and MPI_Unpack."), "pack_external unpack_external"},
    {refused("Start and connect processes before asking for the derivative."),
     "comm_spawn* comm_{accept,connect,join,disconnect} *_port"},
    {refused(
         "Call it outside the differentiated function, or use one that docs/guide/mpi.md lists."),
     "*"}};

/// Adds the functions that the program passes to a runtime function as one of its arguments.
void addCallbacks(const Module &M, const Twine &Receiver, unsigned Argument,
                  ArrayRef<FunctionType *> Signatures, SmallVectorImpl<Callback> &Callbacks) {
  for (const CallBase *Call : callsOf(M, Receiver)) {
    Value *Given = Call->getArgOperand(Argument);
    auto *Target = dyn_cast<Function>(Given);
    if (isa<ConstantPointerNull>(Given) || (Target && Target->isDeclaration()))
      continue;
    for (FunctionType *Signature : Target ? Signatures.take_front() : Signatures)
      if (none_of(Callbacks, [&](const Callback &Known) {
            return Known.Target == Target && Known.Type == Signature;
          }))
        Callbacks.push_back({.Target = Target, .Type = Signature, .Untaped = true});
  }
}

FunctionType *subroutineType(LLVMContext &Context, unsigned Arguments) {
  return FunctionType::get(Type::getVoidTy(Context),
                           SmallVector<Type *>(Arguments, PointerType::getUnqual(Context)),
                           /*isVarArg=*/false);
}

/// The functions that the program makes operators of.
void addOperators(const Module &M, SmallVectorImpl<Callback> &Callbacks) {
  for (StringRef Prefix : {CPrefix, FortranPrefix})
    addCallbacks(M, Prefix + "Op_create", 0, subroutineType(M.getContext(), 4), Callbacks);
}

/// The functions that copy and delete the program's attributes.
void addAttributeCallbacks(const Module &M, SmallVectorImpl<Callback> &Callbacks) {
  Type *Pointer = PointerType::getUnqual(M.getContext()), *Int = Type::getInt32Ty(M.getContext());
  // A handle is a pointer in Open MPI, and an integer in MPICH.
  auto InC = [&](unsigned Pointers) {
    return to_vector(map_range(ArrayRef({Pointer, Int}), [&](Type *Handle) {
      SmallVector<Type *> Parameters = {Handle, Int};
      Parameters.append(Pointers, Pointer);
      return FunctionType::get(Int, Parameters, /*isVarArg=*/false);
    }));
  };
  for (StringRef Name :
       {"Comm_create_keyval", "Type_create_keyval", "Win_create_keyval", "Keyval_create"}) {
    addCallbacks(M, CPrefix + Name, 0, InC(4), Callbacks);
    addCallbacks(M, CPrefix + Name, 1, InC(2), Callbacks);
    addCallbacks(M, FortranPrefix + Name, 0, subroutineType(M.getContext(), 7), Callbacks);
    addCallbacks(M, FortranPrefix + Name, 1, subroutineType(M.getContext(), 5), Callbacks);
  }
}

bool mayTalk(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  std::optional<Symbol> Callee = Call ? Symbol::parse(declaredName(*Call)) : std::nullopt;
  return Callee && Callee->row() && Callee->row()->mayTalk();
}

/// A sparse Jacobian talks to the other ranks even if its function does not.
bool numbersColumnsThroughRanks(const Module &M) {
  return M.getFunction("ebb_sparse_pattern") && any_of(M, [](const Function &F) {
           return F.isDeclaration() && Symbol::parse(F.getName());
         });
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

  /// A test that leads to MPI_Abort is then an exit of its loop, and no call within it.
  bool prepare(Function &Clone, Mode) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone))
      if (std::optional<Symbol> Callee = Symbol::parse(declaredName(*Call));
          Callee && Callee->Name == "abort" && isa<CallInst>(Call) && !Call->doesNotReturn()) {
        Call->setDoesNotReturn();
        Changed = true;
      }
    return Changed;
  }

  /// What the program defines itself under such a name is differentiated like its other code.
  std::optional<CallRule> rule(const CallBase &Call) const override {
    static const NameTable<CallRule> WithoutRow{Others};
    if (declaredName(Call) == "__ebb_mpi_detach")
      return CallRule::swapFor(declaredName(Call), /*HasReverse=*/true);
    std::optional<Symbol> Callee = Symbol::parse(declaredName(Call));
    if (!Callee)
      return std::nullopt;
    const Row *Known = Callee->row();
    if (!Known)
      return *WithoutRow.find(Callee->Name);
    StringRef Name = Known->Name;
    CallRule Rule = CallRule::swapFor(Callee->runtimeName(), Known->How == Row::Protocol);
    // A non-blocking reduction calls its operator as it completes.
    if (Known->takesOperator() || Name.starts_with("Wait") || Name.starts_with("Test") ||
        Name == "Request_get_status")
      addOperators(*Call.getModule(), Rule.Callbacks);
    // The library may copy and free objects for its own ends too, as in opening a file.
    if (Known->How == Row::Once || Name.ends_with("_set_attr") ||
        is_contained({"Attr_put", "Comm_idup", "Win_free"}, Name))
      addAttributeCallbacks(*Call.getModule(), Rule.Callbacks);
    Rule.HasReverse |= !Rule.Callbacks.empty();
    return Rule;
  }

  std::optional<Summary> summary(const Function &Callee, const CallBase &Call) const override {
    std::optional<Symbol> Name = Symbol::parse(Callee.getName());
    return summarizeMPIFunction(Name ? "mpi_" + Name->Name : Callee.getName().str(), Call);
  }

  /// The runtime leaves the program's communicators alone unless a request may use them.
  void lower(ArrayRef<CloneInfo> Clones, Mode) override {
    constexpr StringLiteral Announcement = "__ebb_mpi_expect_requests";
    auto Talks = [](const CloneInfo &Clone) { return any_of(instructions(*Clone.Body), mayTalk); };
    if (Clones.empty())
      return;
    Module &M = *Clones.front().Body->getParent();
    if (none_of(Clones, Talks) && !numbersColumnsThroughRanks(M))
      return;
    if (!M.getFunction(Announcement))
      appendToGlobalCtors(M,
                          Function::Create(subroutineType(M.getContext(), 0),
                                           GlobalValue::ExternalLinkage, Announcement, M),
                          /*Priority=*/100);
  }
};

} // namespace

std::unique_ptr<CallHandler> createMPIHandler() { return std::make_unique<MPIHandler>(); }

} // namespace ebb
