add_library(ebb-command STATIC Command.cpp Gnu.cpp GnuOptions.cpp Invocation.cpp)
target_include_directories(ebb-command PUBLIC ${PROJECT_SOURCE_DIR})

find_library(EBB_JEMALLOC libjemalloc.so.2 DOC "An allocator with which links take less time")

add_executable(ebb-launcher Doctor.cpp Handlers.cpp Main.cpp Mpich.cpp Process.cpp SharedLibraries.cpp
  Toolchain.cpp)
target_link_libraries(ebb-launcher PRIVATE ebb-command)
target_compile_definitions(ebb-launcher PRIVATE
  EBB_DEFAULT_MPI_IS_MPICH=$<BOOL:${EBB_DEFAULT_MPI_IS_MPICH}>
  EBB_JEMALLOC="${EBB_JEMALLOC}"
  EBB_VERSION="${PROJECT_VERSION}"
  EBB_LLVM_VERSION="${LLVM_PACKAGE_VERSION}"
  EBB_LLVM_MAJOR="${LLVM_VERSION_MAJOR}"
  EBB_LLVM_BIN_DIR="${LLVM_TOOLS_BINARY_DIR}")
set_target_properties(ebb-launcher PROPERTIES
  OUTPUT_NAME ebb RUNTIME_OUTPUT_DIRECTORY ${EBB_BIN_DIR})
add_dependencies(ebb-toolchain ebb-launcher)

# The launcher is small and waits for the compiler, so it gains nothing from being optimised.
target_compile_options(ebb-command PRIVATE -O0)
target_compile_options(ebb-launcher PRIVATE -O0)

if(EBB_FLANG)
  add_library(ebb-zero-locals MODULE ZeroLocals.cpp)
  target_link_libraries(ebb-zero-locals PRIVATE ebb-plugin-options)
  target_precompile_headers(ebb-zero-locals REUSE_FROM ebb-precompiled)
  set_target_properties(ebb-zero-locals PROPERTIES
    PREFIX "" DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${EBB_LIB_DIR})
  add_dependencies(ebb-toolchain ebb-zero-locals)

  # gfortran finds this header by itself, and flang does not.
  file(CREATE_LINK ${LLVM_TOOLS_BINARY_DIR}/../include/flang/omp_lib.h ${EBB_INCLUDE_DIR}/omp_lib.h
    SYMBOLIC)
  install(FILES ${EBB_INCLUDE_DIR}/omp_lib.h DESTINATION lib/ebb/include)
endif()

# One-word compilers. The launcher reads the compiler from the name that it is called by.
file(MAKE_DIRECTORY ${EBB_BIN_DIR})
foreach(compiler cc gcc clang c++ g++ clang++ fc f77 f95 gfortran flang
                 mpicc mpicxx mpic++ mpifort mpif77 mpif90)
  file(CREATE_LINK ebb ${EBB_BIN_DIR}/ebb-${compiler} SYMBOLIC)
  install(FILES ${EBB_BIN_DIR}/ebb-${compiler} DESTINATION bin)
endforeach()

# With CC="ebb mpicc", CMake looks for these beside the launcher, and then on the PATH, where those
# of an older LLVM would fail on our objects.
foreach(tool llvm-ar llvm-ranlib)
  file(CREATE_LINK ${LLVM_TOOLS_BINARY_DIR}/${tool} ${EBB_BIN_DIR}/${tool} SYMBOLIC)
  # In a prefix that is shared with the system, or that has them, the names are not ours to take.
  install(CODE "
    if(NOT CMAKE_INSTALL_PREFIX MATCHES [[/usr(/local)?/?$]]
       AND NOT EXISTS \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/${tool}\")
      file(INSTALL [[${EBB_BIN_DIR}/${tool}]] DESTINATION \"\${CMAKE_INSTALL_PREFIX}/bin\")
    endif()")
endforeach()
