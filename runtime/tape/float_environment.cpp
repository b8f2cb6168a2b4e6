#include "runtime/tape/float_environment.h"

#include "runtime/tape/sweep.h"

#include <cfenv>
#include <fpu_control.h>
#include <pmmintrin.h>

namespace ebb::runtime {
namespace {

constexpr uint32_t VectorModes = _MM_ROUND_MASK | _MM_FLUSH_ZERO_MASK | _MM_DENORMALS_ZERO_MASK;
constexpr uint16_t X87Modes = _FPU_RC_ZERO | _FPU_EXTENDED, X87Flags = 0x3f;

uint16_t readX87Control() {
  uint16_t word;
  _FPU_GETCW(word);
  return word;
}

uint16_t readX87Flags() {
  uint16_t word;
  asm volatile("fnstsw %0" : "=a"(word));
  return word & X87Flags;
}

/// Reading the registers is cheap, and writing them is not.
void setControls(uint32_t vector, uint16_t x87) {
  if (vector != _mm_getcsr())
    _mm_setcsr(vector);
  if (x87 != readX87Control())
    _FPU_SETCW(x87);
}

} // namespace

FloatModes FloatModes::current() {
  FloatModes modes;
  modes.vector = _mm_getcsr() & VectorModes;
  modes.x87 = readX87Control() & X87Modes;
  return modes;
}

void FloatModes::apply() const {
  setControls((_mm_getcsr() & ~VectorModes) | vector, (readX87Control() & ~X87Modes) | x87);
}

FloatEnvironmentScope::FloatEnvironmentScope()
    : vector(_mm_getcsr()), x87Control(readX87Control()), x87Flags(readX87Flags()) {}

FloatEnvironmentScope::~FloatEnvironmentScope() {
  if (readX87Flags() != x87Flags) {
    std::fenv_t whole;
    std::fegetenv(&whole);
    whole.__status_word = (whole.__status_word & ~X87Flags) | x87Flags;
    std::fesetenv(&whole);
  }
  setControls(vector, x87Control);
}

void willChangeFloatModes() {
  if (sweep() == Sweep::Taping)
    onReverse([modes = FloatModes::current()] { modes.apply(); });
}

} // namespace ebb::runtime

void __ebb_will_change_float_modes() { ebb::runtime::willChangeFloatModes(); }
