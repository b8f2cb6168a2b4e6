//===- Jit.cpp - The C API for JIT hosts ----------------------------------===//
//
// The module goes through the passes that a compile and a link would run. They learn what to
// differentiate from calls of the requests, which here the host makes, so a function that stands
// for the host makes them while the passes run. Then what a JIT's linker may lack is taken out:
// constructors and thread-local variables.
//
//===----------------------------------------------------------------------===//

#include "ebb/llvm.h"

#include "bindings/jit/Runtimes.h"
#include "core/support/LLVMVersions.h"
#include "driver/Handlers.h"
#include "driver/Requests.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral ObjectiveAttribute = "ebb-objective";
constexpr StringLiteral Constructors = "llvm.global_ctors";

llvm::Error refusal(const Twine &Message) { return createStringError("ebb: " + Message); }

llvm::Error checkNameIsFree(const Module &M, const char *Name) {
  if (!Name || !*Name || M.getNamedValue(Name))
    return refusal("the name '" + Twine(Name ? Name : "") + "' is empty or taken. Choose another.");
  return llvm::Error::success();
}

Function *startFunction(IRBuilderBase &B, Module &M, const Twine &Name, Type *Result,
                        ArrayRef<Type *> Parameters = {}) {
  Function *F = Function::Create(FunctionType::get(Result, Parameters, /*isVarArg=*/false),
                                 GlobalValue::ExternalLinkage, Name, M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  return F;
}

llvm::Error addObjective(Function *F, const char *Name) {
  if (!F || F->isDeclaration() || F->isVarArg())
    return refusal("an objective needs a function with a body and a fixed number of parameters.");
  if (llvm::Error Taken = checkNameIsFree(*F->getParent(), Name))
    return Taken;
  IRBuilder<> B(F->getContext());
  Function *Objective = startFunction(B, *F->getParent(), Name, B.getDoubleTy(), B.getPtrTy());
  Objective->addFnAttr(ObjectiveAttribute);
  // The processor decides how vectors are passed.
  for (StringRef Kind : {"target-cpu", "target-features", "min-legal-vector-width"})
    if (F->hasFnAttribute(Kind))
      Objective->addFnAttr(F->getFnAttribute(Kind));
  auto Pointer = [&](size_t Index) {
    return B.CreateLoad(B.getPtrTy(),
                        B.CreateConstGEP1_64(B.getPtrTy(), Objective->getArg(0), Index));
  };

  SmallVector<Value *> Arguments;
  for (Argument &Parameter : F->args()) {
    Value *At = Pointer(Parameter.getArgNo());
    bool InMemory = Parameter.hasStructRetAttr() || Parameter.hasByValAttr();
    Arguments.push_back(InMemory ? At : B.CreateAlignedLoad(Parameter.getType(), At, Align(1)));
  }
  CallInst *Call = B.CreateCall(F, Arguments);
  Call->setCallingConv(F->getCallingConv());
  Call->setAttributes(F->getAttributes().removeFnAttributes(F->getContext()));

  Type *Result = F->getReturnType();
  bool IsReal = Result->isDoubleTy() || Result->isFloatTy();
  if (!IsReal && !Result->isVoidTy())
    B.CreateAlignedStore(Call, Pointer(F->arg_size()), Align(1));
  B.CreateRet(IsReal ? B.CreateFPExt(Call, B.getDoubleTy()) : ConstantFP::getZero(B.getDoubleTy()));
  return llvm::Error::success();
}

/// A function that makes each request of each objective. It is never run.
Function *emitHost(Module &M, ArrayRef<const char *> Requests, ArrayRef<Function *> Objectives) {
  IRBuilder<> B(M.getContext());
  Function *Host = startFunction(B, M, "ebb.host", B.getVoidTy());
  for (const char *Name : Requests) {
    FunctionCallee Request = M.getOrInsertFunction(Name, B.getVoidTy(), B.getPtrTy(), B.getPtrTy());
    // The objective comes first, or second after a number of lanes, which is then not known.
    for (Function *Objective : Objectives)
      B.CreateCall(Request, {Objective, Objective});
  }
  B.CreateRetVoid();
  return Host;
}

bool isRequest(const char *Name, LLVMContext &Context) {
  Module Trial("", Context);
  IRBuilder<> B(Context);
  Function *Objective = startFunction(B, Trial, "", B.getDoubleTy(), B.getPtrTy());
  return Name && emitHost(Trial, Name, Objective) && !findDemands(Trial).empty();
}

/// Keeps errors from the context's handler, which by default ends the process.
struct ErrorCollector : DiagnosticHandler {
  ErrorCollector(DiagnosticHandler &Outer, std::string &Errors) : Outer(Outer), Errors(Errors) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() != DS_Error)
      return Outer.handleDiagnostics(Info);
    raw_string_ostream Out(Errors);
    DiagnosticPrinterRawOStream Printer(Out);
    Info.print(Printer);
    Out << "\n";
    return true;
  }

  DiagnosticHandler &Outer;
  std::string &Errors;
};

