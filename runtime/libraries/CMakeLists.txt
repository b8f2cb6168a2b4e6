ebb_add_runtime_library(ebb-libraries-runtime
  effects.cpp
  exceptions.cpp
  stdio.cpp
  streams.cpp
  threads.cpp)
target_link_libraries(ebb-libraries-runtime PUBLIC ebb)
