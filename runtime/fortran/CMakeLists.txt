ebb_add_runtime_library(ebb-fortran-runtime
  descriptor.cpp
  input.cpp
  repeated.cpp
  trampoline.cpp
  variables.cpp)