void runPasses(Module &M, TargetMachine &Machine) {
  for (const auto &Handler : createHandlers())
    Handler->protect(M);
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(&Machine);
  llvmGetPassPluginInfo().RegisterPassBuilderCallbacks(Builder);
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, "ebb,globaldce"));
  Passes.run(M, Modules);
}

llvm::Error collectErrors(LLVMContext &Context, function_ref<void()> Work) {
  std::string Errors;
  std::unique_ptr<DiagnosticHandler> Outer = Context.getDiagnosticHandler();
  Context.setDiagnosticHandler(std::make_unique<ErrorCollector>(*Outer, Errors));
  Work();
  Context.setDiagnosticHandler(std::move(Outer));
  return Errors.empty() ? llvm::Error::success()
                        : createStringError(Twine(StringRef(Errors).rtrim()));
}

/// Replaces the module's list of constructors by a function that calls them.
void gatherConstructors(Module &M, StringRef Name) {
  IRBuilder<> B(M.getContext());
  startFunction(B, M, Name, B.getVoidTy());
  if (GlobalVariable *List = M.getNamedGlobal(Constructors)) {
    for (Value *Row : List->getInitializer()->operands())
      B.CreateCall(cast<Function>(cast<Constant>(Row)->getOperand(1)));
    List->eraseFromParent();
  }
  B.CreateRetVoid();
}

void askForThreadState(Module &M, const std::string &Name) {
  GlobalVariable *State = M.getNamedGlobal(Name);
  if (!State)
    return;
  FunctionCallee Ask = M.getOrInsertFunction(Name + "_address", State->getType());
  cast<Function>(Ask.getCallee())->setDoesNotAccessMemory();
  cast<Function>(Ask.getCallee())->setDoesNotThrow();
  for (User *Address : make_early_inc_range(State->users())) {
    auto *Intrinsic = cast<CallInst>(Address);
    Intrinsic->replaceAllUsesWith(IRBuilder<>(Intrinsic).CreateCall(Ask));
    Intrinsic->eraseFromParent();
  }
  State->eraseFromParent();
}

llvm::Error checkArguments(Module &M, ArrayRef<const char *> Requests, const char *Start) {
  std::string Faults;
  raw_string_ostream Out(Faults);
  if (verifyModule(M, &Out))
    return refusal("the module is not valid: " + Faults);
  if (Requests.empty())
    return refusal("no request is named. Name one, such as \"ebb_gradient\".");
  for (const char *Name : Requests)
    if (!isRequest(Name, M.getContext()))
      return refusal("'" + Twine(Name ? Name : "") +
                     "' is not a request. Name one of ebb.h, such as \"ebb_gradient\".");
  return checkNameIsFree(M, Start);
}

llvm::Error differentiateModule(Module &M, TargetMachine &Machine, ArrayRef<const char *> Requests,
                                const char *Start) {
  if (llvm::Error Fault = checkArguments(M, Requests, Start))
    return Fault;
  SmallVector<Function *> Objectives;
  for (Function &F : M)
    if (F.hasFnAttribute(ObjectiveAttribute)) {
      F.removeFnAttr(ObjectiveAttribute);
      Objectives.push_back(&F);
    }
  if (Objectives.empty() || M.getFunction("__ebb_register"))
    return refusal(
        "the module has no objective, or has been differentiated already. Call "
        "ebb_llvm_add_objective for each function, and then ebb_llvm_differentiate once.");
  if (M.getDataLayoutStr().empty())
    M.setDataLayout(Machine.createDataLayout());

  GlobalVariable *OwnConstructors = M.getNamedGlobal(Constructors);
  if (OwnConstructors)
    OwnConstructors->setName("ebb.constructors");
  Function *Host = emitHost(M, Requests, Objectives);
  if (llvm::Error Fault = collectErrors(M.getContext(), [&] { runPasses(M, Machine); }))
    return Fault;
  Host->eraseFromParent();
  gatherConstructors(M, Start);
  if (OwnConstructors)
    OwnConstructors->setName(Constructors);
  for (const char *Name : {"__ebb_thread", "__ebb_stack_room", "__ebb_updates", "__ebb_taped_loop"})
    askForThreadState(M, Name);
  return loadRuntimes(M);
}

} // namespace
} // namespace ebb

LLVMErrorRef ebb_llvm_add_objective(LLVMValueRef Callee, const char *Name) {
  return wrap(ebb::addObjective(dyn_cast_or_null<Function>(unwrap(Callee)), Name));
}

LLVMErrorRef ebb_llvm_differentiate(LLVMModuleRef M, LLVMTargetMachineRef Machine,
                                    const char *const *Requests, size_t Count, const char *Start) {
  if (!M || !Machine || !Requests)
    return wrap(ebb::refusal("the module, the target machine or the list of requests is null."));
  return wrap(ebb::differentiateModule(*unwrap(M), *reinterpret_cast<TargetMachine *>(Machine),
                                       {Requests, Count}, Start));
}
