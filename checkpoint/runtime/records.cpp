#include "checkpoint/runtime/records.h"

#include <algorithm>

namespace ebb::runtime {

void Records::add(Step step, std::string_view record) {
  constexpr size_t Recent = 8;
  for (size_t age = 1; age <= std::min(Recent, runs.size()); ++age) {
    Run earlier = runs[runs.size() - age];
    if (recordOf(earlier) != record)
      continue;
    if (age > 1)
      runs.push_back({step, earlier.offset, earlier.length});
    return;
  }
  runs.push_back({step, text.size(), record.size()});
  text += record;
}

std::string_view Records::at(Step step) const {
  return recordOf(std::ranges::upper_bound(runs, step, {}, &Run::first)[-1]);
}

void Records::forgetBefore(Step step) {
  Records kept;
  for (auto run = std::ranges::upper_bound(runs, step, {}, &Run::first) - 1; run != runs.end();
       ++run)
    kept.add(run->first, recordOf(*run));
  *this = std::move(kept);
}

} // namespace ebb::runtime
