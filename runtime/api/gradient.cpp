// ebb_gradient. A small kernel only reads memory, and calls nothing. Its tape fits on the stack,
// and its adjoints go straight to the caller's arrays. It may be asked for a million times, so each
// instruction on its way counts.
#include "runtime/api/arguments.h"
#include "runtime/requests/evaluation.h"

#include <algorithm>

namespace ebb::runtime {
namespace {

template <class Real> void collect(ebb_var input, std::span<const abi::Contribution> list) {
  for (const abi::Contribution &each : list) {
    size_t at = static_cast<const char *>(each.primal) - static_cast<const char *>(input.values);
    if (at < input.count * sizeof(Real) && each.realSize == sizeof(Real))
      *reinterpret_cast<Real *>(static_cast<char *>(input.derivatives) + at) +=
          static_cast<Real>(each.adjoint);
  }
}

/// The longest input of doubles gets its adjoints at once.
abi::Accumulator accumulatorFor(Variables vars, abi::Contribution *list) {
  abi::Accumulator accumulator = {0, 0, 0, list};
  for (const ebb_var &var : vars)
    if (var.role == EBB_INPUT && var.element_size == sizeof(double) &&
        bytesOf(var) > accumulator.bytes)
      accumulator = {valuesOf(var).begin, bytesOf(var),
                     reinterpret_cast<intptr_t>(var.derivatives) - valuesOf(var).begin, list};
  return accumulator;
}

/// The objective's entry if it is a small kernel.
const abi::Entry *findKernel(Objective objective) {
  static constinit thread_local const abi::Entry *latest;
  const auto *f = reinterpret_cast<const void *>(objective);
  if (latest && latest->primal == f)
    return latest;
  const Catalogue *code = Catalogue::holding(f, abi::Purpose::Gradient);
  const abi::Entry *entry = code ? code->find(f) : nullptr;
  return entry && entry->kernelReverse ? latest = entry : nullptr;
}

[[gnu::always_inline]] inline double gradientOfKernel(const abi::Entry &entry,
                                                      const Arguments &given) {
  TrapsOff trapsOff;
  alignas(abi::TapeAlignment) char tape[abi::KernelTapeBytes];
  abi::Contribution list[abi::KernelContributions];
  __ebb_thread.tapeTop = tape;
  __ebb_thread.tapeEnd = std::end(tape);
  void *frame = nullptr;
  double value = entry.kernelForward(given.context, &frame);
  lastTapeSize = __ebb_thread.tapeTop - tape;
  __ebb_thread.tapeTop = __ebb_thread.tapeEnd = nullptr;
  abi::Accumulator accumulator = accumulatorFor(given.vars, list);
  entry.kernelReverse(frame, 1, &accumulator);
  if (accumulator.listEnd != list)
    for (const ebb_var &var : given.vars)
      if (var.role == EBB_INPUT)
        (var.element_size == sizeof(double) ? collect<double>
                                            : collect<float>)(var, {list, accumulator.listEnd});
  return value;
}

[[gnu::noinline]] double gradientByMirror(Objective f, void *context, Variables vars) {
  Evaluation evaluation({"ebb_gradient", f, context, vars}, abi::Purpose::Gradient);
  const double value = evaluation.runForward(), weight = 1;
  evaluation.pullBack(&weight);
  return value;
}

[[gnu::always_inline]] inline double gradient(Objective f, void *context, const ebb_var *vars,
                                              size_t count) {
  Arguments given = checkArguments("ebb_gradient", f, context, vars, count);
  const abi::Entry *kernel = findKernel(f);
  return kernel && std::ranges::count(given.vars, EBB_OUTPUT, &ebb_var::role) == 0
             ? gradientOfKernel(*kernel, given)
             : gradientByMirror(f, context, given.vars);
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

/// The loops over the variables vanish from the copy for a single one.
double ebb_gradient(Objective f, void *context, const ebb_var *vars, size_t count) {
  return count == 1 ? gradient(f, context, vars, 1) : gradient(f, context, vars, count);
}
