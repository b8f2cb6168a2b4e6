list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_headers)
add_custom_command(OUTPUT runtimes.bc DEPENDS runtimes.c
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang -O2 -Xclang -disable-llvm-passes -fopenmp -fPIC -g ${mpi_headers}
          -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/runtimes.c -o runtimes.bc)
ebb_add_unit_test(jit-test SOURCES jit_test.cpp runtimes.bc RANKS 2
  LIBS ebb-jit MPI::MPI_C -Wl,--no-as-needed openblas)
target_compile_definitions(jit-test PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.ll"
  RUNTIMES="${CMAKE_CURRENT_BINARY_DIR}/runtimes.bc" OMPI_SKIP_MPICXX)

set(names ir-files opt)
if(TARGET ebb-mlir)
  list(APPEND names mlir-math)
endif()
foreach(name IN LISTS names)
  ebb_add_command_test(${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenarios
    ${PROJECT_BINARY_DIR} ${LLVM_TOOLS_BINARY_DIR} ${name})
endforeach()
