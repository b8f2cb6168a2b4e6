//===- Regions.cpp - Parallel regions -------------------------------------===//
//
// libomp passes a region's captured variables as variadic arguments, and a double may be among them
// as an i64. Derivatives reach the runtime only through memory, so the captures go into a struct:
//
//   __kmpc_fork_call(loc, n, outlined, a, b)  =>  captures = {a, b}
//                                                 __ebb_omp_fork(loc, body, &captures, ...)
//   body(thread, number, captures) { outlined(thread, number, captures->a, captures->b); }
//
//===----------------------------------------------------------------------===//

#include "omp/pass/Rewrites.h"

#include "core/program/Calls.h"
#include "core/support/LLVMVersions.h"
#include "omp/runtime/interface.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb::omp {
namespace {

/// A view of __kmpc_fork_call(loc, count, outlined, captures...), or of flang's
/// __kmpc_fork_call_if(loc, count, outlined, condition, capture). __kmpc_fork_teams is like the
/// first.
struct Fork {
  /// The outlined function's first parameters are two thread numbers.
  static constexpr unsigned ThreadNumbers = 2;

  CallInst *Call;

  static bool matches(const CallBase &Call) {
    return is_contained({"__kmpc_fork_call", "__kmpc_fork_call_if", "__kmpc_fork_teams"},
                        calleeName(Call));
  }

  bool isLeague() const { return calleeName(*Call) == "__kmpc_fork_teams"; }
  bool hasCondition() const { return !Call->getFunctionType()->isVarArg(); }
  Use &outlined() const { return Call->getArgOperandUse(2); }
  unsigned firstCapture() const { return hasCondition() ? 4 : 3; }

  MutableArrayRef<Use> captures() const {
    MutableArrayRef<Use> All(Call->arg_begin() + firstCapture(), Call->arg_end());
    return hasCondition() && isa<ConstantPointerNull>(All.front()) ? All.take_front(0) : All;
  }

  /// The parameter that receives a capture, if the outlined function is known.
  const Argument *parameterFor(const Use &Capture) const {
    const auto *F = dyn_cast<Function>(outlined());
    unsigned Index = Capture.getOperandNo() - firstCapture() + ThreadNumbers;
    return F && Index < F->arg_size() ? F->getArg(Index) : nullptr;
  }
};

bool leaksAddress(const Use &U) {
  if (isa<LoadInst>(U.getUser()))
    return false;
  if (isa<StoreInst>(U.getUser()))
    return U.getOperandNo() != StoreInst::getPointerOperandIndex();
  auto *Call = dyn_cast<CallInst>(U.getUser());
  if (!Call || !Call->isArgOperand(&U))
    return true;
  if (!Fork::matches(*Call))
    return !Call->doesNotCapture(U.getOperandNo());
  const Argument *Parameter = Fork{Call}.parameterFor(U);
  return !Parameter || !Parameter->hasNoCaptureAttr();
}

/// How one operand of a fork reaches the region.
struct Capture {
  Value *Operand;
  const Argument *Parameter = nullptr;
  /// The operand is a shared scalar that nothing can write during the region, so each thread gets a
  /// copy of this type. Both the variable and the copies can then live in registers.
  Type *Copied = nullptr;

