# The modules `ebb`, `mpi` and `mpi_f08`. Their .mod files go beside the C headers. Their code is
# bitcode, so that the plugin sees the calls that they make.

find_program(EBB_FLANG flang-new PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
if(NOT EBB_FLANG)
  message(STATUS "There is no flang-new in ${LLVM_TOOLS_BINARY_DIR}, so no Fortran modules are built")
  return()
endif()

set(objects "")
function(add_fortran_module source)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;FLAGS")
  cmake_path(GET source STEM name)
  list(TRANSFORM arg_USES APPEND .o)
  add_custom_command(OUTPUT ${name}.o BYPRODUCTS ${EBB_INCLUDE_DIR}/${name}.mod VERBATIM
    DEPENDS ${source} ${arg_USES}
    COMMAND ${EBB_FLANG} -O1 -fPIC -flto ${arg_FLAGS} -module-dir ${EBB_INCLUDE_DIR}
            -c ${source} -o ${name}.o)
  set(objects ${objects} ${name}.o PARENT_SCOPE)
endfunction()

# flang 19 compiles assumed rank only if asked, and warns of the pointer to a Fortran closure.
add_fortran_module(${PROJECT_SOURCE_DIR}/include/ebb/ebb.f90 FLAGS -mmlir -allow-assumed-rank -w)

# Each request is a member of the archive by itself, so that a link sees only those that the program
# makes, and generates no code for the others. So is whatever needs MPI.
set(extract ${LLVM_TOOLS_BINARY_DIR}/llvm-extract ebb.o)
set(requests gradient gradients directional directionals jacobian hessian_vector rounding_error record
  push_forward check check_ranks count_once sum_shares)
list(TRANSFORM requests PREPEND --func=_QMebbPebb_ OUTPUT_VARIABLE selections)
add_custom_command(OUTPUT ebb_common.o DEPENDS ebb.o VERBATIM
  COMMAND ${extract} --delete ${selections} -o ebb_common.o)
set(objects ebb_common.o)
foreach(request selection IN ZIP_LISTS requests selections)
  add_custom_command(OUTPUT ebb_${request}.o DEPENDS ebb.o VERBATIM
    COMMAND ${extract} ${selection} -o ebb_${request}.o)
  list(APPEND objects ebb_${request}.o)
endforeach()

add_fortran_module(${PROJECT_SOURCE_DIR}/include/ebb/ebb_rules.f90 FLAGS -mmlir -allow-assumed-rank)

find_package(MPI COMPONENTS C)
find_path(EBB_MPIF_DIR mpif.h HINTS ${MPI_C_INCLUDE_DIRS})
if(EBB_MPIF_DIR)
  add_custom_command(OUTPUT mpi.f90 mpi_f08.f90 VERBATIM
    DEPENDS Generate.cmake mpi.table mpi.f90.in mpi_f08.f90.in
    COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/Generate.cmake)
  add_fortran_module(${CMAKE_CURRENT_SOURCE_DIR}/ebb_mpi_constants.f90 FLAGS -I${EBB_MPIF_DIR})
  add_fortran_module(${CMAKE_CURRENT_BINARY_DIR}/mpi.f90 USES ebb_mpi_constants)
  add_fortran_module(${CMAKE_CURRENT_BINARY_DIR}/mpi_f08.f90 USES ebb_mpi_constants)
endif()

set(archive ${EBB_LIB_DIR}/libebb-fortran-modules.a)
add_custom_command(OUTPUT ${archive} DEPENDS ${objects} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-ar rcs ${archive} ${objects})
add_custom_target(ebb-fortran-modules ALL DEPENDS ${archive})
add_dependencies(ebb-toolchain ebb-fortran-modules)
