//===- Strides.h - How the addresses of loads and stores move -------------===//
//
// The planner and the tuning of loops both ask whether accesses walk through an array in step.
// These questions go to ScalarEvolution, and have an answer only where it is a constant.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_STRIDES_H
#define EBB_CORE_SUPPORT_STRIDES_H

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"

#include <optional>

namespace ebb {

inline const llvm::SCEV *addressOf(llvm::Instruction *Access, llvm::ScalarEvolution &SE) {
  return SE.getSCEV(getLoadStorePointerOperand(Access));
}

/// The bytes from one iteration's address to the next one's. Zero if that is not a constant.
inline int64_t strideOf(llvm::Instruction *Access, const llvm::Loop &L, llvm::ScalarEvolution &SE) {
  const auto *Steps = dyn_cast<llvm::SCEVAddRecExpr>(addressOf(Access, SE));
  const auto *Step = Steps && Steps->getLoop() == &L
                         ? dyn_cast<llvm::SCEVConstant>(Steps->getStepRecurrence(SE))
                         : nullptr;
  return Step ? Step->getAPInt().getSExtValue() : 0;
}

/// In bytes, if it is a constant.
inline std::optional<int64_t> distance(llvm::Instruction *From, llvm::Instruction *To,
                                       llvm::ScalarEvolution &SE) {
  const auto *Bytes =
      dyn_cast<llvm::SCEVConstant>(SE.getMinusSCEV(addressOf(To, SE), addressOf(From, SE)));
  return Bytes ? std::optional(Bytes->getAPInt().getSExtValue()) : std::nullopt;
}

/// The dimension whose stride a descriptor of an array holds at this offset, as in the Fortran
/// standard's CFI_cdesc_t.
inline std::optional<int64_t> dimensionOfStrideAt(int64_t Offset) {
  constexpr int64_t First = 40, EachDimension = 24;
  return Offset >= First && (Offset - First) % EachDimension == 0
             ? std::optional((Offset - First) / EachDimension)
             : std::nullopt;
}

} // namespace ebb

#endif
