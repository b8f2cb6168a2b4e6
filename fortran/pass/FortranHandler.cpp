//===- FortranHandler.cpp - The code that flang generates -----------------===//
//
// flang's runtime library has no bitcode. A call of it goes to a stand-in if there is one, and is
// otherwise kept, with what it does to memory spelled out around it (EntryPoints.h).
//
// A kept call names its function with OriginalPrefix, which makes it passive and shows that it has
// been dealt with. Stand-ins reach the library in the same way.
//
//===----------------------------------------------------------------------===//

#include "fortran/pass/FortranHandler.h"

#include "core/program/Thunks.h"
#include "fortran/pass/EntryPoints.h"
#include "fortran/pass/Summaries.h"
#include "fortran/runtime/input.h"
#include "fortran/runtime/repeated.h"
#include "libraries/pass/Effects.h"
#include "libraries/pass/StandIns.h"
#include "libraries/pass/Transfers.h"
#include "runtime/replay/replay.h"

#include "llvm/Support/Regex.h"

using namespace llvm;

namespace ebb::fortran {
namespace {

constexpr StringLiteral OriginalPrefix = "ebb_original_";

void emitExpectation(IRBuilderBase &B, CallBase &Call, const Operand &Each) {
  if (Each.Kind == Operand::None)
    return;
  Value *Target = Call.getArgOperand(Each.Argument);
  auto Expect = [&](Value *Bytes, unsigned RealBytes) {
    EBB_EMIT(B, __ebb_fortran_expect, Target, Bytes, B.getInt64(RealBytes));
  };
  if (Each.Kind == Operand::Bytes)
    Expect(B.getInt64(Each.Size), 0);
  else if (Each.Kind == Operand::Counted)
    Expect(B.CreateZExt(Call.getArgOperand(Each.Argument + 1), B.getInt64Ty()), 0);
  else if (Each.Kind == Operand::Real || Each.Kind == Operand::Complex)
    Expect(B.getInt64(Each.Kind == Operand::Real ? Each.Size : 2 * Each.Size), Each.Size);
  else if (Each.Kind == Operand::Array)
    EBB_EMIT(B, __ebb_fortran_expect_array, Target);
  else if (Each.Kind == Operand::Namelist)
    EBB_EMIT(B, __ebb_fortran_expect_namelist, Target);
  else
    EBB_EMIT(B, __ebb_fortran_expect_no_defined_input, Target);
}

void announceRead(IRBuilderBase &B, CallBase &Call, const Operand &Each) {
  if (Each.Kind == Operand::None)
    return;
  Value *Source = Call.getArgOperand(Each.Argument);
  if (Each.Kind == Operand::Array) {
    EBB_EMIT(B, __ebb_fortran_will_read_array, Source);
  } else if (Each.Kind == Operand::Bounds) {
    EBB_EMIT(B, __ebb_fortran_will_read_descriptor, Source);
  } else {
    Value *Length = B.CreateZExt(Call.getArgOperand(Each.Size), B.getInt64Ty());
    unsigned Kind = calleeOf(Call)->getName().back() - '0';
    EBB_EMIT(B, __ebb_will_read, Source, B.CreateMul(Length, B.getInt64(Kind)));
  }
}

/// A builder that inserts after a call, at its place in the source.
struct BuilderAfter : IRBuilder<> {
  explicit BuilderAfter(CallInst &Call) : IRBuilder<>(Call.getNextNode()) {
    SetCurrentDebugLocation(Call.getDebugLoc());
  }
};

void spellOutInput(CallInst &Call, const EntryPoint &Row, Mode Direction) {
  const bool Writes = Row.Kind == Behaviour::Once && Row.Operands[0].Kind != Operand::None;
  IRBuilder<> Before(&Call);
  if (Writes || Row.Kind == Behaviour::BeginsStatement)
    EBB_EMIT(Before, __ebb_fortran_open_input);
  for (const Operand &Each : Row.Operands)
    emitExpectation(Before, Call, Each);
  if (Writes || Row.Kind == Behaviour::EndsStatement) {
    BuilderAfter After(Call);
    EBB_EMIT(After, __ebb_fortran_close_input);
  }
  spellOut(Call, {.Once = true, .Writes = {}}, Direction);
}

/// The calls of a `print`, or of a `write` to a unit, that stores nothing. None for any other call.
SmallVector<CallInst *> reportBegunBy(CallInst &Begin) {
  static const Regex Begins("AioBeginExternal(List|Formatted)Output$");
  static const Regex GoesOn(
      "Aio(Output(Ascii|Integer|Real|Complex|Logical|Descriptor)|SetAdvance|EndIoStatement)");
  SmallVector<CallInst *> Calls = {&Begin};
  if (!Begins.match(declaredName(Begin)))
    return {};
  for (User *U : Begin.users()) {
    auto *Call = dyn_cast<CallInst>(U);
    if (!Call || !GoesOn.match(declaredName(*Call)))
      return {};
    Calls.push_back(Call);
  }
  return none_of(Calls, [](CallInst *Call) { return isSurrounded(*Call); })
             ? Calls
             : SmallVector<CallInst *>();
}

class FortranHandler final : public CallHandler {
public:
  bool protect(Module &M) override {
    bool Changed = forbidOverflowInSubscripts(M);
    Changed |= separateHostVariables(M);
    return allowTrampolines(M) || Changed;
  }

  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone)) {
      Function *Callee = calleeOf(*Call);
      if (!Callee)
        Changed |= seeThroughTrampolines(*Call);
      else if (auto *Plain = dyn_cast<CallInst>(Call); Plain && Callee->isDeclaration())
        Changed |= prepareCall(*Plain, *Callee, Direction);
    }
    for (CallBase *Call : callsIn(Clone))
      if (Function *Callee = calleeOf(*Call); Callee && Summaries.replacesSourceOf(*Callee))
        Callee->addFnAttr(SummaryAttribute);
    return Changed;
  }

  /// The functions of ISO_Fortran_binding.h, which C and C++ call.
  Function *standIn(Function &Declaration) override {
    return Declaration.getName().starts_with("CFI_") ? Source.standInFor(Declaration) : nullptr;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    StringRef Name = declaredName(Call);
    if (Name.consume_front(OriginalPrefix))
      return CallRule::swapFor(Name, /*HasReverse=*/false);
    if (Name.starts_with("__ebb_fortran_"))
      return CallRule::swapFor("", /*HasReverse=*/Name == "__ebb_fortran_close_input");
    if (Name.starts_with(RuntimePrefix))
      return CallRule::refuse("this part of Fortran's runtime library is not supported. Write the "
                              "intrinsic as a loop, or use reals of kind 4 or 8.");
    return std::nullopt;
  }

  std::optional<Summary> summary(const Function &Callee, const CallBase &Call) const override {
    StringRef Name = Callee.isDeclaration() ? Callee.getName() : nameOfStandIn(Callee);
    Name.consume_front(OriginalPrefix);
    return Summaries.find(Name, Call);
  }

  /// What replays leave out is spelled out last, within the brackets that it may get.
  void lower(ArrayRef<CloneInfo> Clones, Mode Direction) override {
    auto IsEntryPoint = [](const Function &F) { return F.getName().starts_with(OriginalPrefix); };
    if (Clones.empty() || none_of(*Clones.front().Body->getParent(), IsEntryPoint))
      return;
    followTransfers(Clones);
    SmallVector<Function *> Bodies = findNewThunks(*Clones.front().Body->getParent());
    append_range(Bodies, map_range(Clones, std::mem_fn(&CloneInfo::Body)));
    SmallVector<std::pair<CallInst *, const EntryPoint *>> Found;
    for (Function *Body : Bodies)
      for (CallBase *Call : callsIn(*Body))
        if (StringRef Name = declaredName(*Call); Name.consume_front(OriginalPrefix))
          if (const EntryPoint *Row = findEntryPoint(Name); Row && !Row->isRepeated())
            Found.emplace_back(cast<CallInst>(Call), Row);
    for (CallInst *Begin : make_first_range(Found))
      for (CallInst *Call : reportBegunBy(*Begin))
        markReport(*Call);
    for (auto [Call, Row] : Found)
      if (isReport(*Call))
        spellOut(*Call, {.Once = true, .Writes = {}}, Direction);
      else
        spellOutInput(*Call, *Row, Direction);
  }

