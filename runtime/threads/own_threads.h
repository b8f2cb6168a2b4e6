// Threads that the differentiated code starts itself (omp/runtime/threads.cpp). They must have
// ended wherever the runtime takes over from that code: as the objective returns, and after each
// step of a marked loop.
#ifndef EBB_RUNTIME_THREADS_OWN_THREADS_H
#define EBB_RUNTIME_THREADS_OWN_THREADS_H

#include <utility>

namespace ebb::runtime {

/// Stands around a call of the program's code. Scopes nest.
class ThreadScope {
public:
  /// Set once this thread, while alone, has started another within the innermost scope.
  static inline constinit thread_local void (*close)(const char *what);

  /// The name of the code is for a message.
  explicit ThreadScope(const char *what) : what(what), outer(std::exchange(close, nullptr)) {}
  ThreadScope(const ThreadScope &) = delete;
  ~ThreadScope() {
    if (close)
      close(what);
    close = outer;
  }

private:
  const char *what;
  void (*outer)(const char *);
};

} // namespace ebb::runtime

#endif
