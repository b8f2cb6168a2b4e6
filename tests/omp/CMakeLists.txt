find_library(EBB_LIBOMP omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
ebb_add_unit_test(omp-runtime-test SOURCES runtime_test.cpp LIBS ebb-omp-runtime ${EBB_LIBOMP})
