// A replay changes no setting, and sees each as the first run did.

#include "omp/runtime/libomp.h"
#include "omp/runtime/team.h"
#include "runtime/replay/replay.h"

namespace ebb::runtime::omp {

TaskSettings TaskSettings::current() {
  TaskSettings now{omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(), 0, 0};
  omp_get_schedule(&now.schedule, &now.chunk);
  return now;
}

void TaskSettings::install() const {
  omp_set_num_threads(threads);
  omp_set_dynamic(dynamic);
  omp_set_max_active_levels(activeLevels);
  omp_set_schedule(schedule, chunk);
}

template <class... Values> static void change(void (*setter)(Values...), Values... values) {
  if (replaying())
    return;
  Worker &worker = Member::current().worker;
  worker.settingsWillChange();
  setter(values...);
  worker.settingsChanged();
}

extern "C" {

// The names that end in an underscore are Fortran's.
#define EBB_SETTING(getter, setter)                                                                \
  int __ebb_##getter() { return loggedValue(getter()); }                                           \
  void __ebb_##setter(int value) { change(setter, value); }                                        \
  void __ebb_##setter##_(const int *value) { change(setter, *value); }

EBB_SETTING(omp_get_max_threads, omp_set_num_threads)
EBB_SETTING(omp_get_dynamic, omp_set_dynamic)
EBB_SETTING(omp_get_nested, omp_set_nested)
EBB_SETTING(omp_get_max_active_levels, omp_set_max_active_levels)

void __ebb_omp_get_schedule(int *kind, int *chunk) {
  for (int *answer : {kind, chunk})
    willWrite(answer, sizeof *answer);
  omp_get_schedule(kind, chunk);
  for (int *answer : {kind, chunk})
    logOrReplay(answer, sizeof *answer);
}

void __ebb_omp_set_schedule(int kind, int chunk) { change(omp_set_schedule, kind, chunk); }
void __ebb_omp_set_schedule_(const int *kind, const int *chunk) {
  change(omp_set_schedule, *kind, *chunk);
}
}

} // namespace ebb::runtime::omp
