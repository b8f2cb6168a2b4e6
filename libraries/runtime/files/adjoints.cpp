#include "libraries/runtime/files/adjoints.h"

#include "runtime/shadow/derivatives.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime::files {

bool hasNoDerivatives(const void *memory, size_t bytes) {
  return std::ranges::all_of(mirror().planes,
                             [&](Plane plane) { return isZero(plane.of(memory), bytes); });
}

Parcel::Parcel(size_t bytes) : length(bytes), data(2 * mirror().planes.size() * bytes, 0) {}

Parcel Parcel::takeFrom(const char *memory, size_t bytes) {
  Parcel parcel(bytes);
  const auto begin = reinterpret_cast<intptr_t>(memory);
  const auto misaligned = takeMisaligned(memory, bytes);
  size_t index = 0;
  for (Plane plane : mirror().planes) {
    char *adjoints = plane.of(memory), *roles = parcel.row(index + 1);
    std::memcpy(parcel.row(index), adjoints, bytes);
    auto takeReal = [&](size_t at) {
      if (at + plane.realSize > bytes || files::isZero(adjoints + at, plane.realSize))
        return;
      roles[at] = StartOfReal;
      std::memset(adjoints + at, 0, plane.realSize);
    };
    for (auto [address, size] : misaligned)
      if (size == plane.realSize)
        takeReal(address - begin);
    for (size_t at = static_cast<size_t>(-begin) % plane.realSize; at < bytes; at += plane.realSize)
      takeReal(at);
    std::memset(adjoints, 0, bytes);
    index += 2;
  }
  return parcel;
}

void Parcel::setParsed(size_t begin, size_t bytes) { std::memset(row(1) + begin, Parsed, bytes); }

void Parcel::turnIntoParsedText() {
  Parcel text(length);
  for (size_t index = 0; index < rows(); index += 2)
    for (size_t at = 0; at < length; ++at)
      if (row(index)[at])
        text.row(1)[at] = Parsed;
  *this = std::move(text);
}

void Parcel::addTo(const char *memory) const {
  size_t index = 0;
  for (Plane plane : mirror().planes) {
    const char *adjoints = row(index), *roles = row(index + 1);
    for (size_t at = 0, end; at < length; at = end) {
      for (end = at; end + plane.realSize <= length && roles[end] == StartOfReal;)
        end += plane.realSize;
      if (end > at)
        addAdjoints(plane, memory + at, adjoints + at, end - at);
      else if (adjoints[end++])
        movePieces(plane, memory + at, adjoints + at, 1);
    }
    index += 2;
  }
}

void Parcel::add(const Parcel &other) {
  for (size_t index = 0; index < rows(); index += 2) {
    const size_t size = mirror().planes[index / 2].realSize;
    char *sums = row(index), *roles = row(index + 1);
    const char *terms = other.row(index), *theirRoles = other.row(index + 1);
    for (size_t at = 0; at < length; ++at) {
      const bool bothReals = roles[at] == StartOfReal && theirRoles[at] == StartOfReal;
      if (theirRoles[at] != Piece)
        roles[at] = theirRoles[at];
      if (bothReals && at + size <= length) {
        (size == sizeof(double) ? addReals<double> : addReals<float>)(sums + at, terms + at, size);
        at += size - 1;
      } else if (terms[at] && std::exchange(sums[at], terms[at])) {
        __ebb_pieces_collide();
      }
    }
  }
}

bool Parcel::isZero() const { return files::isZero(data.data(), data.size()); }

bool Parcel::isParsed(size_t begin, size_t bytes) const {
  return std::memchr(row(1) + begin, Parsed, bytes);
}

/// Calls visit(page, offset in the page, offset in the range, length).
template <class Visit>
void AdjointStore::forEachPage(uint64_t position, size_t bytes, Visit visit) {
  for (size_t done = 0, length; done < bytes; done += length) {
    size_t at = (position + done) % PageBytes;
    length = std::min(bytes - done, PageBytes - at);
    visit((position + done) / PageBytes, at, done, length);
  }
}

bool AdjointStore::touches(uint64_t position, size_t bytes) const {
  bool any = false;
  if (!pages.empty())
    forEachPage(position, bytes,
                [&](uint64_t page, size_t, size_t, size_t) { any |= pages.contains(page); });
  return any;
}

Parcel AdjointStore::take(uint64_t position, size_t bytes) {
  Parcel parcel(bytes);
  forEachPage(position, bytes, [&](uint64_t number, size_t at, size_t done, size_t length) {
    auto page = pages.find(number);
    if (page == pages.end())
      return;
    for (size_t index = 0; index < parcel.rows(); ++index)
      std::swap_ranges(page->second.row(index) + at, page->second.row(index) + at + length,
                       parcel.row(index) + done);
    if (page->second.isZero())
      pages.erase(page);
  });
  return parcel;
}

void AdjointStore::put(uint64_t position, const Parcel &parcel) {
  forEachPage(position, parcel.size(), [&](uint64_t number, size_t at, size_t done, size_t length) {
    for (size_t index = 0; index < parcel.rows(); ++index)
      if (const char *bytes = parcel.row(index) + done; !isZero(bytes, length))
        std::memcpy(pages.try_emplace(number, PageBytes).first->second.row(index) + at, bytes,
                    length);
  });
}

void AdjointStore::add(uint64_t position, const Parcel &parcel) {
  if (!touches(position, parcel.size()))
    return put(position, parcel);
  Parcel sum = take(position, parcel.size());
  sum.add(parcel);
  put(position, sum);
}

} // namespace ebb::runtime::files
