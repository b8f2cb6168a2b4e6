ebb_add_plugin_module(ebb-omp
  Atomics.cpp
  OpenMP.cpp
  Pieces.cpp
  Reductions.cpp
  Regions.cpp
  Spins.cpp)
