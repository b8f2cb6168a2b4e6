// A call that stays as the program made it, between two calls of the runtime that look at its
// arguments. See `bracket` in libraries/pass/Effects.h.
#ifndef EBB_LIBRARIES_RUNTIME_ARGUMENTS_H
#define EBB_LIBRARIES_RUNTIME_ARGUMENTS_H

namespace ebb::runtime {

/// How the program passed an argument. Each is a word in the list that the runtime gets: a pointer
/// as it is, and anything else as the address of a copy, whose mirror has the derivative. Integers
/// are widened to 64 bits. The list ends with the address of the result, or null.
enum ArgumentKind : char {
  PointerArgument = 'p',
  IntegerArgument = 'i',
  FloatArgument = 'f',
  DoubleArgument = 'd',
  LongDoubleArgument = 'e',
  /// Or one that the runtime is not shown.
  NoResult = 'v'
};

/// `kinds` has one letter for each word. What the first function returns is given to the second.
using BeforeCall = void *(const void *routine, const char *kinds, void **words);
using AfterCall = void(void *state, void **words);

} // namespace ebb::runtime

#endif
