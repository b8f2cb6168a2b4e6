//===- Reporting.cpp - Code that reports its writes -----------------------===//
//
// A *reporting* function tells the runtime of each store, allocation and free, and has it watch
// what it hands to code without source. It calls reporting copies of all functions that have
// source.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Reporting.h"

#include "core/support/LLVMVersions.h"
#include "libraries/pass/Effects.h"
#include "libraries/pass/NameTable.h"
#include "libraries/runtime/inactive.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using ebb::runtime::Allocator;
using ebb::runtime::Stored;

namespace ebb {
namespace {

/// An indirect call with more targets than this is treated like one without source.
constexpr unsigned MostTargets = 8;

/// What is known of a function without source, beyond the C library's.
enum class Foreign {
  Harmless,       ///< Writes nothing of the program's.
  OwnsNoBlocks,   ///< Hands out no memory for the program to write.
  FillsFirst,     ///< Writes the Fortran array that its first argument describes.
  FillsSecond,    ///< The same for its second.
  AssignsToFirst, ///< The same, but may allocate the array anew.
};

const NameTable<Foreign>::Row ForeignFunctions[] = {
    {Foreign::Harmless, "__kmpc_* __cxa_* __ebb_* _FortranAio{Begin,Output,Set,End,Enable}*"},
    {Foreign::Harmless,
     "{,v}{,f}printf __{,v}{,f}printf_chk {,f}puts {,f}putc putchar fwrite f{open,flush,close} "
     "_ZNSo* _ZSt16__ostream_insert* _ZSt4endl* _ZSt5flush* _ZStls*"},
    {Foreign::FillsFirst, "_FortranARandomNumber _FortranAMatmulDirect* _FortranACopyOutAssign"},
    {Foreign::FillsSecond, "_FortranAioInputDescriptor"},
    {Foreign::AssignsToFirst, "_FortranAAssign*"},
    {Foreign::OwnsNoBlocks,
     "_Z{,N,NK}S[tiods]* _FortranAio* omp_* __isoc{99,23}_* MPI_[B-Z]* MPI_All[gr]* rand drand48"}};

bool holdsReals(const Type *T) {
  return T->isFloatingPointTy() || any_of(T->subtypes(), holdsReals);
}

/// The size that an allocation function is asked for, or null for any other call.
Value *emitAllocatedBytes(IRBuilderBase &B, const CallBase &Call) {
  Attribute Size = Call.getFnAttr(Attribute::AllocSize);
  if (!Size.isValid())
    return nullptr;
  auto Factor = [&](unsigned I) { return B.CreateZExt(Call.getArgOperand(I), B.getInt64Ty()); };
  auto [First, Second] = Size.getAllocSizeArgs();
  return Second ? B.CreateMul(Factor(First), Factor(*Second)) : Factor(First);
}

/// A reporting copy does more with memory than the attributes of its original allow.
AttributeList withoutEffects(LLVMContext &Context, AttributeList List, unsigned Parameters) {
  AttributeMask Effects;
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoFree, Attribute::NoSync, Attribute::WillReturn,
        Attribute::AllocKind, Attribute::AllocSize, CaptureAttribute, Attribute::WriteOnly,
        Attribute::Returned, Attribute::NoAlias})
    Effects.addAttribute(Kind);
  List = List.removeFnAttributes(Context, Effects);
  for (unsigned I = 0; I < Parameters; ++I)
    List = List.removeParamAttributes(Context, I, Effects);
  return List;
}

/// Makes functions report, and with them copies of all that they call.
class Reporter {
public:
  explicit Reporter(Module &M) : M(M), Standard(Triple(M.getTargetTriple())) {}

  void instrument(Function &Root) {
    for (Pending = {&Root}; !Pending.empty();) {
      Function &F = *Pending.pop_back_val();
      for (CallBase *Call : callsIn(F))
        if (Call->isIndirectCall())
          promote(*Call);
      for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
        visit(*I);
    }
  }

private:
  Function &copyOf(Function &Original) {
    std::string Name = (Original.getName() + ".reporting").str();
    if (Function *Earlier = M.getFunction(Name))
      return *Earlier;
    ValueToValueMapTy Map;
    Function &Copy = *CloneFunction(&Original, Map);
    Copy.setName(Name);
    Copy.setLinkage(GlobalValue::InternalLinkage);
    Copy.setAttributes(withoutEffects(M.getContext(), Copy.getAttributes(), Copy.arg_size()));
    return *Pending.emplace_back(&Copy);
  }

  /// A copy of a function whose labels have addresses would jump into the original.
  static bool canCopy(const Function *F) {
    return F && !F->isDeclaration() && !F->onlyReadsMemory() &&
           none_of(*F, [](const BasicBlock &Block) { return Block.hasAddressTaken(); });
  }

