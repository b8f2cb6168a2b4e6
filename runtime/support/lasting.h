// The process's one object of a type, made on first use. It is never destroyed, since a static
// object's destructor may still free memory, call MPI or ask for a derivative.
#ifndef EBB_RUNTIME_SUPPORT_LASTING_H
#define EBB_RUNTIME_SUPPORT_LASTING_H

namespace ebb::runtime {

template <class T> T &lasting() {
  static auto *instance = new T;
  return *instance;
}

} // namespace ebb::runtime

#endif
