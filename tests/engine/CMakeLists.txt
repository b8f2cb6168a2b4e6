# The engine's analyses and plans, on small IR. Each file is a test of lit's, and says what it runs.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(EBB_LIT NAMES lit.py llvm-lit lit REQUIRED
  HINTS ${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit ${LLVM_TOOLS_BINARY_DIR})

file(GLOB tests CONFIGURE_DEPENDS *.ll)
foreach(test IN LISTS tests)
  cmake_path(GET test STEM name)
  ebb_add_command_test(${name} COMMAND ${Python3_EXECUTABLE} ${EBB_LIT} -v ${test}
    -Dtools=${LLVM_TOOLS_BINARY_DIR} -Dplugin=${EBB_LIB_DIR}/ebb-plugin.so
    -Doutput=${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
