ebb_add_unit_test(command-test SOURCES command_test.cpp LIBS ebb-command)

ebb_add_command_test(no-compiler COMMAND ${EBB_LAUNCHER} MESSAGE "no compiler named")
ebb_add_command_test(unknown-option COMMAND ${EBB_LAUNCHER} -O2 cc MESSAGE "unknown option '-O2'")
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
