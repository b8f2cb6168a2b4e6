#include "mpi/runtime/image.h"

#include "libraries/runtime/files/adjoints.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <bit>
#include <cstring>

namespace ebb::runtime::mpi {
namespace {

constexpr size_t wordsFor(size_t bytes) { return (bytes + 7) / 8; }
constexpr size_t markWordsFor(size_t bytes) { return (bytes + 63) / 64; }

using files::addReals, files::isZero;

uint64_t nonzeroPlanes(const Region &region) {
  uint64_t found = 0, bit = 1;
  for (Plane plane : mirror().planes) {
    region.forEachRun([&](char *memory, size_t, size_t length) {
      if (!(found & bit) && !isZero(plane.of(memory), length))
        found |= bit;
    });
    bit <<= 1;
  }
  return found;
}

/// Whether the reals that are aligned in memory are those that are aligned in the message.
bool keepsAlignment(const Region &region, size_t realSize) {
  uintptr_t bits = 0;
  region.forEachRun(
      [&](char *memory, size_t at, size_t) { bits |= reinterpret_cast<uintptr_t>(memory) | at; });
  return (bits & (realSize - 1)) == 0;
}

/// Clears each piece of the source while it is still in cache.
void moveOut(char *to, char *from, size_t bytes) {
  constexpr size_t Piece = 16 << 10;
  for (size_t at = 0; at < bytes; at += Piece) {
    std::memcpy(to + at, from + at, std::min(Piece, bytes - at));
    std::memset(from + at, 0, std::min(Piece, bytes - at));
  }
}

/// The start of a region that is a few whole words in a row, or null. For these, as for most halos,
/// the general way would take longer than the message does.
char *asFewWords(const Region &region) {
  constexpr size_t MostBytes = 256;
  if (region.bytes > MostBytes || !region.layout || !region.layout->dense())
    return nullptr;
  intptr_t start = region.base + region.layout->runs[0].offset;
  bool isPlain = (start | region.bytes) % sizeof(Image::Word) == 0 && adjointsArePlain();
  return isPlain ? reinterpret_cast<char *>(start) : nullptr;
}

using AnyWord [[gnu::may_alias]] = Image::Word;

} // namespace

/// One plane of an image.
struct Image::Section {
  char *data;
  Word *marks;
  size_t bytes, realSize;

  bool isMarked(size_t at) const { return marks[at / 64] >> at % 64 & 1; }
  void mark(size_t at) const { marks[at / 64] |= Word{1} << at % 64; }
  void clearMarks() const { std::fill_n(marks, markWordsFor(bytes), 0); }

  /// Marks the nonzero reals of a stretch that is at this address in memory. Misaligned reals that
  /// have been marked before take precedence.
  void markAligned(size_t at, size_t end, uintptr_t address) const {
    for (uintptr_t shift = address - at; at + realSize <= end;) {
      size_t next = at + 1;
      while (next < at + realSize && !isMarked(next))
        ++next;
      if (!isMarked(at) && (at + shift) % realSize != 0) {
        ++at;
        continue;
      }
      if (next == at + realSize && !isZero(data + at, realSize))
        mark(at);
      at = next;
    }
  }

