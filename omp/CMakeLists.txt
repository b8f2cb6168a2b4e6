ebb_add_plugin_module(ebb-omp
  Atomics.cpp
  OpenMP.cpp
  Regions.cpp
  Spins.cpp)
