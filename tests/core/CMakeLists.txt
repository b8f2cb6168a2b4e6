ebb_add_unit_test(min-cut-test SOURCES min_cut_test.cpp ${PROJECT_SOURCE_DIR}/core/plan/MinCut.cpp)

add_executable(generate random/generate.cpp)
target_compile_options(generate PRIVATE -O0)
set(run ${CMAKE_CURRENT_SOURCE_DIR}/random/run)
ebb_add_command_test(random COMMAND ${run} ${PROJECT_BINARY_DIR} 1 20)
ebb_add_command_test(random-native COMMAND ${run} ${PROJECT_BINARY_DIR} 21 20 -O3 -march=native)
ebb_add_command_test(random-modes
  COMMAND ${run} --every-mode ${PROJECT_BINARY_DIR} 41 4 -O3 -march=native)

ebb_add_program_test(loops SOURCES loops.c FLAGS -O3 -march=native -DMORE_MODES=EVERY_MODE)
ebb_add_program_test(math SOURCES math.c FLAGS -DMORE_MODES=OBJECTIVE_HESSIAN LIBS -lm)
ebb_add_program_test(intrinsics SOURCES intrinsics.c)

# A loop's plan lists first what it tapes. The stencil and the pairs of particles tape nothing.
ebb_add_program_test(plans SOURCES plans.c FLAGS -fno-math-errno LIBS -lm
  ENVIRONMENT EBB_PRINT_PLANS=on)
set(copy " +read from copy [^\n]*\n")
set_tests_properties(core/plans.build PROPERTIES PASS_REGULAR_EXPRESSION
  "chain of 3\n${copy}${copy}${copy}.*\n    counted loop [^\n]*in order[^\n]*\n${copy}")

ebb_add_program_test(requests SOURCES requests.cpp)
function(expect_refusal mistake)
  ebb_add_run(${mistake} PROGRAM requests ARGS ${mistake} MESSAGE ${ARGN})
endfunction()

expect_refusal(null-function "ebb_gradient: the function is a null pointer")
expect_refusal(null-list "the list of variables is a null pointer, but its count is 2")
expect_refusal(null-values "the values of variable 1 are a null pointer")
expect_refusal(null-derivatives "the derivatives of variable 1 are a null pointer")
expect_refusal(null-slope "ebb_directional: slope is a null pointer")
expect_refusal(negative-count "variable 1 has -2 elements")
expect_refusal(no-variable "variable 1 was not made by ebb_wrt")
expect_refusal(overlap "variables 0 and 1 overlap")
expect_refusal(constant-input "variables 0 and 1 overlap")
expect_refusal(derivatives-on-values "derivatives of variable 1 overlap the values of variable 0")
expect_refusal(other-size "4 values but room for 1 derivatives")
expect_refusal(nested "ebb_gradient was called inside another request")

ebb_add_program(unknown-function SOURCES refused.c FLAGS -g
  MESSAGE "in 'opaque' at .*refused.c:11" "'vendor_kernel', which has neither source nor a rule"
          "EBB_INACTIVE")
ebb_add_program(assembly SOURCES refused.c FLAGS -g -DASSEMBLY
  MESSAGE "in 'opaque' at .*refused.c:8" "cannot differentiate inline assembly")
ebb_add_program(mistyped-switch SOURCES plans.c LIBS -lm ENVIRONMENT EBB_ANALYSES=of
  MESSAGE "EBB_ANALYSES is 'of'. Set it to 'on' or 'off'")
