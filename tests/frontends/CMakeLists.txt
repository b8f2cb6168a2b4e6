ebb_add_unit_test(jit-test SOURCES jit_test.cpp LIBS ebb-jit)
target_compile_definitions(jit-test PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.ll")

foreach(name ir-files opt mlir-example mlir-math)
  ebb_add_command_test(${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenarios
    ${PROJECT_BINARY_DIR} ${LLVM_TOOLS_BINARY_DIR} ${name})
endforeach()
