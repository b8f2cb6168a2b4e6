ebb_add_runtime_library(ebb-fortran-runtime
  input.cpp
  trampoline.cpp
  variables.cpp)
