ebb_add_unit_test(runtime-test SOURCES environment_test.cpp runtime_test.cpp
  LIBS ebb ebb-libraries-runtime)

# The same tests and those of checkpoints, on a runtime that is compiled with the sanitizers.
set(runtime ${PROJECT_SOURCE_DIR}/runtime)
file(GLOB sources CONFIGURE_DEPENDS
  ${runtime}/*/*.cpp ${PROJECT_SOURCE_DIR}/checkpoint/runtime/*.cpp *_test.cpp ../checkpoint/*_test.cpp)
ebb_add_unit_test(sanitized-test SOURCES ${sources} ${PROJECT_SOURCE_DIR}/libraries/runtime/exceptions.cpp)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
# The runtime knows frames by their addresses, so they must stay on the stack.
target_compile_options(sanitized-test PRIVATE ${sanitizers} -fsanitize-address-use-after-return=never)
target_link_options(sanitized-test PRIVATE ${sanitizers})
target_include_directories(sanitized-test PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(sanitized-test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# A run takes notice of a build's setting only if it differs from what the program was built with.
ebb_add_program(settings SOURCES settings.c ENVIRONMENT EBB_ANALYSES=0 EBB_PROGRESS=ON)
ebb_add_run(settings-of-both PROGRAM settings ENVIRONMENT EBB_ANALYSES=OFF EBB_PROGRESS=ON)
set_tests_properties(runtime/settings-of-both PROPERTIES FAIL_REGULAR_EXPRESSION "ebb:")

ebb_add_program_test(small-requests OPENMP SOURCES small_requests.cpp FLAGS -std=c++20
  LIBS -Wl,--wrap=sigaction)
