ebb_add_runtime_library(ebb-fortran-runtime
  descriptor.cpp
  input.cpp
  trampoline.cpp
  variables.cpp)
