//===- LLVMVersions.h - What differs between LLVM 19 and 22 ---------------===//
//
// No other file asks for LLVM's version. scripts/check-llvm-22 builds and tests with the later one.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_LLVMVERSIONS_H
#define EBB_CORE_SUPPORT_LLVMVERSIONS_H

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace ebb {

#if LLVM_VERSION_MAJOR >= 22

constexpr llvm::Attribute::AttrKind CaptureAttribute = llvm::Attribute::Captures;

inline llvm::Attribute noCapture(llvm::LLVMContext &Context) {
  return llvm::Attribute::getWithCaptureInfo(Context, llvm::CaptureInfo::none());
}

inline llvm::SCEVExpander makeExpander(llvm::ScalarEvolution &SE, const char *Name,
                                       bool PreserveLCSSA = true) {
  return llvm::SCEVExpander(SE, Name, PreserveLCSSA);
}

inline llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef Name) {
  return llvm::Intrinsic::lookupIntrinsicID(Name);
}

inline bool isNeverNegative(const llvm::Value *Real, const llvm::DataLayout &DL) {
  return llvm::cannotBeOrderedLessThanZero(Real, llvm::SimplifyQuery(DL));
}

/// There is only one format of debug information left.
template <class Unit> void adoptDebugFormat(Unit &, const llvm::Module &) {}

#else

constexpr llvm::Attribute::AttrKind CaptureAttribute = llvm::Attribute::NoCapture;

inline llvm::Attribute noCapture(llvm::LLVMContext &Context) {
  return llvm::Attribute::get(Context, CaptureAttribute);
}

inline llvm::SCEVExpander makeExpander(llvm::ScalarEvolution &SE, const char *Name,
                                       bool PreserveLCSSA = true) {
  return llvm::SCEVExpander(SE, SE.getDataLayout(), Name, PreserveLCSSA);
}

inline llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef Name) {
  return llvm::Function::lookupIntrinsicID(Name);
}

inline bool isNeverNegative(const llvm::Value *Real, const llvm::DataLayout &DL) {
  return llvm::cannotBeOrderedLessThanZero(Real, /*Depth=*/0, llvm::SimplifyQuery(DL));
}

template <class Unit> void adoptDebugFormat(Unit &FunctionOrModule, const llvm::Module &Of) {
  FunctionOrModule.setIsNewDbgInfoFormat(Of.IsNewDbgInfoFormat);
}

#endif

} // namespace ebb

#endif
