ebb_add_plugin_module(ebb-libraries
  Assembly.cpp
  Datasets.cpp
  Effects.cpp
  Heap.cpp
  Inactive.cpp
  Kokkos.cpp
  LinkedHandlers.cpp
  Listening.cpp
  MemoryResources.cpp
  Paths.cpp
  Reporting.cpp
  Sanitizers.cpp
  StandIns.cpp
  StandardFunctions.cpp
  StandardLibrary.cpp
  StrictFloat.cpp
  Summaries.cpp
  Transfers.cpp
  UserRules.cpp
  X86Intrinsics.cpp)
target_include_directories(ebb-libraries PRIVATE ${PROJECT_SOURCE_DIR}/include)
ebb_add_stand_ins(ebb-libraries standardBitcode
  ../stand_ins/complex.cpp
  ../stand_ins/containers.cpp
  ../stand_ins/exceptions.cpp
  ../stand_ins/libc.c
  ../stand_ins/linear_solve.cpp
  ../stand_ins/mlir.c
  ../stand_ins/paths.cpp
  ../stand_ins/streams.cpp
  ../stand_ins/string.cpp)
ebb_add_stand_ins(ebb-libraries kokkosBitcode ../stand_ins/kokkos.cpp)
ebb_add_stand_ins(ebb-libraries memoryResourcesBitcode ../stand_ins/memory_resources.cpp)

add_subdirectory(blas)
