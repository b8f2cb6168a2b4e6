#include "runtime/checkpoint/rerun.h"

#include "runtime/checkpoint/state.h"
#include "runtime/checkpoint/step_journal.h"
#include "runtime/sweep.h"

namespace ebb::runtime {

static void runWith(Journal &journal, const std::function<void()> &objective) {
  Context own = context();
  own.journal = &journal;
  ContextScope scope(own);
  objective();
}

void Rerun::runFirst(const std::function<void()> &objective) {
  State::begin();
  Journal journal;
  runWith(journal, objective);
  record = journal.flatten();
}

void Rerun::runAgain(const std::function<void()> &objective) {
  State &state = *State::find();
  state.rewind();
  Journal journal(record);
  runWith(journal, objective);
  journal.checkFinished();
  state.putBack();
}

} // namespace ebb::runtime
