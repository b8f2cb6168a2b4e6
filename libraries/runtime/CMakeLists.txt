ebb_add_runtime_library(ebb-libraries-runtime
  effects.cpp
  equation.cpp
  exceptions.cpp
  handlers.cpp
  inactive.cpp
  inactive_watch.cpp
  inactive_writes.cpp
  linear_solve.cpp
  reads.cpp
  stdio.cpp
  streams.cpp
  user_rules.cpp)
target_link_libraries(ebb-libraries-runtime PUBLIC ebb ebb-files-runtime)

add_subdirectory(blas)
add_subdirectory(files)
