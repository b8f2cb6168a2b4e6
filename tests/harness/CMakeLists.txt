# Built by the plain compiler, once, so that no test's link pays for it.
add_library(ebb-objectives OBJECT objectives.cpp)
target_include_directories(ebb-objectives PRIVATE ${PROJECT_SOURCE_DIR}/include)
# C++20 would define std::string's functions here, and draw this main() into tests with their own.
set_target_properties(ebb-objectives PROPERTIES CXX_STANDARD 17)

add_library(ebb-harness-serial STATIC world_serial.cpp $<TARGET_OBJECTS:ebb-objectives>)
add_library(ebb-harness-mpi STATIC world_mpi.cpp $<TARGET_OBJECTS:ebb-objectives>)
target_link_libraries(ebb-harness-mpi PRIVATE MPI::MPI_C)
target_compile_definitions(ebb-harness-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
add_dependencies(ebb-toolchain ebb-harness-serial ebb-harness-mpi)

add_executable(faults faults.c)
target_include_directories(faults PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(faults PRIVATE ebb-harness-serial)
ebb_add_command_test(no-fault COMMAND $<TARGET_FILE:faults> ENVIRONMENT FAULT=none)
foreach(fault value memory one-mode both-modes overwrites second-run flat
    recording reverse-lane forward-lane curvature asymmetry)
  ebb_add_command_test(${fault} COMMAND $<TARGET_FILE:faults> ENVIRONMENT FAULT=${fault}
    FAILS_WITH "WRONG +square")
endforeach()