  /// Splits a stretch into whole reals and pieces of reals, and visits each as (position, length).
  template <class Reals, class Pieces>
  void split(size_t at, size_t end, Reals reals, Pieces pieces) const {
    if (!marks) {
      size_t first = std::min(end, (at + realSize - 1) & -realSize);
      size_t last = first + ((end - first) & -realSize);
      if (at < first)
        pieces(at, first - at);
      reals(first, last - first);
      if (last < end)
        pieces(last, end - last);
      return;
    }
    while (at < end) {
      size_t first = at;
      while (at + realSize <= end && isMarked(at))
        at += realSize;
      if (at > first)
        reals(first, at - first);
      else if (data[at++])
        pieces(first, 1);
    }
  }
};

size_t Image::capacity(size_t bytes) {
  size_t marks = sweep() == Sweep::Reverse ? markWordsFor(bytes) : 0;
  return wordsFor(sizeof(Header)) + mirror().planes.size() * (wordsFor(bytes) + marks);
}

size_t Image::words() const {
  size_t marks = header->marked ? markWordsFor(bytes()) : 0;
  return wordsFor(sizeof(Header)) + std::popcount(header->present) * (wordsFor(bytes()) + marks);
}

/// All marks follow all data, so that an image can get marks later.
Image::Section Image::section(size_t plane) const {
  auto *data = reinterpret_cast<Word *>(header + 1);
  Word *marks = data + std::popcount(header->present) * wordsFor(bytes());
  size_t before = std::popcount(header->present & ((uint64_t{1} << plane) - 1));
  return {reinterpret_cast<char *>(data + before * wordsFor(bytes())),
          header->marked ? marks + before * markWordsFor(bytes()) : nullptr, bytes(),
          header->floats >> plane & 1 ? sizeof(float) : sizeof(double)};
}

void Image::fill(const Region &region) {
  if (char *start = asFewWords(region))
    fillFromWords(start, region.bytes);
  else
    fill(region, nonzeroPlanes(region));
}

void Image::fillFromWords(char *start, size_t bytes) {
  const Word kept = sweep() == Sweep::Reverse ? 0 : ~Word{0};
  auto *data = reinterpret_cast<AnyWord *>(header + 1);
  uint16_t present = 0, floats = 0, bit = 1;
  for (Plane plane : mirror().planes) {
    auto *from = reinterpret_cast<AnyWord *>(plane.of(start));
    Word any = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < bytes / sizeof(Word); ++i) {
      any |= data[i] = from[i];
      from[i] &= kept;
    }
    if (any) {
      present |= bit;
      floats |= plane.realSize == sizeof(float) ? bit : 0;
      data += bytes / sizeof(Word);
    }
    bit <<= 1;
  }
  *header = {.bytes = bytes, .marked = false, .label = 0, .present = present, .floats = floats};
}

void Image::fillAllPlanes(const Region &region) {
  fill(region, ~uint64_t{0} >> (64 - mirror().planes.size()));
}

void Image::fill(const Region &region, uint16_t present) {
  const std::vector<Plane> &planes = mirror().planes;
  bool adjoints = sweep() == Sweep::Reverse;
  *header = {.bytes = region.bytes, .marked = false, .label = 0, .present = present, .floats = 0};
  auto *data = reinterpret_cast<char *>(header + 1);
  size_t widest = 1;
  for (size_t i = 0; present >> i; ++i) {
    if (!(present >> i & 1))
      continue;
    Plane plane = planes[i];
    header->floats |= (plane.realSize == sizeof(float)) << i;
    widest = std::max(widest, plane.realSize);
    if (!region.layout)
      std::memset(data, 0, region.bytes);
    region.forEachRun([&](char *memory, size_t at, size_t length) {
      if (adjoints)
        moveOut(data + at, plane.of(memory), length);
      else
        std::memcpy(data + at, plane.of(memory), length);
    });
    data += wordsFor(region.bytes) * sizeof(Word);
  }
  if (!adjoints)
    return;
  Misaligned misaligned;
  region.forEachRun([&](char *memory, size_t at, size_t length) {
    for (auto [address, size] : takeMisaligned(memory, length))
      misaligned.emplace_back(address - reinterpret_cast<intptr_t>(memory) + at, size);
  });
  if (!misaligned.empty() || !keepsAlignment(region, widest))
    mark(region, misaligned);
}

void Image::mark(const Region &region, const Misaligned &misaligned) {
  header->marked = true;
  for (size_t i = 0; header->present >> i; ++i) {
    if (!(header->present >> i & 1))
      continue;
    Section to = section(i);
    to.clearMarks();
    for (auto [at, size] : misaligned)
      if (size == to.realSize && at + size <= to.bytes)
        to.mark(at);
    region.forEachRun([&](char *memory, size_t at, size_t length) {
      to.markAligned(at, at + length, reinterpret_cast<uintptr_t>(memory));
    });
  }
}

