//===- UserRules.cpp - The declarations of <ebb/rules.h> ------------------===//
//
// In all three languages a declaration is the call of a marker. When its file is compiled, the call
// becomes a constant (runtime::Declaration) that survives until the link, and the function that it
// names is kept from being inlined.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/UserRules.h"

#include "core/support/Diagnostics.h"
#include "libraries/pass/Effects.h"
#include "libraries/pass/Inactive.h"
#include "libraries/pass/Listening.h"
#include "libraries/pass/NameTable.h"
#include "libraries/runtime/inactive.h"
#include "libraries/runtime/user_rules.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral RecordName = "ebb.declaration", RuleStem = "__ebb_rule";
constexpr StringLiteral Surrounded = "ebb-inactive";
enum Field {
  NameField,
  FunctionField,
  DescribeField,
  ForwardField,
  ReverseField,
  SecondField,
  FieldCount
};
static_assert(sizeof(runtime::Declaration) == FieldCount * sizeof(void *));

/// The libraries that come declared. A reader fills an array whose extent only the library knows.
enum class Predeclared { Reader, Other };
const NameTable<Predeclared>::Row InputOutput[] = {
    {Predeclared::Reader, "H5*{read,Read}* h5*read* {nc,nf,nf90,ncmpi,nfmpi,nf90mpi}_*get_var*"},
    {Predeclared::Other, "H5* h5* {nc,nf,nf90,ncmpi,nfmpi,nf90mpi}_*"}};

const NameTable<CallRule>::Row OwnFunctions[] = {
    {CallRule::passive(), "ebb_detach __ebb_require_announced __ebb_derivative_order"},
    {CallRule::swapFor("__ebb_announce", /*HasReverse=*/false), "ebb_will_overwrite"},
    {CallRule::swapFor("__ebb_announce_described", /*HasReverse=*/false),
     "__ebb_will_overwrite_described"},
    {CallRule::swapFor("", /*HasReverse=*/true), "__ebb_solve_values __ebb_solve_derivatives"}};

/// The name in the source, without the module of a Fortran procedure.
std::string sourceName(const Function &F) {
  StringRef Name = F.getName();
  return Name.starts_with("_Q") && Name.contains('P') ? Name.rsplit('P').second.str()
                                                      : displayName(F);
}

/// A string literal. flang passes a copy of it, by way of a pair with its length.
std::optional<StringRef> literalIn(Value *Argument) {
  if (auto *Part = dyn_cast<ExtractValueInst>(Argument))
    if (Value *Copy = FindInsertedValue(Part->getAggregateOperand(), Part->getIndices()))
      Argument = Copy;
  if (!isa<Constant>(Argument))
    for (User *U : Argument->users())
      if (auto *Copy = dyn_cast<MemTransferInst>(U); Copy && Copy->getDest() == Argument)
        return literalIn(Copy->getSource());
  // LLVM does not trust the contents of flang's literals, which the linker may merge.
  auto *Literal = dyn_cast<GlobalVariable>(Argument->stripPointerCasts());
  auto *Bytes = Literal && Literal->isConstant() && Literal->hasInitializer()
                    ? dyn_cast<ConstantDataArray>(Literal->getInitializer())
                    : nullptr;
  if (!Bytes || !Bytes->isString())
    return std::nullopt;
  return Bytes->getAsString().rtrim('\0');
}

/// Fills in a record from a marker's arguments. Returns whether they allow that.
bool readMarker(CallBase &Marker, unsigned Functions, MutableArrayRef<Constant *> Fields) {
  Module &M = *Marker.getModule();
  if (Marker.arg_size() < std::max(Functions, 1U))
    return false;
  if (std::optional<StringRef> Text = literalIn(Marker.getArgOperand(0)); Text && Functions <= 1) {
    // A prefix has no function. A symbol stands in the place of its own.
    Fields[NameField] = describe(M, *Text);
    if (Functions)
      Fields[FunctionField] = Fields[NameField];
    return true;
  }
  for (unsigned I = 0; I < Functions; ++I) {
    Value *Argument = Marker.getArgOperand(I)->stripPointerCastsAndAliases();
    if (!isa<Function>(Argument) && !(I && isa<ConstantPointerNull>(Argument)))
      return false;
    Fields[FunctionField + I] = cast<Constant>(Argument);
  }
  if (!Functions ||
      (Functions > 1 && Fields[ForwardField]->isNullValue() && Fields[ReverseField]->isNullValue()))
    return false;
  Fields[NameField] = describe(M, StringRef(sourceName(*cast<Function>(Fields[FunctionField]))));
  return true;
}

/// Turns the call of a marker into a record. Returns whether its arguments allow that.
bool record(CallBase &Marker, unsigned Functions) {
  Module &M = *Marker.getModule();
  SmallVector<Constant *> Fields(FieldCount,
                                 ConstantPointerNull::get(PointerType::getUnqual(M.getContext())));
  if (!readMarker(Marker, Functions, Fields))
    return false;
  Constant *Contents = ConstantStruct::getAnon(Fields);
  appendToCompilerUsed(M, new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                                             GlobalValue::InternalLinkage, Contents, RecordName));
  return true;
}

/// The records of a module.
class Declarations {
public:
  explicit Declarations(const Module &M) {
    for (const GlobalVariable &Record : M.globals()) {
      if (!Record.getName().starts_with(RecordName))
        continue;
      auto Get = [&](Field Which) { return Record.getInitializer()->getAggregateElement(Which); };
      if (Get(FunctionField)->isNullValue()) {
        Prefixes.push_back(*literalIn(Get(NameField)));
        continue;
      }
      Value *Named = Get(FunctionField);
      if (std::optional<StringRef> Symbol = literalIn(Named))
        Named = M.getNamedValue(*Symbol);
      auto *F = Named ? dyn_cast<Function>(Named->stripPointerCastsAndAliases()) : nullptr;
      if (!F)
        continue;
      if (Get(ForwardField)->isNullValue() && Get(ReverseField)->isNullValue())
        Inactive[F] = true;
      else
        Rules[F] = const_cast<GlobalVariable *>(&Record);
    }
  }

