ebb_add_plugin_module(ebb-fortran
  EntryPoints.cpp
  FortranHandler.cpp
  HostVariables.cpp
  Subscripts.cpp
  Summaries.cpp
  Trampolines.cpp)
target_include_directories(ebb-fortran PRIVATE ${PROJECT_SOURCE_DIR}/include)
ebb_add_stand_ins(ebb-fortran fortranBitcode
  ../stand_ins/assignment.cpp
  ../stand_ins/binding.cpp
  ../stand_ins/objects.cpp
  ../stand_ins/products.cpp
  ../stand_ins/rearrangements.cpp
  ../stand_ins/reductions.cpp
  ../stand_ins/scalars.cpp
  ../stand_ins/support.cpp
  ../stand_ins/temporaries.cpp)
