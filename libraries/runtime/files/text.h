// Text has no place for a derivative, so a request stops if it parses a real from characters that
// were printed from one which depends on an input. The unit is one call or statement: all that it
// prints counts as printed from each of its reals, and all that it scans as parsed.
//
// Both classes are used in replays too, and their functions record actions in the order of their
// calls.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_TEXT_H
#define EBB_LIBRARIES_RUNTIME_FILES_TEXT_H

#include "libraries/runtime/files/losses.h"
#include "libraries/runtime/files/place.h"

#include <cstdarg>

namespace ebb::runtime::files {

class Printing {
public:
  /// What goes into the text, while it is still in place.
  void addReals(const void *reals, size_t bytes, size_t realSize);
  void addText(const char *text, size_t bytes);
  /// The same for the arguments of printf and its kin: the words of a bracket from the one after
  /// the format on, or a list, which is left as it is.
  void addArguments(const char *format, void *const *words, size_t count);
  void addArguments(const char *format, va_list list);

  /// Text in memory must have been noted as overwritten just before.
  void finish(Stretch to);

private:
  Loss *verdictOnTape();

  bool hasReals = false, hasNumerals = false, hasTangents = false;
  /// What the reverse of `finish` tells those of the sources.
  Loss *verdict = nullptr;
};

class Parsing {
public:
  Parsing();
  /// What comes out of the text, once it has been noted as overwritten.
  void addReals(const void *reals, size_t bytes);
  void addText(const char *text, size_t bytes);
  void finish(Stretch from);

private:
  struct Source;
  void checkTangents(bool isPrinted) const;

  Source *source = nullptr;
  bool hasReals = false;
  std::vector<std::string_view> texts;
};

} // namespace ebb::runtime::files

#endif
