// Text in memory has *marks* in its mirror, which follow it through copies, files and messages as
// derivatives do. A tangent mark says that the character was printed from a real with a tangent. An
// adjoint mark says that a real with an adjoint was parsed from it.
//
// Adjoints that meet are added, and pieces of them cannot be. So if two copies of one text are
// parsed, only the first numeral of each spelling is marked, until that mark has been absorbed by
// the read that brought the text. Every place that makes text with the spelling of an unmarked
// numeral counts as parsed.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_MARKS_H
#define EBB_LIBRARIES_RUNTIME_FILES_MARKS_H

#include "runtime/tape/sweep.h"

#include <unordered_set>

namespace ebb::runtime::files {

inline constexpr char TangentMark = '\x2b';

/// A run of digits and points in some text.
struct Numeral {
  size_t at;
  uint32_t length, spelling;
};
using Numerals = std::span<const Numeral>;

/// Those that the first run found. None if the bytes do not look like text, or cannot be printed.
std::vector<Numeral> loggedNumerals(const char *text, size_t bytes);

/// In the first plane of tangents.
void markAsPrinted(const char *text, size_t bytes);
bool isMarkedAsPrinted(const char *text, size_t bytes);

class Marks : public Extension {
public:
  /// Whether a real has been printed where it could be parsed.
  std::atomic<bool> printed = false;

  // In the reverse sweep.
  void markAsParsed(const char *text, Numeral numeral);
  /// Whether a numeral of this spelling was parsed and left unmarked.
  bool isUnmarked(Numeral numeral);
  /// The marks of this text are about to be cleared.
  void absorb(const char *text, size_t bytes);

  void reverseDone() override;

private:
  /// A mark is the number of its spelling's class. Small numbers make no infinity when added.
  static constexpr size_t Classes = 64;
  static char markOf(Numeral numeral) { return 1 + numeral.spelling % (Classes - 1); }

  std::mutex mutex;
  std::array<std::unordered_set<uint32_t>, Classes> marked;
  std::unordered_set<uint32_t> unmarked;
};

inline Marks &marks() { return request().extension<Marks>(); }

/// Whether text that is parsed just now could have been printed within the request.
bool mayBePrinted();

} // namespace ebb::runtime::files

#endif
