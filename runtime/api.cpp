// The requests of ebb.h: check the arguments, seed the mirror, run the sweeps, read the mirror.
#include "ebb/ebb.h"

#include "runtime/callback.h"
#include "runtime/constants.h"
#include "runtime/error.h"
#include "runtime/mirror.h"

#include <algorithm>
#include <cfenv>
#include <optional>
#include <xmmintrin.h>

namespace ebb::runtime {
namespace {

using Objective = double (*)(void *);
using Variables = std::span<const ebb_var>;

Range rangeOf(const void *array, const ebb_var &var) {
  auto begin = reinterpret_cast<intptr_t>(array);
  return {begin, begin + static_cast<intptr_t>(var.count) * var.element_size};
}

void checkVariable(const char *name, const ebb_var &var, size_t index) {
  bool real = var.element_size == sizeof(double) || var.element_size == sizeof(float);
  if (var.role != EBB_CONSTANT && !((var.role == EBB_INPUT || var.role == EBB_OUTPUT) && real))
    fail("%s: variable %zu was not made by ebb_wrt, ebb_const or ebb_output. Check the count of "
         "variables.",
         name, index);
  if (var.count > static_cast<size_t>(AddressLimit) / sizeof(double))
    fail("%s: variable %zu has %zd elements. Give the length of its array.", name, index,
         var.count);
  if (var.count && !var.values)
    fail("%s: the values of variable %zu are a null pointer. Allocate them first.", name, index);
  if (var.count && !var.derivatives && var.role != EBB_CONSTANT)
    fail("%s: the derivatives of variable %zu are a null pointer. Give an array of %zu elements.",
         name, index, var.count);
}

void checkArguments(const char *name, Objective f, const ebb_var *vars, size_t count) {
  if (context().request)
    fail("%s was called inside another request. Ask for one derivative at a time.", name);
  if (!f)
    fail("%s: the function is a null pointer.", name);
  if (count && !vars)
    fail("%s: the list of variables is a null pointer, but its count is %zu.", name, count);
  for (size_t i = 0; i < count; ++i)
    checkVariable(name, vars[i], i);
  for (size_t i = 0; i < count; ++i)
    for (size_t j = 0; j < count; ++j) {
      const ebb_var &a = vars[i], &b = vars[j];
      if (!a.count || !b.count || a.role == EBB_CONSTANT)
        continue;
      if (i != j && (a.role == b.role || b.role == EBB_CONSTANT) &&
          rangeOf(a.values, a).overlaps(rangeOf(b.values, b)))
        fail("%s: variables %zu and %zu overlap. List each number once.", name, i, j);
      if (rangeOf(a.derivatives, a).overlaps(rangeOf(b.values, b)))
        fail("%s: the derivatives of variable %zu overlap the values of variable %zu. Give them an "
             "array of their own.",
             name, i, j);
    }
}

/// A partial derivative may be infinite where nothing depends on it. That must not trap. Programs
/// unmask both units' traps together, and the vector unit's are far cheaper to look at.
class TrapsOff {
public:
  TrapsOff() : trapping((_mm_getcsr() & _MM_MASK_MASK) != _MM_MASK_MASK) {
    if (trapping)
      std::feholdexcept(&outer);
  }
  TrapsOff(const TrapsOff &) = delete;
  ~TrapsOff() {
    if (trapping)
      std::fesetenv(&outer);
  }

private:
  bool trapping;
  std::fenv_t outer;
};

thread_local size_t lastTapeSize;

template <class Real> void collect(const ebb_var &input, std::span<const abi::Contribution> list) {
  for (auto [primal, adjoint] : list)
    if (size_t at = static_cast<const Real *>(primal) - static_cast<const Real *>(input.values);
        at < input.count)
      static_cast<Real *>(input.derivatives)[at] += static_cast<Real>(adjoint);
}

/// A small kernel only reads memory, and calls nothing. Its tape fits on the stack, and its
/// adjoints go straight to the caller's arrays.
double gradientOfKernel(const abi::Entry &entry, void *context, Variables vars) {
  TrapsOff trapsOff;
  alignas(abi::TapeAlignment) char tape[abi::KernelTapeBytes];
  abi::Contribution list[abi::KernelContributions];
  __ebb_thread.tapeTop = tape;
  __ebb_thread.tapeEnd = std::end(tape);
  void *frame = nullptr;
  double value = entry.kernelForward(context, &frame);
  lastTapeSize = __ebb_thread.tapeTop - tape;
  __ebb_thread.tapeTop = __ebb_thread.tapeEnd = nullptr;
  abi::Contribution *end = entry.kernelReverse(frame, 1, list);
  for (const ebb_var &var : vars)
    if (var.role == EBB_INPUT)
      (var.element_size == sizeof(double) ? collect<double> : collect<float>)(var, {list, end});
  return value;
}

/// One request, with its mirror and its tape.
class Evaluation {
public:
  Evaluation(const char *name, Objective f, void *context, const ebb_var *vars, size_t count)
      : name(name), f(f), vars(vars, count), pack{context, 0} {
    bool floats = planesInUse() >> abi::FloatPlane & 1;
    for (const ebb_var &var : this->vars)
      floats |= var.role != EBB_CONSTANT && var.element_size == sizeof(float);
    usePlane(abi::DoublePlane, sizeof(double));
    if (floats)
      usePlane(abi::FloatPlane, sizeof(float));
    for (const ebb_var &var : this->vars)
      ensureMirrored(var.values, var.count * var.element_size);
    ensureMirrored(this, sizeof *this);
    for (const ebb_var &var : this->vars)
      if (var.role == EBB_CONSTANT)
        request.extension<Constants>().ranges.push_back(rangeOf(var.values, var));
  }