  void promote(CallBase &Call) {
    SmallVector<Function *> Targets;
    for (Function &F : M)
      if (F.getFunctionType() == Call.getFunctionType() && canCopy(&F) &&
          F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/true))
        Targets.push_back(&F);
    if (Targets.size() <= MostTargets && !Call.isMustTailCall())
      for (Function *Target : Targets)
        promoteCallWithIfThenElse(Call, Target);
  }

  void visit(Instruction &I) {
    if (auto *Store = dyn_cast<StoreInst>(&I))
      reportStore(I, Store->getPointerOperand(), Store->getValueOperand()->getType());
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      reportStore(I, I.getOperand(0), I.getOperand(1)->getType());
    else if (auto *Fill = dyn_cast<MemIntrinsic>(&I))
      report(I, Fill->getRawDest(), Fill->getLength(),
             Fill->getDestAlign().valueOrOne() > 1 ? Stored::Words : Stored::Bytes);
    else if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->onlyReadsMemory())
      visitCall(*Call);
  }

  void reportStore(Instruction &Store, Value *Pointer, Type *T) {
    uint64_t Bytes = M.getDataLayout().getTypeStoreSize(T);
    report(Store, Pointer, IRBuilder<>(&Store).getInt64(Bytes),
           holdsReals(T) ? Stored::Reals
           : Bytes > 1   ? Stored::Words
                         : Stored::Bytes);
  }

  static void report(Instruction &Store, Value *Pointer, Value *Bytes, Stored What) {
    const Value *Object = getUnderlyingObject(Pointer);
    if (isa<AllocaInst>(Object))
      return;
    if (isa<GlobalVariable>(Object))
      What = What == Stored::Reals ? Stored::RealsOfGlobal : Stored::WordsOfGlobal;
    IRBuilder<> B(&Store);
    EBB_EMIT(B, __ebb_note_store, Pointer, B.CreateZExt(Bytes, B.getInt64Ty()),
             B.getInt32(to_underlying(What)));
  }

  void visitCall(CallBase &Call) {
    Function *Callee = calleeOf(Call);
    StringRef Name = Callee ? Callee->getName() : "";
    IRBuilder<> B(&Call);
    if (canCopy(Callee)) {
      Call.setCalledOperand(&copyOf(*Callee));
      Call.setAttributes(withoutEffects(M.getContext(), Call.getAttributes(), Call.arg_size()));
    } else if (Name == "free" || Name.starts_with("_ZdlPv") || Name.starts_with("_ZdaPv")) {
      Allocator::Family Family = Name == "free"          ? Allocator::Malloc
                                 : Name.contains("_Zdl") ? Allocator::New
                                                         : Allocator::NewArray;
      Call.setArgOperand(0,
                         EBB_EMIT(B, __ebb_note_free, Call.getArgOperand(0), B.getInt32(Family)));
      Call.removeParamAttrs(0, AttributeMask(Call.getAttributes().getParamAttrs(0)));
    } else if (Name == "realloc") {
      Call.setCalledFunction(EBB_DECLARE(M, __ebb_inactive_realloc));
      Call.setAttributes({});
    } else if (Name == "__cxa_throw") {
      EBB_EMIT(B, __ebb_note_throw, Call.getArgOperand(0));
    } else if (Name == "__kmpc_fork_call" && canCopy(dyn_cast<Function>(Call.getArgOperand(2)))) {
      shareWithTeam(cast<CallInst>(Call));
    } else if (Value *Bytes = Name == "__cxa_allocate_exception" ? Call.getArgOperand(0)
                                                                 : emitAllocatedBytes(B, Call)) {
      moveAfter(B, Call);
      EBB_EMIT(B, __ebb_note_allocation, &Call, Bytes);
    } else if (!isAssumeLikeIntrinsic(&Call) && !Call.isMustTailCall() && !isa<CallBrInst>(Call)) {
      visitForeignCall(Call, Callee);
    }
  }

  void visitForeignCall(CallBase &Call, const Function *Callee) {
    static const NameTable<Foreign> Table{ForeignFunctions};
    const Foreign *Kind = Callee ? Table.find(Callee->getName()) : nullptr;
    IRBuilder<> B(&Call);
    LibFunc Which;
    if (!Kind && !Call.isInlineAsm() &&
        !(Callee &&
          (Callee->isIntrinsic() || TargetLibraryInfo(Standard).getLibFunc(*Callee, Which))))
      EBB_EMIT(B, __ebb_note_unknown_call);
    if (!Kind || *Kind == Foreign::OwnsNoBlocks)
      watch(Call);
    else if (*Kind != Foreign::Harmless)
      EBB_EMIT(B, __ebb_note_described_store, Call.getArgOperand(*Kind == Foreign::FillsSecond),
               B.getInt32(to_underlying(*Kind == Foreign::AssignsToFirst ? Stored::Bytes
                                                                         : Stored::Reals)));
  }

  void watch(CallBase &Call) {
    IRBuilder<> B(&Call);
    bool Watched = false;
    for (auto [I, Argument] : enumerate(Call.args())) {
      if (!mayWriteThrough(Call, I) || isa<AllocaInst>(getUnderlyingObject(Argument)))
        continue;
      auto [Object, Bytes] = emitObject(B, Argument);
      Watched = EBB_EMIT(B, __ebb_watch, Argument, Object, Bytes);
    }
    // A library's variables, and those that the program shares with it, such as common blocks.
    if (Call.getFunction()->hasFnAttribute(Reporting))
      for (GlobalVariable &Global : M.globals())
        if (!Global.hasLocalLinkage() && !Global.isConstant() && holdsReals(Global.getValueType()))
          if (auto [Object, Bytes] = emitObject(B, &Global); Object == &Global)
            Watched = EBB_EMIT(B, __ebb_watch, Constant::getNullValue(B.getPtrTy()), Object, Bytes);
    if (!Watched)
      return;
    moveAfter(B, Call);
    EBB_EMIT(B, __ebb_compare_watched);
  }

  /// Gives a parallel region one more captured variable, by which its threads join the call.
  void shareWithTeam(CallInst &Fork) {
    constexpr unsigned ThreadNumbers = 2, FirstCapture = 3;
    Function &Body = copyOf(*cast<Function>(Fork.getArgOperand(2)));
    SmallVector<Type *> Parameters(Body.getFunctionType()->params());
    Parameters.insert(Parameters.begin() + ThreadNumbers, Parameters.front());
    Function *Share = Function::Create(FunctionType::get(Body.getReturnType(), Parameters, false),
                                       GlobalValue::InternalLinkage, "ebb.share", M);
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Share));
    SmallVector<Value *> Arguments(make_pointer_range(Share->args()));
    Arguments.erase(Arguments.begin() + ThreadNumbers);
    EBB_EMIT(B, __ebb_join_inactive_call, Share->getArg(ThreadNumbers));
    B.CreateCall(&Body, Arguments)->setIsNoInline();
    EBB_EMIT(B, __ebb_leave_inactive_call, Share->getArg(ThreadNumbers));
    B.CreateRetVoid();

    B.SetInsertPoint(&Fork);
    Arguments = {Fork.getArgOperand(0), B.CreateAdd(Fork.getArgOperand(1), B.getInt32(1)), Share,
                 EBB_EMIT(B, __ebb_share_inactive_call)};
    Arguments.append(Fork.arg_begin() + FirstCapture, Fork.arg_end());
    B.CreateCall(Fork.getFunctionType(), Fork.getCalledOperand(), Arguments);
    Fork.eraseFromParent();
  }

  Module &M;
  TargetLibraryInfoImpl Standard;
  SmallVector<Function *> Pending;
};

} // namespace

