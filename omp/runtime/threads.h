// Threads that the differentiated code starts itself.
#ifndef EBB_OMP_RUNTIME_THREADS_H
#define EBB_OMP_RUNTIME_THREADS_H

namespace ebb::runtime::omp {

/// How many parallel regions of the request this thread is in, whatever the size of their teams.
inline constinit thread_local int regionDepth;

/// Whether the current request has started a thread so far.
bool hasStartedThreads();

} // namespace ebb::runtime::omp

#endif
