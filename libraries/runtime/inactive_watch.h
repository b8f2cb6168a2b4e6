// Finds what a call of code without source writes, by comparing memory before and after. That
// misses a write that changes no bit.
//
// It compares a *window* around each pointer argument, and around the pointers that lie at the
// start of what those point to. All of a large array at each call that gets one of its elements
// would take quadratic time, so wide windows come ever more rarely, and the others fit what the
// calls at that place have written so far.
#ifndef EBB_LIBRARIES_RUNTIME_INACTIVE_WATCH_H
#define EBB_LIBRARIES_RUNTIME_INACTIVE_WATCH_H

#include "runtime/support/mappings.h"

#include <memory>

namespace ebb::runtime {

struct Change {
  /// Where it lies: in an object of known size, in what seems to be the array that was passed, or
  /// beyond that, where the memory may be free or the library's own.
  enum Place { InObject, InArray, Beyond };

  Range range;
  Place place;
  /// The bytes from before the call.
  char *before;
};

class Watch {
public:
  /// `shared` tells that other threads run meanwhile. The function's own frames lie below `top`.
  Watch(const char *function, bool shared, intptr_t top)
      : function(function), shared(shared), top(top) {}

  /// Copies what a call at this place may write. The object is empty if it is not known. `deep`
  /// asks to follow the pointers in it.
  void add(const void *place, intptr_t pointer, Range object, bool deep);
  bool empty() const { return images.empty(); }
  /// The changes are valid until `clear`.
  std::vector<Change> compare();
  void clear() { images.clear(); }

private:
  struct Site;
  struct Image {
    Site *site;
    intptr_t pointer;
    /// The block is a guess, for a pointer without an object.
    Range object, block, window;
    /// Only an unknown object needs a second copy.
    std::unique_ptr<char[]> before, after;
    /// A write that reaches the window's end may go on.
    bool clipped;
  };

  const Image *take(Site &site, intptr_t pointer, Range object, bool wide);
  void follow(const Image &holder, bool wide);
  void compare(const Image &image, std::vector<Change> &changes) const;
  bool isScratch(Range range) const;

  const char *function;
  bool shared;
  intptr_t top;
  std::vector<Image> images;
};

/// Stops the program, because a write of an inactive function cannot be followed.
[[noreturn]] void failToFollow(const char *function);

} // namespace ebb::runtime

#endif
