# A serial program may pull in atomics, events, mutexes, order, relay and wait: no libomp there.
ebb_add_runtime_library(ebb-omp-runtime
  atomics.cpp
  crew.cpp
  dependences.cpp
  descriptor.cpp
  events.cpp
  locks.cpp
  memory.cpp
  mutexes.cpp
  order.cpp
  regions.cpp
  relay.cpp
  scheduler.cpp
  task_reduction.cpp
  task_settings.cpp
  tasks.cpp
  team.cpp
  wait.cpp
  worksharing.cpp)
target_link_libraries(ebb-omp-runtime PUBLIC ebb)
