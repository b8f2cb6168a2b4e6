// Gives a variable a value until the end of a scope, however that is left.
#ifndef EBB_RUNTIME_SUPPORT_SCOPED_VALUE_H
#define EBB_RUNTIME_SUPPORT_SCOPED_VALUE_H

#include <type_traits>
#include <utility>

namespace ebb::runtime {

template <class T> class ScopedValue {
public:
  ScopedValue(T &variable, std::type_identity_t<T> value)
      : variable(variable), outer(std::exchange(variable, std::move(value))) {}
  ScopedValue(const ScopedValue &) = delete;
  ~ScopedValue() { variable = std::move(outer); }

private:
  T &variable;
  T outer;
};

} // namespace ebb::runtime

#endif