private:
  bool prepareCall(CallInst &Call, Function &Callee, Mode Direction) {
    Module &M = *Call.getModule();
    if (Callee.getIntrinsicID() == Intrinsic::init_trampoline)
      return redirect(Call, *Source.import(M, "ebb_fortran_init_trampoline"));
    if (Callee.getIntrinsicID() == Intrinsic::adjust_trampoline) {
      Call.replaceAllUsesWith(Call.getArgOperand(0));
      Call.eraseFromParent();
      return true;
    }
    if (const EntryPoint *Row = findEntryPoint(Callee.getName())) {
      Call.setCalledFunction(M.getOrInsertFunction((OriginalPrefix + Callee.getName()).str(),
                                                   Call.getFunctionType(), Callee.getAttributes()));
      return surround(Call, *Row, Direction);
    }
    if (!Callee.getName().starts_with(RuntimePrefix))
      return false;
    Function *StandIn = Source.import(M, Callee.getName());
    return StandIn && redirect(Call, *StandIn);
  }

  /// flang declares a function that returns nothing as returning an empty struct.
  static bool redirect(CallInst &Call, Function &StandIn) {
    if (StandIn.getFunctionType()->params() != Call.getFunctionType()->params() ||
        (StandIn.getReturnType() != Call.getType() && !Call.use_empty()))
      return false;
    replaceCall(Call, &StandIn, SmallVector<Value *>(Call.args()));
    return true;
  }

  bool surround(CallInst &Call, const EntryPoint &Row, Mode Direction) {
    if (!Row.isRepeated())
      return false;
    IRBuilder<> Before(&Call);
    if (Direction.KeepsReads)
      for (const Operand &Each : Row.Operands)
        announceRead(Before, Call, Each);
    if (Row.Kind == Behaviour::UpdatesDescriptor)
      updateACopy(Call);
    if (Row.Kind == Behaviour::AllocatesResult)
      BuilderAfter(Call).CreateCall(Source.import(*Call.getModule(), "ebb_fortran_adopt_result"),
                                    Call.getArgOperand(0));
    return Direction.KeepsReads || Row.Kind == Behaviour::UpdatesDescriptor ||
           Row.Kind == Behaviour::AllocatesResult;
  }

  /// The descriptor may be part of a checkpointed loop's state, so ebb has to see it being written.
  void updateACopy(CallInst &Call) {
    Function *CopyDescriptor = Source.import(*Call.getModule(), "ebb_fortran_copy_descriptor");
    Type *Room = ArrayType::get(Type::getInt64Ty(Call.getContext()), sizeof(LocalDescriptor) / 8);
    Value *Copy = createStackSlot(*Call.getFunction(), Room);
    Value *Original = Call.getArgOperand(0);
    IRBuilder<>(&Call).CreateCall(CopyDescriptor, {Copy, Original});
    Call.setArgOperand(0, Copy);
    BuilderAfter(Call).CreateCall(CopyDescriptor, {Original, Copy});
  }

  StandIns Source{fortranBitcode(), "fortran"};
  mutable RuntimeSummaries Summaries;
};

} // namespace
} // namespace ebb::fortran

std::unique_ptr<ebb::CallHandler> ebb::createFortranHandler() {
  return std::make_unique<fortran::FortranHandler>();
}
