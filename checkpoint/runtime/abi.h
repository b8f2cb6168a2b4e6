// What the code that the checkpoint handler generates shares with the runtime. The plugin includes
// this file too.
#ifndef EBB_CHECKPOINT_RUNTIME_ABI_H
#define EBB_CHECKPOINT_RUNTIME_ABI_H

#include "runtime/abi/abi.h"

#include <cstddef>
#include <cstdint>

namespace ebb::abi {

enum class Marker : int64_t { None, Binomial, Periodic, Within, FixedPoint };

/// What the compiler knows of a marked loop. All but the first hold ebb_fixed_point, though a run
/// need not reach it. Their whole steps never, perhaps or always wait at a barrier of the team.
enum class LoopKind : int {
  Checkpointed,
  FixedPoint,
  FixedPointPerhapsWithBarrier,
  FixedPointWithBarrier
};

/// A marked loop is a function that runs one step, on a struct of the values that enter the loop,
/// that it carries and that leave it. The struct starts with this header, which starts as zeros.
struct LoopHeader {
  /// The last marker that was reached, and its argument.
  Marker marker;
  int64_t count;
  double tolerance;
  /// How many steps will follow the last one, if the loop counts them.
  int64_t remaining;
  /// Set by the runtime: a fixed point's step is to run whole, whatever its tests say.
  int64_t forced;
};

/// Returns whether another step follows.
using StepFunction = int(LoopHeader *);

} // namespace ebb::abi

// The handler inserts these, and a few of the common runtime.
extern "C" {
/// Runs a marked loop to its end.
void __ebb_run_loop(ebb::abi::StepFunction *step, ebb::abi::LoopHeader *header,
                    ebb::abi::LoopKind kind);
/// Throws the exception that ended the thread's last marked loop.
void __ebb_rethrow_from_loop();

/// Follows a loop of ebb_fixed_point: how often it reached the marker, and whether it need not
/// have.
void __ebb_check_iterations(int64_t count, int mayBeNone);
/// A marker at the top of a loop that tests before it comes to ebb_fixed_point. It has no
/// tolerance.
void __ebb_fixed_point_ahead(double);
/// A test of convergence is about to skip an update. Returns whether to make it all the same.
int __ebb_overrules_skip();
/// Takes the place of an ebb_fixed_point whose loop the optimiser has removed.
void __ebb_lone_fixed_point(double);

/// Comes before a meeting with another thread, which a replay cannot simply repeat.
void __ebb_will_synchronize();

// Stack objects that outlast their frames. A function keeps its own in a list.
void *__ebb_push_object(void *newest, size_t bytes, size_t alignment);
void __ebb_pop_objects(void *newest, void *kept);

// Announce pieces of one width, a stride apart.
void __ebb_will_write_pieces(const void *lowest, size_t width, size_t stride, size_t count);
void __ebb_will_read_pieces(const void *lowest, size_t width, size_t stride, size_t count);

// Announce a string of at most so many bytes, an object's dynamic type, and the nodes of a std::map
// or its kin on the way from this one to either neighbour.
void __ebb_will_read_text(const char *text, size_t limit);
void __ebb_will_read_type(const void *object);
void __ebb_will_read_tree(const void *start);

// The bytes that need no announcement, or null if none does. They hold until the next call that is
// no announcement.
ebb::abi::ByteTable __ebb_announced_writes();
ebb::abi::ByteTable __ebb_announced_reads();
}

#endif
