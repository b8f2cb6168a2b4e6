#include "libraries/runtime/inactive_writes.h"

#include "runtime/replay/state.h"
#include "runtime/replay/undo_log.h"
#include "runtime/support/stacks.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace ebb::runtime {

template <class Visit> void WriteLog::forEachLine(Range range, Visit visit) {
  for (intptr_t at = range.begin, count; at < range.end; at += count) {
    count = std::min(range.end - at, LineBytes - at % LineBytes);
    visit(at & -LineBytes, ~uint64_t{0} >> (LineBytes - count) << at % LineBytes);
  }
}

void WriteLog::add(Written written) {
  for (Written &run : runs)
    if (run.range.begin <= written.range.end && written.range.begin <= run.range.end &&
        run.lasting == written.lasting && run.compared == written.compared) {
      run.range = {std::min(run.range.begin, written.range.begin),
                   std::max(run.range.end, written.range.end)};
      return;
    }
  if (runs.size() < MostRuns)
    return runs.push_back(written);
  auto length = [](const Written &run) { return run.range.size(); };
  Written &shortest = *std::ranges::min_element(runs, {}, length);
  mark(std::exchange(shortest, written));
}

void WriteLog::mark(Written written) {
  forEachLine(written.range, [&](intptr_t start, uint64_t bits) {
    Line &line = lines[start];
    line.written |= bits;
    line.lasting |= written.lasting ? bits : 0;
    line.compared |= written.compared ? bits : 0;
  });
}

void WriteLog::discard(Range range) {
  fresh.erase(fresh.lower_bound(range.begin), fresh.lower_bound(range.end));
  auto isHit = [=](const Written &run) { return run.range.overlaps(range); };
  for (const Written &run : runs)
    if (isHit(run) && !range.contains(run.range))
      mark(run);
  std::erase_if(runs, isHit);
  if (!lines.empty())
    forEachLine(range, [&](intptr_t start, uint64_t bits) {
      if (auto line = lines.find(start); line != lines.end() && !(line->second.written &= ~bits))
        lines.erase(line);
    });
}

WriteLog::Block *WriteLog::freshBlockAt(intptr_t address) {
  auto next = fresh.upper_bound(address);
  return next != fresh.begin() && address < (--next)->second.end ? &next->second : nullptr;
}

bool WriteLog::isInSnapshots(Range range) const {
  return (undoLog && undoLog->knownWrites()->contains(range)) ||
         (state && state->knownWrites() && state->knownWrites()->contains(range));
}

/// The threads of the function's own parallel regions have no context that would lead to either.
void WriteLog::announce(Range range) const {
  if (undoLog)
    undoLog->willWrite(range);
  if (state && state->growing())
    state->willWrite(range);
}

void WriteLog::store(Range range, Stored what, bool inVariable) {
  if (!range.size())
    return;
  if (Block *block = freshBlockAt(range.begin)) {
    block->holdsReals |= what == Stored::Reals;
    return add({range, /*lasting=*/false, /*compared=*/false});
  }
  // Threads take turns at a counter in another order in a replay.
  bool repeats = !shared || what == Stored::Reals || what == Stored::RealsOfGlobal;
  bool stays = what == Stored::WordsOfGlobal || what == Stored::RealsOfGlobal ||
               (what != Stored::Bytes && !metUnknownCall) || isInSnapshots(range);
  bool lasting = inVariable || (repeats && stays);
  if (lasting)
    announce(range);
  add({range, lasting, /*compared=*/false});
}

void WriteLog::change(const Change &change) {
  auto [range, place, before] = change;
  bool isPrivate = !shared || (place == Change::InObject && transientStackAt(range.begin));
  bool lasting = isPrivate && !freshBlockAt(range.begin) &&
                 (place == Change::InObject || isInSnapshots(range));
  if (lasting && state) {
    // Snapshots want the values from before the write.
    std::swap_ranges(before, before + range.size(), startOf(range));
    announce(range);
    std::swap_ranges(before, before + range.size(), startOf(range));
  }
  if (place == Change::Beyond && !lasting && !transientStackAt(range.begin))
    doubtful.push_back(range);
  else
    add({range, lasting, /*compared=*/true});
}

void WriteLog::merge(const WriteLog &other) {
  for (const Written &run : other.runs)
    add(run);
  for (auto [start, theirs] : other.lines) {
    Line &line = lines[start];
    line = {line.written | theirs.written, line.lasting | theirs.lasting,
            line.compared | theirs.compared};
  }
}

std::vector<Written> WriteLog::finish() {
  for (auto [begin, block] : fresh) {
    if (!block.holdsReals)
      continue;
    announce({begin, block.end});
    add({{begin, block.end}, /*lasting=*/true, /*compared=*/false});
  }
  std::ranges::sort(runs, {}, [](const Written &run) { return run.range.begin; });
  auto overlap = [](const Written &a, const Written &b) { return a.range.overlaps(b.range); };
  if (!lines.empty() || std::ranges::adjacent_find(runs, overlap) != runs.end()) {
    for (const Written &run : runs)
      mark(run);
    runs = markedRuns();
  }
  for (Range range : doubtful)
    runs.push_back({range, /*lasting=*/false, /*compared=*/true, /*doubtful=*/true});
  return std::move(runs);
}

std::vector<Written> WriteLog::markedRuns() const {
  std::vector<std::pair<intptr_t, Line>> sorted(lines.begin(), lines.end());
  std::ranges::sort(sorted, {}, [](const auto &entry) { return entry.first; });
  std::vector<Written> all;
  for (auto [start, line] : sorted)
    for (uint64_t left = line.written; left;) {
      int first = std::countr_zero(left);
      bool lasting = line.lasting >> first & 1, compared = line.compared >> first & 1;
      uint64_t alike = left & (lasting ? line.lasting : ~line.lasting) &
                       (compared ? line.compared : ~line.compared);
      int end = first + std::countr_one(alike >> first);
      left = end == LineBytes ? 0 : left >> end << end;
      if (!all.empty() && all.back().range.end == start + first && all.back().lasting == lasting &&
          all.back().compared == compared)
        all.back().range.end = start + end;
      else
        all.push_back({{start + first, start + end}, lasting, compared});
    }
  return all;
}

} // namespace ebb::runtime