  bool needsField() const { return !isa<Constant>(Operand); }
  Type *fieldType() const { return Copied ? Copied : Operand->getType(); }
};

Capture planCapture(Fork Region, const Use &U) {
  Capture Plan{U.get(), Region.parameterFor(U)};
  auto *Slot = dyn_cast<AllocaInst>(U.get());
  if (!Slot || !Slot->isStaticAlloca() || Slot->isArrayAllocation() || !Plan.Parameter)
    return Plan;
  Type *T = Slot->getAllocatedType();
  bool Scalar = T->isPointerTy() || T->isFloatTy() || T->isDoubleTy() || T->isIntegerTy(32) ||
                T->isIntegerTy(64);
  if (Scalar && Plan.Parameter->onlyReadsMemory() && count(Slot->users(), Region.Call) == 1 &&
      none_of(Slot->uses(), leaksAddress))
    Plan.Copied = T;
  return Plan;
}

/// The outlined function, then its captures.
SmallVector<Capture> planCaptures(Fork Region) {
  SmallVector<Capture> Plan = {{Region.outlined()}};
  for (const Use &U : Region.captures())
    Plan.push_back(planCapture(Region, U));
  return Plan;
}

/// Inlining drops what a parameter's attributes promise, and loads through it would then have to
/// stay inside their loops.
void keepPromises(LoadInst &Load, const Argument &Parameter) {
  auto Attach = [&](unsigned Kind, uint64_t Bytes) {
    Constant *Number = ConstantInt::get(Type::getInt64Ty(Load.getContext()), Bytes);
    Load.setMetadata(Kind, MDNode::get(Load.getContext(), ConstantAsMetadata::get(Number)));
  };
  if (!Load.getType()->isPointerTy())
    return;
  if (uint64_t Bytes = Parameter.getDereferenceableBytes())
    Attach(LLVMContext::MD_dereferenceable, Bytes);
  if (MaybeAlign Alignment = Parameter.getParamAlign())
    Attach(LLVMContext::MD_align, Alignment->value());
}

Value *emitArgument(IRBuilderBase &B, const Capture &C, Value *Field) {
  LoadInst *Load = B.CreateLoad(C.fieldType(), Field);
  if (C.Copied) {
    AllocaInst *Copy = B.CreateAlloca(C.Copied);
    Copy->setAlignment(cast<AllocaInst>(C.Operand)->getAlign());
    B.CreateStore(Load, Copy);
    return Copy;
  }
  if (C.Parameter)
    keepPromises(*Load, *C.Parameter);
  return Load;
}

Function *createBody(Function &Caller, ArrayRef<Capture> Plan, StructType *Layout) {
  LLVMContext &Context = Caller.getContext();
  Function *Body = Function::Create(
      functionTypeFor(Context, static_cast<runtime::omp::RegionBody *>(nullptr)),
      GlobalValue::InternalLinkage, Caller.getName() + ".region", Caller.getParent());
  for (Attribute A : Caller.getAttributes().getFnAttrs())
    if (A.isStringAttribute() && !A.getKindAsString().starts_with("ebb"))
      Body->addFnAttr(A);
  Body->setDoesNotThrow();

  IRBuilder<> B(BasicBlock::Create(Context, "", Body));
  SmallVector<Value *> Values;
  unsigned Field = 0;
  for (const Capture &C : Plan)
    Values.push_back(C.needsField()
                         ? emitArgument(B, C, B.CreateStructGEP(Layout, Body->getArg(2), Field++))
                         : C.Operand);
  // The replay of a marked loop may read the thread's numbers long after the runtime has returned.
  SmallVector<Value *> Arguments;
  for (unsigned I = 0; I != Fork::ThreadNumbers; ++I) {
    Arguments.push_back(B.CreateAlloca(B.getInt32Ty()));
    B.CreateStore(B.CreateLoad(B.getInt32Ty(), Body->getArg(I)), Arguments.back());
  }
  append_range(Arguments, drop_begin(Values));
  auto Types = to_vector(map_range(Arguments, [](Value *V) { return V->getType(); }));
  // Only the clone of this body runs, so the link should not optimise the region here once more.
  B.CreateCall(FunctionType::get(B.getVoidTy(), Types, false), Values.front(), Arguments)
      ->setIsNoInline();
  B.CreateRetVoid();
  return Body;
}

void rewriteFork(Fork Region, ArrayRef<Capture> Plan) {
  Function &Caller = *Region.Call->getFunction();
  Module &M = *Caller.getParent();
  auto Fields = make_filter_range(Plan, [](const Capture &C) { return C.needsField(); });
  auto *Layout = StructType::get(
      M.getContext(), to_vector(map_range(Fields, [](const Capture &C) { return C.fieldType(); })));
  Value *Captures = IRBuilder<>(&Caller.getEntryBlock().front()).CreateAlloca(Layout);

  IRBuilder<> B(Region.Call);
  B.CreateLifetimeStart(Captures);
  unsigned Field = 0;
  for (const Capture &C : Fields)
    B.CreateStore(C.Copied ? B.CreateLoad(C.Copied, C.Operand) : C.Operand,
                  B.CreateStructGEP(Layout, Captures, Field++));
  Value *Parallel = Region.hasCondition() ? Region.Call->getArgOperand(3) : B.getInt32(1);
  bool HasTasks =
      M.getFunction("__kmpc_omp_task_alloc") || M.getFunction("__kmpc_omp_target_task_alloc");
  Value *Location = Region.Call->getArgOperand(0), *Body = createBody(Caller, Plan, Layout);
  if (Region.isLeague())
    EBB_EMIT(B, __ebb_omp_fork_teams, Location, Body, Captures);
  else
    EBB_EMIT(B, __ebb_omp_fork, Location, Body, Captures, Parallel, B.getInt32(HasTasks));
  B.CreateLifetimeEnd(Captures);
  Region.Call->eraseFromParent();
}

/// All are planned first, since a rewritten fork seems to leak what it captures.
bool rewriteForks(ArrayRef<CallInst *> Calls) {
  SmallVector<std::pair<Fork, SmallVector<Capture>>, 4> Plans;
  for (CallInst *Call : Calls)
    if (Fork::matches(*Call))
      Plans.emplace_back(Fork{Call}, planCaptures({Call}));
  for (const auto &[Region, Plan] : Plans)
    rewriteFork(Region, Plan);
  return !Plans.empty();
}

/// Says that the calls which hand out a loop's bounds keep no pointer to them. Otherwise the loop
/// would have to reload its bound after every store.
bool exposeBounds(CallInst &Call) {
  StringRef Name = calleeName(Call);
  if (!Name.starts_with("__kmpc_for_static_init_") && !Name.starts_with("__kmpc_dispatch_next_"))
    return false;
  bool Changed = false;
  for (const Use &U : Call.args())
    if (U->getType()->isPointerTy() && !Call.doesNotCapture(U.getOperandNo())) {
      Call.addParamAttr(U.getOperandNo(), noCapture(Call.getContext()));
      Changed = true;
    }
  return Changed;
}

SmallVector<CallInst *> libompCalls(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && calleeName(*Call).starts_with("__kmpc_"))
      Calls.push_back(Call);
  return Calls;
}

} // namespace

bool prepareRegions(Function &Clone) {
  bool Changed = rewriteForks(libompCalls(Clone));
  for (CallInst *Call : libompCalls(Clone))
    Changed |= exposeBounds(*Call) || rewriteReduction(*Call);
  return Changed;
}

} // namespace ebb::omp
