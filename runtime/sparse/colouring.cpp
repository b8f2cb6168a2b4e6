#include "runtime/sparse/colouring.h"

#include "runtime/replay/peers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <set>

namespace ebb::runtime {
namespace {

Pattern transposeOf(const Pattern &pattern, size_t columns) {
  Pattern transpose{std::vector<size_t>(columns + 1), std::vector<size_t>(pattern.columns.size())};
  for (size_t column : pattern.columns)
    ++transpose.starts[column];
  std::partial_sum(transpose.starts.begin(), transpose.starts.end(), transpose.starts.begin());
  for (size_t row = pattern.rows(); row-- > 0;)
    for (size_t column : pattern.row(row))
      transpose.columns[--transpose.starts[column]] = row;
  return transpose;
}

/// Completes a colouring by Brélaz's rule: next comes the column whose neighbours have the most
/// colours. It counts those modulo 64, which only affects the order.
void complete(const Pattern &pattern, std::vector<uint32_t> &colours) {
  const Pattern rowsOf = transposeOf(pattern, colours.size());
  auto forNeighbours = [&](size_t column, auto visit) {
    for (size_t row : rowsOf.row(column))
      for (size_t other : pattern.row(row))
        visit(other);
  };
  std::vector<uint64_t> seen(colours.size());
  std::array<std::vector<size_t>, 65> waiting;
  auto announce = [&](size_t column) {
    uint64_t bit = uint64_t{1} << colours[column] % 64;
    forNeighbours(column, [&](size_t other) {
      if (colours[other] == Colouring::None && !(seen[other] & bit))
        waiting[std::popcount(seen[other] |= bit)].push_back(other);
    });
  };
  for (size_t column = colours.size(); column-- > 0;)
    if (colours[column] != Colouring::None)
      announce(column);
    else if (!rowsOf.row(column).empty())
      waiting[0].push_back(column);

  // For each colour, the last column that has found it taken.
  std::vector<size_t> takenFor;
  for (size_t level = waiting.size(); level-- > 0;) {
    if (waiting[level].empty())
      continue;
    size_t column = waiting[level].back();
    waiting[level++].pop_back();
    if (colours[column] != Colouring::None)
      continue;
    forNeighbours(column, [&](size_t other) {
      if (colours[other] == Colouring::None)
        return;
      takenFor.resize(std::max<size_t>(takenFor.size(), colours[other] + 1), SIZE_MAX);
      takenFor[colours[other]] = column;
    });
    colours[column] = std::ranges::find_if(takenFor, [=](size_t last) { return last != column; }) -
                      takenFor.begin();
    announce(column);
    level = waiting.size();
  }
}

void sortUniquely(std::vector<size_t> &numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

} // namespace

Colouring::Colouring(const Pattern &pattern, size_t first, size_t end)
    : first(first), own(std::max(end, first) - first, None) {
  colourShared(pattern);
  // Here the shared columns are numbered after the rank's own.
  const size_t ownCount = own.size();
  for (size_t i = 0; i < shared.size(); ++i)
    if (shared[i] - first < ownCount)
      own[shared[i] - first] = sharedColours[i];
  own.insert(own.end(), sharedColours.begin(), sharedColours.end());
  Pattern local = pattern;
  for (size_t &column : local.columns)
    column = column - first < ownCount ? column - first : ownCount + indexOfShared(column);
  complete(local, own);
  for (uint32_t colour : own)
    colours = std::max<size_t>(colours, colour + 1);
  own.resize(ownCount);
  colours = std::ranges::max(network().gather({&colours, 1}));
}

void Colouring::colourShared(const Pattern &pattern) {
  std::ranges::copy_if(pattern.columns, std::back_inserter(shared),
                       [&](size_t column) { return column - first >= own.size(); });
  sortUniquely(shared);
  shared = network().gather(shared);
  sortUniquely(shared);
  if (shared.empty())
    return;

  std::set<std::vector<size_t>> conflicts;
  for (size_t row = 0; row < pattern.rows(); ++row) {
    std::vector<size_t> members;
    for (size_t column : pattern.row(row))
      if (size_t index = indexOfShared(column); index != shared.size())
        members.push_back(index);
    if (!members.empty())
      conflicts.insert(std::move(members));
  }
  constexpr size_t EndOfRow = SIZE_MAX;
  std::vector<size_t> message;
  for (const std::vector<size_t> &members : conflicts) {
    message.insert(message.end(), members.begin(), members.end());
    message.push_back(EndOfRow);
  }
  Pattern all;
  for (size_t word : network().gather(message))
    word == EndOfRow ? all.endRow() : all.columns.push_back(word);
  sharedColours.assign(shared.size(), None);
  complete(all, sharedColours);
}

size_t Colouring::indexOfShared(size_t column) const {
  auto found = std::ranges::lower_bound(shared, column);
  return found != shared.end() && *found == column ? found - shared.begin() : shared.size();
}

uint32_t Colouring::ofShared(size_t column) const {
  size_t index = indexOfShared(column);
  return index == shared.size() ? None : sharedColours[index];
}

} // namespace ebb::runtime
