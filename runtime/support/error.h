// How the runtime talks to the user, and gives up a request.
//
// By default an error ends the process. A request whose errors return is an *attempt*, and an error
// within it throws a Failure. That passes through generated code without running the program's
// handlers or destructors (core/tuning/Unwinding.h), and unwinds the runtime's own frames as usual.
//
// Some things cannot be left half done, such as holding one of the program's locks. Those are
// *commitments*, and an error ends the process while the thread has any.
#ifndef EBB_RUNTIME_SUPPORT_ERROR_H
#define EBB_RUNTIME_SUPPORT_ERROR_H

#include <atomic>
#include <mutex>
#include <string>

namespace ebb::runtime {

/// Gives up the attempt under way, if that can be done. Otherwise prints "ebb: error: " and the
/// message, and ends the process with status 1, upon which mpirun ends the other ranks. The message
/// gives the cause and the way out.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fail(const char *format, ...);

/// Prints "ebb: " and the message.
[[gnu::format(printf, 1, 2)]] void inform(const char *format, ...);

/// Whoever catches all exceptions must pass this one on.
struct Failure {};

class Attempt {
public:
  /// A thread's part in an attempt, which may be null. Errors of any other thread end the process.
  class Share {
  public:
    explicit Share(Attempt *attempt);
    Share(const Share &) = delete;
    ~Share();

  private:
    Attempt *outer;
    long outerCommitments;
  };

  /// This thread runs none of the program's code for the length of a scope, except in a Share.
  class Rest {
  public:
    Rest() { setRunning(false); }
    Rest(const Rest &) = delete;
    ~Rest() { setRunning(true); }
  };

  static Attempt *current() { return own; }
  /// Whether a Failure is passing through this thread's frames.
  static bool isUnwinding() { return unwinding; }

  static void commit() { commitments += own != nullptr; }
  /// A lock may have been taken before the attempt.
  static void fulfil() { commitments -= commitments > 0; }

  /// Gives up this thread's share, if another thread has failed.
  static void followFailure() {
    if (own && own->failed) [[unlikely]]
      own->abandon();
  }

  /// Comes before a Failure takes the program's frames away, which other threads may be using.
  static void awaitOtherThreads();

  Attempt() = default;
  Attempt(const Attempt &) = delete;
  ~Attempt();

  /// Only the first message is kept.
  [[noreturn]] void fail(const char *message);
  /// For a failure that cannot return after all. `since` ends the sentence that says so.
  [[noreturn]] void endProcess(const char *since) const;

  bool hasFailed() const { return failed; }
  const std::string &message() const { return cause; }

  /// Makes the attempt's sleeping threads look whether it has failed.
  std::atomic<void (*)()> wakeAll = nullptr;

private:
  [[noreturn]] void abandon() const;
  [[noreturn]] static void onTerminate();
  static void setRunning(bool now);

  static inline constinit thread_local Attempt *own;
  static inline constinit thread_local long commitments;
  static inline constinit thread_local bool unwinding, running;

  std::mutex mutex;
  std::atomic<bool> failed = false;
  std::atomic<int> threadsRunning = 0;
  std::string cause;
};

/// A commitment for the length of a scope.
class Commitment {
public:
  Commitment() { Attempt::commit(); }
  Commitment(const Commitment &) = delete;
  ~Commitment() { Attempt::fulfil(); }
};

} // namespace ebb::runtime

#endif
