// What a public function does about its errors, as ebb_set_errors has chosen.
#ifndef EBB_RUNTIME_API_ERRORS_H
#define EBB_RUNTIME_API_ERRORS_H

#include "runtime/support/error.h"

#include <cmath>
#include <functional>

namespace ebb::runtime {

inline constinit thread_local bool errorsReturn, lastRequestFailed;

/// Returns whether the work succeeded. Within another request, an error is that request's.
bool succeeds(const std::function<void()> &work);

/// The result of a request, or `failed`.
template <class Result, class Request> Result attempt(Result failed, Request request) {
  if (!errorsReturn) {
    lastRequestFailed = false;
    return request();
  }
  Result result;
  return succeeds([&] { result = request(); }) ? result : failed;
}

template <class Request> double attempt(Request request) { return attempt<double>(NAN, request); }

/// For a function that frees something. If that succeeds, the last request's error stays.
void cleanUp(const std::function<void()> &work);

/// For a check of arguments that comes before their request. If it does not pass, and errors
/// return, this thread's next request fails with its message.
bool passes(const std::function<void()> &check);

} // namespace ebb::runtime

#endif
