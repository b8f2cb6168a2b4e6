ebb_add_runtime_library(ebb-fortran-runtime
  descriptor.cpp
  input.cpp
  repeated.cpp
  trampoline.cpp
  transfers.cpp
  units.cpp
  variables.cpp)
