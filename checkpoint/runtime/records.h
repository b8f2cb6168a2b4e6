// The replay logs' records of consecutive steps. Most steps repeat one of the last few records, and
// then take next to no memory.
#ifndef EBB_CHECKPOINT_RUNTIME_RECORDS_H
#define EBB_CHECKPOINT_RUNTIME_RECORDS_H

#include "checkpoint/runtime/schedule.h"

#include <string>
#include <string_view>
#include <vector>

namespace ebb::runtime {

class Records {
public:
  /// Adds the step after the last one. This ends the life of all views.
  void add(Step step, std::string_view record);
  std::string_view at(Step step) const;
  void forgetBefore(Step step);
  size_t bytes() const { return text.size() + runs.size() * sizeof(Run); }

private:
  /// The steps from `first` up to the next run have this record.
  struct Run {
    Step first;
    size_t offset, length;
  };
  std::string_view recordOf(const Run &run) const { return {text.data() + run.offset, run.length}; }

  std::string text;
  std::vector<Run> runs;
};

} // namespace ebb::runtime

#endif