  double pushForward(double &slope) {
    TrapsOff trapsOff;
    ContextScope scope({.request = &request, .sweep = Sweep::Tangent, .tape = &tape});
    seed(EBB_INPUT);
    run();
    for (const ebb_var &var : vars)
      if (var.role == EBB_OUTPUT && var.count)
        std::memcpy(var.derivatives, mirrorOf(var), var.count * var.element_size);
    slope = *derivativeOf(&pack.result);
    return pack.result;
  }

  double record() {
    TrapsOff trapsOff;
    ContextScope scope({.request = &request, .sweep = Sweep::Taping, .tape = &tape});
    run();
    return pack.result;
  }

  size_t bytesTaped() const { return tape.size(); }

  void pullBack(double weight) {
    TrapsOff trapsOff;
    ContextScope scope({.request = &request, .sweep = Sweep::Reverse, .tape = &tape});
    seed(EBB_OUTPUT);
    *derivativeOf(&pack.result) = weight;
    request.notify(&Extension::reverseBegins);
    recording.reverse();
    request.notify(&Extension::reverseDone);
    for (const ebb_var &var : vars)
      if (var.role == EBB_INPUT)
        addAdjoints({0, static_cast<size_t>(var.element_size)}, var.derivatives, mirrorOf(var),
                    var.count * var.element_size);
  }

private:
  void usePlane(abi::PlaneIndex index, size_t realSize) {
    request.offsets[index] = leases[index].emplace().offset();
    request.planes.push_back({request.offsets[index], realSize});
  }

  static char *mirrorOf(const ebb_var &var) {
    return planeOf(var.element_size).of(static_cast<const char *>(var.values));
  }

  void seed(ebb_role role) {
    for (const ebb_var &var : vars)
      if (var.role == role && var.count)
        std::memcpy(mirrorOf(var), var.derivatives, var.count * var.element_size);
  }

  void run() {
    const abi::Entry *entry = findEntry(reinterpret_cast<const void *>(f));
    if (!entry)
      fail("%s was given a function that ebb has not differentiated. Put `ebb` in front of the "
           "compiler on the link line, and on the compile lines of that function and of this call.",
           name);
    recording.capture([&] { callPacked(*entry, &pack); });
    request.notify(&Extension::forwardDone);
  }

  const char *name;
  Objective f;
  Variables vars;
  struct {
    void *context;
    double result;
  } pack;
  // Extensions may point into the tape and the mirror, so the request ends first.
  std::optional<PlaneLease> leases[abi::PlaneCount];
  Tape tape;
  Request request;
  Recording recording;
};

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

double ebb_gradient(double (*f)(void *), void *context, const ebb_var *vars, size_t count) {
  checkArguments("ebb_gradient", f, vars, count);
  const ebb::abi::Entry *entry = findEntry(reinterpret_cast<const void *>(f), Sweep::Taping);
  auto isOutput = [](const ebb_var &var) { return var.role == EBB_OUTPUT; };
  if (entry && entry->kernelReverse && std::none_of(vars, vars + count, isOutput))
    return gradientOfKernel(*entry, context, {vars, count});
  Evaluation evaluation("ebb_gradient", f, context, vars, count);
  double value = evaluation.record();
  lastTapeSize = evaluation.bytesTaped();
  evaluation.pullBack(1);
  return value;
}

double ebb_directional(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                       double *slope) {
  checkArguments("ebb_directional", f, vars, count);
  if (!slope)
    fail("ebb_directional: slope is a null pointer. Give the address of a double.");
  return Evaluation("ebb_directional", f, context, vars, count).pushForward(*slope);
}

size_t ebb_bytes_taped() { return lastTapeSize; }

void ebb_require_same_size(size_t values, size_t derivatives) {
  if (values != derivatives)
    fail("a variable has %zu values but room for %zu derivatives. Resize the derivatives to match.",
         values, derivatives);
}
