# The schedules stand alone, and know neither the rest of the runtime nor MPI.
ebb_add_runtime_library(ebb-schedules
  budget.cpp
  planner.cpp
  schedule.cpp)

target_link_libraries(ebb PUBLIC ebb-schedules)
target_sources(ebb PRIVATE
  announcements.cpp
  buffer.cpp
  checkpointer.cpp
  cycle.cpp
  fixed_point.cpp
  foreign_frees.cpp
  iterates.cpp
  iterations.cpp
  loop.cpp
  markers.cpp
  objects.cpp
  progress.cpp
  records.cpp
  scratch_file.cpp
  snapshots.cpp
  steps.cpp)
