// An object for each thread, made on first use and destroyed when the thread ends. Unlike a plain
// thread_local, it is made afresh if a static object's destructor asks for a derivative after that.
#ifndef EBB_RUNTIME_SUPPORT_PER_THREAD_H
#define EBB_RUNTIME_SUPPORT_PER_THREAD_H

#include <utility>

namespace ebb::runtime {

template <class T> T &perThread() {
  static constinit thread_local T *own;
  struct Owner {
    ~Owner() { delete std::exchange(own, nullptr); }
  };
  if (!own) {
    own = new T;
    thread_local Owner owner;
  }
  return *own;
}

} // namespace ebb::runtime

#endif
