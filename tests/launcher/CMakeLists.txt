ebb_add_unit_test(command-test SOURCES command_test.cpp LIBS ebb-command)

ebb_add_command_test(no-compiler COMMAND ${EBB_LAUNCHER} MESSAGE "no compiler named")
ebb_add_command_test(unknown-option COMMAND ${EBB_LAUNCHER} -O2 cc MESSAGE "unknown option '-O2'")
ebb_add_command_test(mistyped-option COMMAND ${EBB_LAUNCHER} --shwo cc MESSAGE "unknown option '--shwo'")
ebb_add_command_test(mistyped-command COMMAND ${EBB_LAUNCHER} docter MESSAGE "'docter' is not" "--help")
ebb_add_command_test(needless-argument COMMAND ${EBB_LAUNCHER} doctor mpi MESSAGE "takes no option")
ebb_add_command_test(missing-wrapper COMMAND ${EBB_LAUNCHER} nowhere/mpicc a.c
  MESSAGE "cannot run 'nowhere/mpicc'")

function(add_scenario name)
  ebb_add_command_test(${name} ${ARGN}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenarios ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER} ${name})
endfunction()

add_scenario(preprocessor)
add_scenario(launcher-alone MESSAGE "cannot find .*ebb-plugin.so")
add_scenario(options)
add_scenario(levels)
add_scenario(openmp)
add_scenario(serial-libraries)
add_scenario(moved)
add_scenario(linked-by-hand MESSAGE "has not differentiated" "Put `ebb` in front of the compiler")
add_scenario(compiled-without-ebb MESSAGE "'model'")
add_scenario(gcc-objects)
add_scenario(gcc-options)
add_scenario(missing-functions)
if(EBB_FLANG)
  add_scenario(gfortran-options)
  add_scenario(missing-procedures)
endif()
add_scenario(ccache)
add_scenario(doctor)
add_scenario(doctor-without-mpi)
add_scenario(doctor-broken MESSAGE "C\\+\\+: BROKEN" "passes do not load" "not ready")

# Debian 12's default clang is too old to tell its version. A later one may be installed too.
foreach(version 14 22)
  find_program(EBB_CLANG_${version} clang-${version})
  if(EBB_CLANG_${version} AND NOT version EQUAL LLVM_VERSION_MAJOR)
    ebb_add_command_test(loaded-into-llvm-${version}
      COMMAND ${EBB_CLANG_${version}} -O2 -fpass-plugin=$<TARGET_FILE:ebb-plugin>
              -c ${CMAKE_CURRENT_SOURCE_DIR}/model.c -o model-${version}.o
      MESSAGE "built for LLVM ${LLVM_VERSION_MAJOR}" "Use clang-${LLVM_VERSION_MAJOR}")
  endif()
endforeach()
