#include "mpi/runtime/agreement.h"

#include "runtime/requests/callback.h"
#include "runtime/support/error.h"

#include <bit>
#include <cinttypes>

namespace ebb::runtime::mpi {
namespace {

/// The detail of a greeting.
struct Terms {
  uint64_t lanes : 32, width : 8, purpose : 8, recorded : 1, floats : 1, unused : 14;

  static Terms of(uint64_t greeting) { return std::bit_cast<Terms>(detailOf(greeting)); }

  const char *function() const {
    switch (static_cast<abi::Purpose>(purpose)) {
    case abi::Purpose::Gradient:
      return recorded ? "ebb_record" : "ebb_gradient";
    case abi::Purpose::Gradients:
      return "ebb_gradients";
    case abi::Purpose::Directional:
      return "ebb_directional";
    case abi::Purpose::Directionals:
      return "ebb_directionals";
    case abi::Purpose::PushForward:
      return "ebb_push_forward";
    case abi::Purpose::Hessian:
      return "ebb_hessian_vector";
    case abi::Purpose::Rounding:
      return "ebb_rounding_error";
    }
    return "another function";
  }
};

[[noreturn]] void failToGreet(Terms mine, Terms theirs, const char *other) {
  if (mine.purpose != theirs.purpose || mine.recorded != theirs.recorded)
    fail("this rank and %s ask for different modes of derivative: %s and %s. Call the same "
         "function on all ranks that talk to each other.",
         other, mine.function(), theirs.function());
  if (mine.lanes != theirs.lanes)
    fail("this rank asks for %u lanes, and %s for %u. Ask for the same number on all ranks that "
         "talk to each other.",
         static_cast<unsigned>(mine.lanes), other, static_cast<unsigned>(theirs.lanes));
  if (mine.width != theirs.width)
    fail("this rank and %s were built for different numbers of lanes in one sweep. Run the same "
         "program on all ranks that talk to each other.",
         other);
  fail("only one of this rank and %s has derivatives in single precision. Run the same program, "
       "with variables of the same types, on all ranks that talk to each other.",
       other);
}

} // namespace

uint64_t greeting() {
  const Mirror &derivatives = mirror();
  Terms terms = {.lanes = request().lanes,
                 .width = derivatives.lanes.size(),
                 .purpose = static_cast<uint64_t>(request().code->shape.purpose),
                 .recorded = request().recorded,
                 .floats = derivatives.planes.size() > derivatives.lanes.size(),
                 .unused = 0};
  return makeToken(Point::Greeting, std::bit_cast<uint64_t>(terms));
}

void failToAgree(uint64_t mine, uint64_t theirs, const std::string &other) {
  Point here = pointOf(mine), there = pointOf(theirs);
  if (there == Point::Failure)
    fail("%s has failed in this request, and gives the cause in a message of its own.",
         other.c_str());
  if (here == Point::Resumption || there == Point::Resumption)
    failToResume(other);
  if (here == Point::Greeting && there == Point::Greeting)
    failToGreet(Terms::of(mine), Terms::of(theirs), other.c_str());
  if (here == Point::Greeting || there == Point::Greeting || there == Point::Exit)
    fail("%s is not in the same derivative as this rank. %s", other.c_str(), AllMustAsk);
  if (here == Point::LoopEnd && there == Point::LoopEnd)
    fail("this rank took %" PRIu64 " steps of a marked loop, and %s took %" PRIu64
         ". Ranks that talk in a marked loop must take the same number of steps.",
         detailOf(mine), other.c_str(), detailOf(theirs));
  fail("this rank and %s talk to each other, but are not in the same step of a marked loop. All of "
       "them must mark the loop, take the same number of steps, and receive each message in the "
       "step that sends it.",
       other.c_str());
}

void failToResume(const std::string &other) {
  fail("this rank and %s do not use the same recording. %s", other.c_str(), AllMustResume);
}

void failToCrossStep(const std::string &other) {
  fail("a message between this rank and %s crosses the boundary of a step of a marked loop. "
       "Receive each message to a rank in the step that sends it, or each in the step that waits "
       "for its non-blocking send, or remove the marker.",
       other.c_str());
}

void failToCrossRequest(const std::string &other) {
  fail("a message between this rank and %s was sent or received outside the derivative. %s",
       other.c_str(), AllMustAsk);
}

} // namespace ebb::runtime::mpi
