// The small functions of <ebb/handler.h>. equation.cpp has ebb_solved.
#include "libraries/runtime/handlers.h"

#include "ebb/handler.h"
#include "runtime/replay/heap.h"
#include "runtime/replay/peers.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/state.h"
#include "runtime/requests/poison.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <unordered_map>

namespace ebb::runtime {
namespace {

struct Belongings final : Extension {
  void reverseBegins() override { Attempt::commit(); }
  void reverseDone() override {
    if (poison)
      causeOfPoison = std::exchange(poison, nullptr);
  }
  ~Belongings() override {
    for (; !deferred.empty(); deferred.pop_back())
      deferred.back().first(deferred.back().second);
  }

  std::unordered_map<const void *, void *> attachments;
  std::vector<std::pair<void (*)(void *), void *>> deferred;
  /// The message of the earliest ebb_require_constant that this reverse sweep has passed.
  const char *poison = nullptr;
};

/// The place and the name of the program's latest call of a library that has a handler.
constinit thread_local const char *latestCall;

std::string withLatestCall(const std::string &message) {
  bool isKnown = latestCall && sweep() != Sweep::Reverse && sweep() != Sweep::None;
  return isKnown ? message + " The latest call of the library is " + latestCall + "." : message;
}

/// The library may allocate a block that the request has freed, and fill it unseen.
[[gnu::constructor]] void expectForeignBlocks() { clearTangentsOnFree(); }

} // namespace

void requireSerialRequest(const char *function) {
  if (sweep() == Sweep::None)
    fail("%s is called outside a request. It belongs in a handler's stand-ins.", function);
  if (context().concurrent)
    ebb_stop("a library with a handler is called in a parallel region. Call it before or after.");
}

void requireLeaveToTalk() {
  if (request().solitary && !network().isAlone())
    ebb_stop("ebb_jacobian was given a function whose library may talk to other ranks. Use "
             "ebb_gradients or ebb_directionals.");
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_guard_library_call(const char *call, int repeatable) {
  if (call)
    latestCall = call;
  call = latestCall;
  Attempt::commit(); // Its objects may be locked, and its messages under way.
  if (!State::find())
    return;
  if (sweep() != Sweep::Tangent || context().undoLog)
    fail("%s belongs to a library whose objects ebb cannot put back for a replay. Call it before "
         "any marked loop, or remove the marker. A recording must do without ebb_push_forward.",
         call);
  if (!repeatable)
    fail("%s cannot be repeated, as a sparse pattern or more than 8 forward lanes need. Call it "
         "outside the request, or ask for 8 lanes at a time.",
         call);
}

void ebb_overwritten(const void *memory, size_t bytes) {
  requireSerialRequest(__func__);
  if (!bytes)
    return;
  ensureMirrored(memory, bytes);
  willWrite(memory, bytes);
  noteOverwritten(memory, bytes);
}

void ebb_require_constant(const double *numbers, size_t count, const char *message) {
  requireSerialRequest(__func__);
  if (count)
    ensureMirrored(numbers, count * sizeof *numbers);
  auto derivatives = [=](const Lane &lane) { return std::span(lane.of(numbers), count); };
  if (carriesTangents())
    for (const Lane &lane : mirror().lanes)
      if (std::ranges::any_of(derivatives(lane), [](double tangent) { return tangent != 0; }))
        ebb_stop("%s", message);
  if (sweep() != Sweep::Taping)
    return;
  std::string text = withLatestCall(message);
  const auto *kept = static_cast<char *>(
      std::memcpy(allocateOnTape(text.size() + 1), text.c_str(), text.size() + 1));
  onReverse([=] {
    request().extension<Belongings>().poison = kept;
    for (const Lane &lane : mirror().lanes)
      std::ranges::fill(derivatives(lane), NAN);
  });
}

void ebb_apply_linear(ebb_linear_map *map, const void *context, size_t contextBytes,
                      const double *in, size_t inCount, double *out, size_t outCount) {
  requireSerialRequest(__func__);
  requireLeaveToTalk();
  willWrite(out, outCount * sizeof *out);
  map(context, /*transposed=*/0, const_cast<double *>(in), out);
  auto applyToLanes = [=](const void *given, bool transposed) {
    // The map may hand the derivatives to the kernel, which does not fault.
    auto derivatives = [](const Lane &lane, const double *array, size_t count) {
      if (count)
        ensureMirrored(array, count * sizeof *array);
      return count ? lane.of(array) : nullptr;
    };
    for (const Lane &lane : mirror().lanes)
      map(given, transposed, derivatives(lane, in, inCount), derivatives(lane, out, outCount));
  };
  if (carriesTangents())
    applyToLanes(context, /*transposed=*/false);
  if (sweep() != Sweep::Taping)
    return;
  const void *kept =
      contextBytes ? std::memcpy(allocateOnTape(contextBytes), context, contextBytes) : nullptr;
  onReverse([=] { applyToLanes(kept, /*transposed=*/true); });
}

int ebb_is_taping() { return sweep() == Sweep::Taping; }

void **ebb_attachment(const void *handle) {
  requireSerialRequest(__func__);
  return &request().extension<Belongings>().attachments[handle];
}

void ebb_defer(void (*release)(void *), void *data) {
  requireSerialRequest(__func__);
  request().extension<Belongings>().deferred.emplace_back(release, data);
}

void ebb_stop(const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fail("%s", withLatestCall(message).c_str());
}
