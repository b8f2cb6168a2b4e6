// A number that ebb_count_once detaches is a constant to every derivative. So a check that moves
// the inputs must keep that number where it was, or it would test another function.
#ifndef EBB_RUNTIME_API_DETACHED_H
#define EBB_RUNTIME_API_DETACHED_H

#include "runtime/support/scoped_value.h"

#include <cstddef>
#include <vector>

namespace ebb::runtime {

/// The numbers that one function detaches, in their order.
class DetachedNumbers {
public:
  /// Calls the function. Each number gets the value that it had in the first such call.
  double call(double (*f)(void *), void *context) {
    ScopedValue scope(current, this);
    next = 0;
    return f(context);
  }

  /// Does nothing outside such a call.
  static void pin(double &number) {
    if (!current)
      return;
    if (current->next == current->first.size())
      current->first.push_back(number);
    number = current->first[current->next++];
  }

private:
  static inline constinit thread_local DetachedNumbers *current = nullptr;
  std::vector<double> first;
  size_t next = 0;
};

} // namespace ebb::runtime

#endif
