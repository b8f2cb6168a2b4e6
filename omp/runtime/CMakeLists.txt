# A program without OpenMP may pull in atomics, events, mutexes, order, signals, threads, token_ring
# and wait, so those use no libomp.
ebb_add_runtime_library(ebb-omp-runtime
  allocators.cpp
  atomics.cpp
  checkpoint_driver.cpp
  dependences.cpp
  events.cpp
  locks.cpp
  memory.cpp
  mutexes.cpp
  order.cpp
  regions.cpp
  scheduler.cpp
  signals.cpp
  task_reduction.cpp
  task_settings.cpp
  tasks.cpp
  team.cpp
  threads.cpp
  token_ring.cpp
  wait.cpp
  worksharing.cpp)
target_link_libraries(ebb-omp-runtime PUBLIC ebb)
