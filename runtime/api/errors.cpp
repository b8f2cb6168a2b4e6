#include "runtime/api/errors.h"

#include "ebb/ebb.h"
#include "runtime/replay/peers.h"
#include "runtime/support/per_thread.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime {
namespace {

struct Messages {
  std::string last;
  /// That of a check which did not pass.
  std::string pending;
};

bool startsAttempt() { return errorsReturn && !Attempt::current() && !context().request; }

bool completes(Attempt &attempt, const std::function<void()> &work) {
  Attempt::Share share(&attempt);
  try {
    work();
  } catch (const Failure &) {
    return false;
  }
  if (attempt.hasFailed())
    attempt.endProcess("the program's own code has caught it");
  return true;
}

void report(const Attempt &failed) {
  lastRequestFailed = true;
  perThread<Messages>().last = "ebb: " + failed.message();
}

} // namespace

bool succeeds(const std::function<void()> &work) {
  if (!context().request)
    lastRequestFailed = false;
  if (!startsAttempt())
    return work(), true;
  auto request = [&] {
    if (std::string &pending = perThread<Messages>().pending; !pending.empty())
      fail("%s", std::exchange(pending, {}).c_str());
    work();
  };
  Attempt attempt;
  if (completes(attempt, request))
    return true;
  if (!network().agreeToFail())
    attempt.endProcess("not all ranks have failed, and the others may be waiting for this one");
  report(attempt);
  return false;
}

void cleanUp(const std::function<void()> &work) {
  if (!startsAttempt())
    return work();
  if (Attempt attempt; !completes(attempt, work))
    report(attempt);
}

bool passes(const std::function<void()> &check) {
  if (!startsAttempt())
    return check(), true;
  Attempt attempt;
  if (completes(attempt, check))
    return true;
  if (std::string &pending = perThread<Messages>().pending; pending.empty())
    pending = attempt.message();
  return false;
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void ebb_set_errors(ebb_errors errors) {
  if (errors != EBB_ERRORS_ABORT && errors != EBB_ERRORS_RETURN)
    fail("ebb_set_errors was given %d. Give EBB_ERRORS_ABORT or EBB_ERRORS_RETURN.", errors);
  errorsReturn = errors == EBB_ERRORS_RETURN;
}

const char *ebb_last_error() {
  return lastRequestFailed ? perThread<Messages>().last.c_str() : nullptr;
}

int ebb_require_same_size(size_t values, size_t derivatives) {
  return values == derivatives || passes([=] {
           fail("a variable has %zu values but room for %zu derivatives. Resize the derivatives to "
                "match.",
                values, derivatives);
         });
}

int ebb_require_view(const void *data, const void *dataOfCopy) {
  return data == dataOfCopy || passes([] {
           fail("a variable is a temporary copy, which the objective cannot reach. Give the "
                "container that the objective itself uses, or a view of it.");
         });
}