void makeReporting(Function &Root) { Reporter(*Root.getParent()).instrument(Root); }

std::pair<Value *, Value *> emitObject(IRBuilderBase &B, Value *Pointer) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  Value *Object = getUnderlyingObject(Pointer), *Bytes = nullptr;
  if (auto *Local = dyn_cast<AllocaInst>(Object))
    Bytes = B.CreateMul(B.CreateZExt(Local->getArraySize(), B.getInt64Ty()),
                        B.getInt64(DL.getTypeAllocSize(Local->getAllocatedType())));
  else if (auto *Allocation = dyn_cast<CallBase>(Object))
    Bytes = emitAllocatedBytes(B, *Allocation);
  else if (auto *Global = dyn_cast<GlobalVariable>(Object);
           Global && Global->getValueType()->isSized() && !Global->isThreadLocal())
    Bytes = B.getInt64(DL.getTypeAllocSize(Global->getValueType()));
  if (!Bytes)
    return {ConstantPointerNull::get(B.getPtrTy()), B.getInt64(0)};
  return {Object, Bytes};
}

bool mayWriteThrough(const CallBase &Call, unsigned I) {
  Value *Argument = Call.getArgOperand(I);
  if (!Argument->getType()->isPointerTy() || Call.onlyReadsMemory(I) || Call.isByValArgument(I))
    return false;
  const Value *Object = getUnderlyingObject(Argument);
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  return !isa<Function, ConstantData>(Object) && !(Global && Global->isConstant());
}

} // namespace ebb
