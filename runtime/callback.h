// Calls from the runtime back into the user's code, in whichever variant the sweep needs. The
// handler's rule names the function as a callback, so that the plugin generates its variants.
#ifndef EBB_RUNTIME_CALLBACK_H
#define EBB_RUNTIME_CALLBACK_H

#include "runtime/derivatives.h"
#include "runtime/sweep.h"

#include <cstring>
#include <type_traits>

namespace ebb::runtime {

/// The variants of a function, or null if it has none for that sweep.
const abi::Entry *findEntry(const void *function, Sweep wanted = sweep());

/// The planes that any registered program computes in, as a set of bits.
uint64_t planesInUse();

/// Runs the current sweep's variant of a function on a pack (see abi::Entry). When taping, this
/// records the function's reverse as an action.
void callPacked(const abi::Entry &entry, void *pack);

/// Calls a function whose arguments and result are pointers or integers with no derivative.
template <class Result, class... Parameters>
Result call(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  alignas(8) char pack[8 * (sizeof...(Parameters) + 1)];
  size_t used = 0;
  auto field = [&](size_t size) {
    used = (used + size - 1) / size * size + size;
    return pack + used - size;
  };
  (std::memcpy(field(sizeof(Parameters)), &arguments, sizeof(Parameters)), ...);
  if (sweep() == Sweep::Tangent)
    clearDerivatives(pack, sizeof pack);
  __ebb_call(reinterpret_cast<const void *>(function), pack, "a callback");
  if constexpr (!std::is_void_v<Result>) {
    Result result;
    std::memcpy(&result, field(sizeof result), sizeof result);
    return result;
  }
}

} // namespace ebb::runtime

#endif
