//===- Runtime.h - Calls into the runtime library -------------------------===//
//
// The LLVM type of a runtime function comes from its C++ type, so one table serves both sides.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_RUNTIME_H
#define EBB_CORE_SUPPORT_RUNTIME_H

#include "runtime/abi/abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

#include <type_traits>

namespace ebb {

template <class T> llvm::Type *typeFor(llvm::LLVMContext &Context) {
  if constexpr (std::is_void_v<T>)
    return llvm::Type::getVoidTy(Context);
  else if constexpr (std::is_pointer_v<T>)
    return llvm::PointerType::getUnqual(Context);
  else if constexpr (std::is_enum_v<T>)
    return typeFor<std::underlying_type_t<T>>(Context);
  else
    return llvm::Type::getScalarTy<T>(Context);
}

template <class Result, class... Parameters>
llvm::FunctionType *functionTypeFor(llvm::LLVMContext &Context, Result (*)(Parameters...)) {
  return llvm::FunctionType::get(typeFor<Result>(Context), {typeFor<Parameters>(Context)...},
                                 /*isVarArg=*/false);
}

/// Declares a runtime function whose C++ type is Signature.
template <class Signature>
llvm::FunctionCallee declareRuntimeFunction(llvm::Module &M, llvm::StringRef Name) {
  return M.getOrInsertFunction(Name,
                               functionTypeFor(M.getContext(), static_cast<Signature *>(nullptr)));
}

/// Declares a runtime function in a module, by its declaration in a header of the runtime.
#define EBB_DECLARE(M, Name) ::ebb::declareRuntimeFunction<decltype(Name)>(M, #Name)

/// The functions of runtime/abi/abi.def. The underscore keeps `register` legal.
enum class RuntimeFunction {
#define EBB_FUNCTION(Result, Name, Parameters) Name##_,
#include "runtime/abi/abi.def"
};

llvm::FunctionCallee declare(llvm::Module &M, RuntimeFunction Which);

llvm::CallInst *emitRuntimeCall(llvm::IRBuilderBase &B, RuntimeFunction Which,
                                llvm::ArrayRef<llvm::Value *> Arguments);

/// Lets a call that only asks a question be removed if nothing uses the answer.
void markRemovable(llvm::CallInst &Call);

/// Calls the helper of this name, which `Define` fills in on first use.
llvm::CallInst *
emitHelperCall(llvm::IRBuilderBase &Caller, llvm::StringRef Name, llvm::Type *Result,
               llvm::ArrayRef<llvm::Value *> Arguments,
               llvm::function_ref<void(llvm::IRBuilderBase &, llvm::Function &)> Define);

bool callsHelper(const llvm::CallInst &Call);

/// Makes the call only if the condition holds. Like emitTapeAllocation, this leaves the block in
/// one piece: it calls a helper, which inlineRuntimeHelpers expands.
void emitRuntimeCallIf(llvm::IRBuilderBase &B, llvm::Value *Condition, RuntimeFunction Which,
                       llvm::ArrayRef<llvm::Value *> Arguments);

/// Allocates a multiple of abi::TapeAlignment on the tape.
llvm::Value *emitTapeAllocation(llvm::IRBuilderBase &B, llvm::Value *Bytes);

/// Prefetches what the reverse sweep will read some way below a slab, and has not yet prefetched.
void emitTapePrefetch(llvm::IRBuilderBase &B, llvm::Value *Slab);

/// Leaves the calls that are marked as not to be inlined.
void inlineRuntimeHelpers(llvm::Function &F);

/// Which function of abi.def a call is to, if any.
std::optional<RuntimeFunction> runtimeCallee(const llvm::CallBase &Call);

/// The address of the field of this thread's abi::ThreadState at an offset.
llvm::Value *emitThreadField(llvm::IRBuilderBase &B, size_t Offset);

} // namespace ebb

#endif
