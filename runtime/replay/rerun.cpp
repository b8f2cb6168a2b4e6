#include "checkpoint/runtime/rerun.h"

#include "checkpoint/runtime/state.h"
#include "checkpoint/runtime/steps.h"
#include "runtime/sweep.h"

namespace ebb::runtime {

static void runWith(Journal &journal, const std::function<void()> &objective) {
  Context own = context();
  own.journal = &journal;
  ContextScope scope(own);
  journalFloatModes();
  objective();
}

void Rerun::runFirst(const std::function<void()> &objective, std::span<const Range> results) {
  State::begin();
  Journal journal;
  runWith(journal, objective);
  record = journal.flatten();
  // A result may be all rounding error, and nothing here tells its scale.
  if (constexpr size_t Bytes = 64 << 10; !hasUnorderedSums())
    sample.emplace(results, Bytes);
}

void Rerun::runAgain(const std::function<void()> &objective) {
  State &state = *State::find();
  FloatEnvironmentScope environment;
  state.rewind();
  Journal journal(record);
  runWith(journal, objective);
  journal.checkFinished();
  if (sample)
    sample->check();
  state.putBack();
}

} // namespace ebb::runtime
