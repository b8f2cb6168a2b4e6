// What the stand-ins for flang's runtime share.
//
// These functions are differentiated like the user's own, so they are written for that: reals move
// in counted loops along lines, and whatever is large stays out of line, to be differentiated once.
// Memory comes from malloc, as it does in flang's runtime, so either may free what the other made.
#ifndef EBB_FORTRAN_STAND_INS_SUPPORT_H
#define EBB_FORTRAN_STAND_INS_SUPPORT_H

#include "fortran/runtime/descriptor.h"

/// Defines the stand-in for an entry point of flang's runtime.
#define STAND_IN(name) _FortranA##name
/// Names the entry point itself. The call has no derivative.
#define ORIGINAL(name) ebb_original__FortranA##name

extern "C" {
[[noreturn]] void ORIGINAL(ReportFatalUserError)(const char *message, const char *file, int line);
}

namespace ebb::fortran {

/// Ends the program as flang's runtime does when a statement breaks the rules of the language.
inline void require(bool condition, const char *message, const char *file, int line) {
  if (!condition)
    ORIGINAL(ReportFatalUserError)(message, file, line);
}

inline void requireDimension(int dim, int rank, const char *file, int line) {
  require(dim >= 1 && dim <= rank, "DIM= is not a dimension of the array", file, line);
}

template <class T> T &as(char *address) { return *reinterpret_cast<T *>(address); }

inline bool isTrue(const char *logical) { return *logical != 0; }

/// Fills with blanks if the type is a character type, and otherwise with zeros.
void fillWithBlanks(char *first, Index bytes, TypeCode type);

/// Gives a descriptor with extents contiguous storage, which may fail. Elements stay undefined.
bool tryAllocate(Descriptor &array, Index spareBytes = 0);
void allocate(Descriptor &array);

/// Describes an unallocated array with the element type of another, and bounds from 1. Without
/// extents it has those of the other.
void establishLike(Descriptor &result, const Descriptor &mold, int rank, const Index *extents);
/// The same, and allocates it.
void allocateLike(Descriptor &result, const Descriptor &mold, int rank, const Index *extents);

/// Copies the bytes of `to.count` elements of the array's type. The lines do not overlap, unless
/// both are contiguous.
void moveLine(Line to, Line from, const Descriptor &array);

/// The same for whole arrays of one shape, or from a scalar.
void moveElements(const Descriptor &to, const Descriptor &from);

/// The same, except that strings are cut or padded to their new length.
void copyValues(const Descriptor &to, const Descriptor &from);

/// Replaces each allocatable component in an array, at any depth, by a copy of its own.
void unshareComponents(const Descriptor &array);

/// Makes an allocatable copy of an array with the same bounds, which shares nothing with it.
void clone(Descriptor &copy, const Descriptor &original);

// The life of objects of derived type. For other types these do nothing.
void initialize(const Descriptor &objects);
void finalize(const Descriptor &objects);
void deallocateComponents(const Descriptor &objects);

/// Frees an array and its allocatable components, without finalizing them.
void deallocate(Descriptor &array);

/// Moves a result that flang's own function has allocated to an allocation that ebb knows of.
extern "C" void ebb_fortran_adopt_result(Descriptor &result);

} // namespace ebb::fortran

#endif
