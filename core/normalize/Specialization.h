//===- Specialization.h - What a clone takes from its callers -------------===//
//
// Most functions have one clone. Two things that a call tells are worth another.
//
//  - A stand-in was compiled for no processor in particular. With its caller's it can be inlined,
//    and has the same vectors.
//  - A kernel such as `residual(u, r, r)` may be given one array twice, to work in place. Its loops
//    would fail their tests for overlap, whereas with one parameter they plainly update the array.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_SPECIALIZATION_H
#define EBB_CORE_NORMALIZE_SPECIALIZATION_H

#include <compare>
#include <string>
#include <utility>
#include <vector>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace ebb {

class Specialization {
public:
  Specialization(llvm::Function &Original, const llvm::CallBase &Call);

  /// A clone for all calls with an equal specialization.
  llvm::Function &createClone() const;

  auto operator<=>(const Specialization &) const = default;

private:
  llvm::Function *Original;
  /// The values of the attributes that choose instructions.
  std::vector<std::string> Processor;
  /// A parameter, and an earlier one that is given the same address.
  std::vector<std::pair<unsigned, unsigned>> Twins;
};

} // namespace ebb

#endif
