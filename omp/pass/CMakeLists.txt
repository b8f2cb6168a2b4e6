ebb_add_plugin_module(ebb-omp
  Atomics.cpp
  OpenMP.cpp
  Pieces.cpp
  Reductions.cpp
  Regions.cpp
  Spins.cpp
  Threads.cpp)
ebb_add_stand_ins(ebb-omp threadsBitcode ../stand_ins/threads.cpp)
