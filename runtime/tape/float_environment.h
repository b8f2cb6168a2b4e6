// A thread's floating-point environment, in the vector unit and in the x87 unit. The program may
// change it at any point, so whatever runs or recomputes an earlier part of the program must first
// go back to the modes of that part, and must leave the environment as it found it.
#ifndef EBB_RUNTIME_TAPE_FLOAT_ENVIRONMENT_H
#define EBB_RUNTIME_TAPE_FLOAT_ENVIRONMENT_H

#include <cstdint>

namespace ebb::runtime {

/// All that decides a result: the rounding mode, the precision, and whether subnormals are zero.
class FloatModes {
public:
  static FloatModes current();
  /// Leaves the exception flags and the traps as they are.
  void apply() const;

private:
  uint16_t vector = 0, x87 = 0;
};

/// Puts back the modes, the traps and the exception flags as it ends.
class FloatEnvironmentScope {
public:
  FloatEnvironmentScope();
  FloatEnvironmentScope(const FloatEnvironmentScope &) = delete;
  ~FloatEnvironmentScope();

private:
  uint32_t vector;
  uint16_t x87Control, x87Flags;
};

/// Comes before the modes may change, so that the reverse sweep changes them back at that point.
/// When taping this records an action.
void willChangeFloatModes();

} // namespace ebb::runtime

/// For generated code. The checkpoint handler inserts the calls.
extern "C" void __ebb_will_change_float_modes();

#endif
