// The call of an inactive function, as generated code reports it. See inactive.cpp.
#ifndef EBB_LIBRARIES_RUNTIME_INACTIVE_H
#define EBB_LIBRARIES_RUNTIME_INACTIVE_H

#include "runtime/replay/heap.h"

namespace ebb::runtime {

struct DescribedVariable;

/// What a store of an inactive function holds. Only bytes may be part of a string.
enum class Stored : int { Bytes, Words, Reals, WordsOfGlobal, RealsOfGlobal };

} // namespace ebb::runtime

// An `object` is the variable or block that a pointer points into. It is null if it is not known.
extern "C" {
// Around the call, in replays too. A reader, whose name is given, is known to write an array, which
// the user must have announced. Only the last function throws.
void __ebb_require_announced(const char *reader);
void __ebb_begin_inactive_call(const char *name);
void __ebb_pass_to_inactive(void *pointer, void *object, size_t bytes);
void __ebb_end_inactive_call();
void __ebb_rethrow_inactive();

// Within the call. The first two bracket a call of code without source, and a null pointer stands
// for all of the object.
void __ebb_watch(void *pointer, void *object, size_t bytes);
void __ebb_compare_watched();
void __ebb_note_store(void *memory, size_t bytes, ebb::runtime::Stored what);
void __ebb_note_described_store(const ebb::runtime::DescribedVariable *variable,
                                ebb::runtime::Stored what);
/// Comes before the call of a library that may hand out memory, and take it back.
void __ebb_note_unknown_call();
void __ebb_note_allocation(void *block, size_t bytes);
/// Returns the block, or null if it must not be freed yet.
void *__ebb_note_free(void *block, int family);
void *__ebb_inactive_realloc(void *block, size_t bytes);
void __ebb_note_throw(void *object);
void __ebb_catch_inactive(void *exception);

// A parallel region within the call. Each thread brackets its share with the last two.
void *__ebb_share_inactive_call();
void __ebb_join_inactive_call(void *shared);
void __ebb_leave_inactive_call(void *shared);
}

#endif