void Image::apply(const Region &region) const {
  char *start = sweep() == Sweep::Reverse && !header->marked ? asFewWords(region) : nullptr;
  if (start)
    addToWords(start, region.bytes);
  else
    applyByRuns(region);
}

void Image::addToWords(char *start, size_t bytes) const {
  const auto *data = reinterpret_cast<const char *>(header + 1);
  const Plane *plane = mirror().planes.data();
  for (unsigned present = header->present; present; present >>= 1, ++plane)
    if (present & 1) {
      plane->realSize == sizeof(float) ? addReals<float>(plane->of(start), data, bytes)
                                       : addReals<double>(plane->of(start), data, bytes);
      data += wordsFor(header->bytes) * sizeof(Word);
    }
}

void Image::applyByRuns(const Region &region) const {
  const std::vector<Plane> &planes = mirror().planes;
  bool adjoints = sweep() == Sweep::Reverse;
  for (size_t i = 0; i < planes.size(); ++i) {
    Plane plane = planes[i];
    bool present = header->present >> i & 1;
    if (adjoints && !present)
      continue;
    Section from = section(i);
    region.forEachRun([&](char *memory, size_t start, size_t length) {
      if (!present)
        std::memset(plane.of(memory), 0, length);
      else if (!adjoints)
        std::memcpy(plane.of(memory), from.data + start, length);
      else
        from.split(
            start, start + length,
            [&](size_t at, size_t n) {
              addAdjoints(plane, memory + (at - start), from.data + at, n);
            },
            [&](size_t at, size_t n) {
              movePieces(plane, memory + (at - start), from.data + at, n);
            });
    });
  }
}

/// MPI calls this as an operator, maybe on a thread that is in no request.
void Image::merge(Image other) {
  bool getsMarks = other.header->marked && !header->marked;
  header->marked |= getsMarks;
  for (size_t i = 0; header->present >> i; ++i) {
    Section to = section(i), from = other.section(i);
    if (getsMarks) {
      to.clearMarks();
      to.markAligned(0, to.bytes, 0);
    }
    auto add = to.realSize == sizeof(float) ? addReals<float> : addReals<double>;
    auto addWhole = [&](size_t first, size_t length) {
      if (!to.marks)
        return add(to.data + first, from.data + first, length);
      for (size_t at = first; at < first + length; at += to.realSize)
        if (!isZero(from.data + at, to.realSize)) {
          add(to.data + at, from.data + at, to.realSize);
          to.mark(at);
        }
    };
    from.split(0, from.bytes, addWhole, [&](size_t first, size_t length) {
      for (size_t at = first; at < first + length; ++at)
        if (from.data[at] && std::exchange(to.data[at], from.data[at]))
          fail("a real that depends on an input is broadcast in pieces. Send whole numbers.");
    });
  }
}

void clearDerivatives(const Region &region) {
  region.forEachRun([](char *memory, size_t, size_t length) { clearDerivatives(memory, length); });
}

void noteOverwritten(const Region &region) {
  if (carriesTangents())
    clearDerivatives(region);
  if (sweep() == Sweep::Taping && region.bytes)
    onReverse([region] { clearDerivatives(region); });
}

void noteMoved(const Region &to, const Region &from) {
  auto carry = [](const Region &source, const Region &target) {
    Guard guard;
    Buffer buffer = Buffer::take(Image::capacity(source.bytes) * sizeof(Image::Word));
    Image image(buffer.data);
    image.fill(source);
    image.apply(target);
    buffer.release();
  };
  if (carriesTangents())
    carry(from, to);
  if (sweep() == Sweep::Taping)
    onReverse([=] { carry(to, from); });
}

} // namespace ebb::runtime::mpi
