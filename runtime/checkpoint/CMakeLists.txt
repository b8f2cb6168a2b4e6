# The schedules stand alone, and know neither the rest of the runtime nor MPI.
ebb_add_runtime_library(ebb-schedules
  budget.cpp
  planner.cpp
  schedule.cpp)

target_link_libraries(ebb PUBLIC ebb-schedules)
target_sources(ebb PRIVATE
  announcements.cpp
  buffer.cpp
  byte_set.cpp
  checkpointer.cpp
  checksum.cpp
  cycle.cpp
  fixed_point.cpp
  float_environment.cpp
  foreign_frees.cpp
  handles.cpp
  iterates.cpp
  iterations.cpp
  kept_reads.cpp
  lien.cpp
  loop.cpp
  markers.cpp
  objects.cpp
  peers.cpp
  progress.cpp
  records.cpp
  rehearsal.cpp
  rerun.cpp
  scratch_file.cpp
  snapshots.cpp
  stacks.cpp
  state.cpp
  step_journal.cpp
  steps.cpp
  tables.cpp
  undo_log.cpp)