  GlobalVariable *ruleOf(const Function &F) const { return Rules.lookup(&F); }

  bool isInactive(const Function &F) {
    if (!F.isDeclaration() && Prefixes.empty())
      return Inactive.lookup(&F);
    auto [Known, IsNew] = ByName.try_emplace(F.getName());
    if (IsNew && !F.isIntrinsic())
      Known->second = predeclared(F) || any_of(Prefixes, [Name = sourceName(F)](StringRef Prefix) {
                        return StringRef(Name).starts_with(Prefix);
                      });
    return Known->second || Inactive.lookup(&F);
  }

  static const Predeclared *predeclared(const Function &F) {
    static const NameTable<Predeclared> Table{InputOutput};
    return F.isDeclaration() ? Table.find(sourceName(F)) : nullptr;
  }

private:
  DenseMap<const Function *, GlobalVariable *> Rules;
  DenseMap<const Function *, bool> Inactive;
  StringMap<bool> ByName;
  SmallVector<StringRef> Prefixes;
};

/// Tells the runtime what an inactive call may write, and keeps replays from repeating its effects.
bool surroundInactive(CallBase &Call, Mode Direction) {
  if (Call.hasFnAttr(Surrounded))
    return false;
  Call.addFnAttr(Attribute::get(Call.getContext(), Surrounded));
  IRBuilder<> B(&Call);
  const Predeclared *Known = Declarations::predeclared(*calleeOf(Call));
  if (Known && *Known == Predeclared::Reader)
    EBB_EMIT(B, __ebb_require_announced, B.CreateGlobalString(sourceName(*calleeOf(Call))));
  // The caller of a recording may change what the function reads.
  bool MayDiffer = Direction.KeepsReads && !Call.doesNotAccessMemory();
  if (Call.onlyReadsMemory()) {
    spellOut(Call, {/*Once=*/MayDiffer, {}}, Direction);
    return true;
  }
  // HDF5's constants hide such calls, which must leave an announcement for the read that follows.
  if (Known && none_of(Call.args(), [](const Value *V) { return V->getType()->isPointerTy(); }))
    return spellOut(Call, {/*Once=*/true, {}}, Direction);
  superviseInactiveCall(Call, sourceName(*calleeOf(Call)), Direction);
  return true;
}

class UserRules final : public CallHandler {
public:
  bool protect(Module &M) override {
    bool Changed = false;
    for (auto [Name, Functions] : {std::pair{"ebb_input_output", 0},
                                   {"ebb_inactive", 1},
                                   {"ebb_rule", 4},
                                   {"ebb_second_order_rule", 5}})
      for (StringRef Suffix : {"", "_"})
        Changed |= recordAll(M.getFunction((Name + Suffix).str()), Functions);
    if (!Changed)
      return false;
    Declarations Declared(M);
    for (Function &F : M)
      if (!F.isDeclaration() && (Declared.ruleOf(F) || Declared.isInactive(F))) {
        F.removeFnAttr(Attribute::AlwaysInline);
        F.addFnAttr(Attribute::NoInline);
      }
    return true;
  }

  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone)) {
      const Function *Callee = calleeOf(*Call);
      if (!Callee)
        continue;
      if (GlobalVariable *Record = declarations(*Callee).ruleOf(*Callee))
        Changed |= hasPlainSignature(*Call) && bracket(*Call, RuleStem, Record);
      else if (declarations(*Callee).isInactive(*Callee))
        Changed |= surroundInactive(*Call, Direction);
      if (declarations(*Callee).ruleOf(*Callee) || Callee->getName() == "__ebb_solve_values")
        interposeMPI(*Clone.getParent());
    }
    return identifyPassedObjects(Clone) || Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const Function *Callee = calleeOf(Call);
    if (!Callee)
      return std::nullopt;
    if (declarations(*Callee).ruleOf(*Callee))
      return hasPlainSignature(Call)
                 ? CallRule::passive()
                 : CallRule::refuse("a function with a rule may take and return only pointers, "
                                    "integers, floats and doubles. Give the rule to a wrapper.");
    if (declarations(*Callee).isInactive(*Callee))
      return CallRule::passive();
    static const NameTable<CallRule> Own{OwnFunctions};
    if (const CallRule *Rule = Own.find(Callee->getName()))
      return *Rule;
    if (std::optional<CallRule> Rule = ruleForSupervision(*Callee))
      return Rule;
    return ruleForBracket(Callee->getName(), RuleStem);
  }

private:
  static bool recordAll(Function *Marker, unsigned Functions) {
    if (!Marker || !Marker->isDeclaration())
      return false;
    for (User *U : make_early_inc_range(Marker->users())) {
      auto *Call = dyn_cast<CallInst>(U);
      if (Call && !record(*Call, Functions))
        reportError(*Call,
                    "a declaration must name its functions, or give its prefix as a literal, "
                    "and a rule needs a forward or a reverse derivative. See docs/guide/rules.md.");
      if (Call)
        Call->eraseFromParent();
    }
    return true;
  }

  Declarations &declarations(const Function &Any) const {
    return Declared ? *Declared : Declared.emplace(*Any.getParent());
  }

  mutable std::optional<Declarations> Declared;
};

} // namespace

std::unique_ptr<CallHandler> createUserRulesHandler() { return std::make_unique<UserRules>(); }

} // namespace ebb
