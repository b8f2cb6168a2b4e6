# The functions that register tests. tests/README.md describes them.

find_package(GTest REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

set(EBB_HARNESS_DIR ${CMAKE_CURRENT_LIST_DIR})
set(EBB_LAUNCHER ${EBB_BIN_DIR}/ebb)

# Tests may run as root, and on fewer cores than they have ranks and threads. On a loaded machine
# libomp's work stealing can abort a plain call (see omp/runtime/worksharing.cpp), so it is off.
set(EBB_MPIRUN ${MPIEXEC_EXECUTABLE} --oversubscribe --bind-to none -n)
set(EBB_TEST_ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
  OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1
  KMP_FORCE_MONOTONIC_DYNAMIC_SCHEDULE=1)

# Registers <folder>/<name>. With MESSAGE, the command must fail with that `ebb:` message, and with
# FAILS_WITH with that output of anything else. With PRINTS, it must succeed with that output. All
# are extended regular expressions.
function(ebb_add_command_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RANKS;SETS_UP;NEEDS;PRINTS"
    "COMMAND;MESSAGE;FAILS_WITH;ENVIRONMENT")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  if(arg_RANKS)
    list(PREPEND arg_COMMAND ${EBB_MPIRUN} ${arg_RANKS})
    # Two mpiruns that share a session folder may remove it under each other.
    list(APPEND arg_ENVIRONMENT OMPI_MCA_orte_tmpdir_base=${CMAKE_CURRENT_BINARY_DIR}/mpirun/${name})
  endif()
  if(arg_MESSAGE)
    list(PREPEND arg_COMMAND ${EBB_HARNESS_DIR}/expect-failure ebb: ${arg_MESSAGE} --)
  elseif(arg_FAILS_WITH)
    list(PREPEND arg_COMMAND ${EBB_HARNESS_DIR}/expect-failure ${arg_FAILS_WITH} --)
  elseif(arg_PRINTS)
    list(PREPEND arg_COMMAND ${EBB_HARNESS_DIR}/expect-output "${arg_PRINTS}")
  endif()
  add_test(NAME ${folder}/${name} COMMAND ${arg_COMMAND})
  list(PREPEND arg_ENVIRONMENT ${EBB_TEST_ENVIRONMENT})
  set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${arg_ENVIRONMENT}"
    FIXTURES_SETUP "${arg_SETS_UP}" FIXTURES_REQUIRED "${arg_NEEDS}")
endfunction()

function(ebb_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RANKS" "SOURCES;LIBS")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0 -UNDEBUG)
  target_link_libraries(${name} PRIVATE ${arg_LIBS} GTest::gmock GTest::gtest_main)
  ebb_add_command_test(${name} COMMAND $<TARGET_FILE:${name}> RANKS ${arg_RANKS})
endfunction()

# Enters a program's sources in compile_commands.json, for editors and clang-tidy, by way of a target
# that is never built.
function(ebb_describe_sources sources flags)
  list(FILTER sources INCLUDE REGEX "\\.(c|cpp)$")
  get_property(described GLOBAL PROPERTY EBB_DESCRIBED_SOURCES)
  list(REMOVE_ITEM sources "" ${described})
  if(NOT sources)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY EBB_DESCRIBED_SOURCES ${sources})
  list(LENGTH described number)
  set(target ebb-described-${number})
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_compile_options(${target} PRIVATE ${flags})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${EBB_HARNESS_DIR})
  target_link_libraries(${target} PRIVATE MPI::MPI_C)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR OFF CXX_EXTENSIONS ON)
endfunction()

function(ebb_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "MPI;OPENMP" "PRINTS" "SOURCES;FLAGS;LIBS;ENVIRONMENT;MESSAGE")
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(world serial)
  if(arg_MPI)
    set(world mpi)
  endif()
  if(arg_OPENMP)
    list(PREPEND arg_FLAGS -fopenmp)
  endif()
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  ebb_describe_sources("${arg_SOURCES}" "${arg_FLAGS}")
  ebb_add_command_test(${name}.build SETS_UP ${program}
    COMMAND ${EBB_HARNESS_DIR}/build ${EBB_LAUNCHER} ${world} ${program} ${arg_SOURCES}
            --flags -O2 -I${EBB_HARNESS_DIR} ${arg_FLAGS}
            --libs $<TARGET_FILE:ebb-harness-${world}> ${arg_LIBS}
    MESSAGE ${arg_MESSAGE} PRINTS "${arg_PRINTS}" ENVIRONMENT ${arg_ENVIRONMENT})
endfunction()

function(ebb_add_run name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROGRAM;PRINTS" "RANKS;THREADS;ARGS;ENVIRONMENT;MESSAGE")
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${arg_PROGRAM})
  # Zero stands for a program without MPI or without OpenMP.
  foreach(counts arg_RANKS arg_THREADS)
    if(NOT ${counts})
      set(${counts} 0)
    endif()
  endforeach()
  foreach(ranks IN LISTS arg_RANKS)
    foreach(threads IN LISTS arg_THREADS)
      set(test ${name})
      set(environment ${arg_ENVIRONMENT})
      if(ranks)
        string(APPEND test .ranks${ranks})
      endif()
      if(threads)
        string(APPEND test .threads${threads})
        list(APPEND environment OMP_NUM_THREADS=${threads})
      endif()
      ebb_add_command_test(${test} NEEDS ${program} COMMAND ${program} ${arg_ARGS} RANKS ${ranks}
        MESSAGE ${arg_MESSAGE} PRINTS "${arg_PRINTS}" ENVIRONMENT ${environment})
    endforeach()
  endforeach()
endfunction()

function(ebb_add_program_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BUILD_PRINTS;PRINTS"
    "SOURCES;FLAGS;LIBS;RANKS;THREADS;ARGS;ENVIRONMENT")
  set(features "")
  if(arg_RANKS)
    list(APPEND features MPI)
  endif()
  if(arg_THREADS)
    list(APPEND features OPENMP)
  endif()
  ebb_add_program(${name} ${features} SOURCES ${arg_SOURCES} FLAGS ${arg_FLAGS} LIBS ${arg_LIBS}
    PRINTS "${arg_BUILD_PRINTS}" ENVIRONMENT ${arg_ENVIRONMENT})
  ebb_add_run(${name} PROGRAM ${name} RANKS ${arg_RANKS} THREADS ${arg_THREADS} ARGS ${arg_ARGS}
    PRINTS "${arg_PRINTS}" ENVIRONMENT ${arg_ENVIRONMENT})
endfunction()
