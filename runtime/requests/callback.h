// Calls from the runtime back into the user's code, in whichever variant the sweep needs. The
// handler's rule names the function as a callback, so that the plugin generates its variants.
#ifndef EBB_RUNTIME_REQUESTS_CALLBACK_H
#define EBB_RUNTIME_REQUESTS_CALLBACK_H

#include "runtime/shadow/derivatives.h"
#include "runtime/tape/sweep.h"

#include <cstring>
#include <type_traits>
#include <unordered_map>

namespace ebb::runtime {

/// The generated functions of one shape from one link. Those of two links never mix, since each
/// relies on facts about its whole program. It never changes, so requests read it without a lock.
class Catalogue {
public:
  explicit Catalogue(abi::Shape shape) : shape(shape) {}

  /// The newest catalogue that holds a function's variants for a purpose, or null.
  static const Catalogue *holding(const void *function, abi::Purpose purpose);
  static void add(const abi::Program &program);

  /// The variants of a function, or null.
  const abi::Entry *find(const void *function) const;
  bool computesInFloats() const { return planes >> abi::FloatPlane & 1; }

  const abi::Shape shape;
  /// As in abi::Program.
  bool keepsReads = false, repeats = false;

private:
  std::unordered_map<const void *, const abi::Entry *> entries;
  uint32_t planes = 0;
  const Catalogue *older = nullptr;
};

/// The variants of a function that serve the current request, or null.
inline const abi::Entry *findEntry(const void *function) { return request().code->find(function); }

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
  if (carriesTangents())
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
