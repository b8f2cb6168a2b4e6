#include "libraries/runtime/files/marks.h"

#include "libraries/runtime/files/place.h"
#include "runtime/threads/adjoint_lock.h"

#include <algorithm>
#include <cstring>

namespace ebb::runtime::files {

static bool looksLikeText(std::string_view bytes) {
  constexpr size_t Sample = 64;
  return std::ranges::none_of(bytes.substr(0, Sample),
                              [](unsigned char each) { return each < '\t'; });
}

static std::vector<Numeral> findNumerals(std::string_view text) {
  std::vector<Numeral> numerals;
  if (!looksLikeText(text))
    return numerals;
  auto isDigit = [](char each) { return each >= '0' && each <= '9'; };
  for (size_t at = 0, end; at < text.size(); at = end + 1) {
    for (end = at; end < text.size() && (isDigit(text[end]) || text[end] == '.');)
      ++end;
    std::string_view run = text.substr(at, end - at);
    // Too many numbers share an exponent for its spelling to tell anything.
    bool isExponent = at >= 3 && std::strchr("+-", text[at - 1]) &&
                      std::strchr("eEdD", text[at - 2]) && isDigit(text[at - 3]);
    if (!isExponent && std::ranges::any_of(run, isDigit))
      numerals.push_back({at, static_cast<uint32_t>(run.size()),
                          static_cast<uint32_t>(std::hash<std::string_view>()(run))});
  }
  return numerals;
}

std::vector<Numeral> loggedNumerals(const char *text, size_t bytes) {
  return loggedList(
      [&] { return mayBePrinted() ? findNumerals({text, bytes}) : std::vector<Numeral>(); });
}

void markAsPrinted(const char *text, size_t bytes) {
  std::memset(mirror().planes[0].of(text), TangentMark, bytes);
}

bool isMarkedAsPrinted(const char *text, size_t bytes) {
  return std::memchr(mirror().planes[0].of(text), TangentMark, bytes);
}

bool mayBePrinted() { return marks().printed || store().hasPeers; }

void Marks::markAsParsed(const char *text, Numeral numeral) {
  const char *first = text + numeral.at;
  char *place = mirror().planes[0].of(first);
  AdjointLock others(first);
  std::lock_guard lock(mutex);
  if (!isZero(place, numeral.length))
    return;
  if (marked[markOf(numeral)].insert(numeral.spelling).second)
    std::memset(place, markOf(numeral), numeral.length);
  else
    unmarked.insert(numeral.spelling);
}

bool Marks::isUnmarked(Numeral numeral) {
  std::lock_guard lock(mutex);
  return unmarked.contains(numeral.spelling);
}

void Marks::absorb(const char *text, size_t bytes) {
  std::lock_guard lock(mutex);
  for (unsigned char mark : std::span(mirror().planes[0].of(text), bytes))
    if (mark < Classes && !marked[mark].empty())
      marked[mark] = {};
}

void Marks::reverseDone() {
  marked = {};
  unmarked = {};
}

} // namespace ebb::runtime::files
