// What lets a Failure (error.h) pass through generated code. core/tuning/Unwinding.h puts it there.
#ifndef EBB_RUNTIME_SUPPORT_UNWINDING_H
#define EBB_RUNTIME_SUPPORT_UNWINDING_H

#include <cstdint>

extern "C" {

/// The personality of C++, except that it ignores a Failure.
int __ebb_personality(int version, int actions, uint64_t kind, void *exception, void *frame);

/// The initialisation of a static local is a commitment.
int __ebb_cxa_guard_acquire(int64_t *guard);
void __ebb_cxa_guard_release(int64_t *guard);
void __ebb_cxa_guard_abort(int64_t *guard);
}

#endif
