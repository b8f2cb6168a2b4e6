ebb_add_unit_test(min-cut-test SOURCES min_cut_test.cpp ${PROJECT_SOURCE_DIR}/core/plan/MinCut.cpp)

add_executable(generate random/generate.cpp)
target_compile_options(generate PRIVATE -O0)
set(run ${CMAKE_CURRENT_SOURCE_DIR}/random/run)
ebb_add_command_test(random COMMAND ${run} ${PROJECT_BINARY_DIR} 1 20)
ebb_add_command_test(random-native COMMAND ${run} ${PROJECT_BINARY_DIR} 700000 20 -O3 -march=native)
ebb_add_command_test(random-modes
  COMMAND ${run} --every-mode ${PROJECT_BINARY_DIR} 41 4 -O3 -march=native)

ebb_add_program_test(loops SOURCES loops.c FLAGS -O3 -march=native -DMORE_MODES=EVERY_MODE)
ebb_add_program_test(upwind OPENMP SOURCES upwind.c FLAGS -O3 -march=native -DMORE_MODES=EVERY_MODE
  THREADS 2)
# A race would seldom show, so this looks for what rules it out.
set(program ${CMAKE_CURRENT_BINARY_DIR}/upwind)
ebb_add_command_test(upwind.code NEEDS ${program} COMMAND ${CMAKE_OBJDUMP} -d ${program}
  PRINTS "call[^\n]*<__ebb_buffer_updates>")
ebb_add_program_test(math SOURCES math.c LIBS -lm)
ebb_add_program_test(range SOURCES range.c FLAGS -DMORE_MODES=EVERY_MODE LIBS -lm)
ebb_add_program_test(long-sums SOURCES long_sums.c RANKS 2 LIBS -lm)
ebb_add_run(long-sums-extreme PROGRAM long-sums ARGS extreme_sum RANKS 2
  MESSAGE "a reduction adds or multiplies a long double that is not between")
ebb_add_program_test(rows SOURCES rows.c THREADS 3)
ebb_add_program_test(masks SOURCES masks.c FLAGS -O3 -mavx2 -mfma -DMORE_MODES=EVERY_MODE LIBS -lm)
set(program ${CMAKE_CURRENT_BINARY_DIR}/masks)
ebb_add_command_test(masks.code NEEDS ${program} COMMAND ${CMAKE_OBJDUMP} -d ${program}
  PRINTS "vmovmskp")
ebb_add_program_test(copied-floats SOURCES copied_floats.c)
ebb_add_program_test(intrinsics SOURCES intrinsics.c)

# Reverse sweeps account for two vector loops of the plain sum. The others are tangents.
string(REPEAT "ordered_reductions.c:16:3: vectorized.*" 4 remarks)
ebb_add_program_test(ordered-reductions SOURCES ordered_reductions.c LIBS -lm
  FLAGS -g -Wl,-mllvm,-pass-remarks=loop-vectorize BUILD_PRINTS "${remarks}")
ebb_add_program_test(ordered-reductions-fused SOURCES ordered_reductions.c LIBS -lm
  FLAGS -march=native -ffp-contract=on)

# The plain loop and both sweeps.
string(REPEAT "columns.c:19:5: vectorized.*" 3 remarks)
ebb_add_program_test(columns SOURCES columns.c BUILD_PRINTS "${remarks}"
  FLAGS -g -Wl,-mllvm,-pass-remarks=loop-vectorize,-mllvm,-vectorize-memory-check-threshold=0)
set(program ${CMAKE_CURRENT_BINARY_DIR}/columns)
ebb_add_command_test(columns.code NEEDS ${program} COMMAND ${CMAKE_OBJDUMP} -d ${program} PRINTS prefetcht2)

# Only vector loops prefetch, and this one is vectorised only if each lane may have its own checks.
set(in_code_18 prefetcht2)
foreach(streams 4 18)
  ebb_add_program_test(streams-${streams} SOURCES streams.c FLAGS -DSTREAMS=${streams})
  set(program ${CMAKE_CURRENT_BINARY_DIR}/streams-${streams})
  ebb_add_command_test(streams-${streams}.code NEEDS ${program} COMMAND ${CMAKE_OBJDUMP} -d ${program}
    PRINTS "${in_code_${streams}}")
endforeach()
set_tests_properties(core/streams-4.code PROPERTIES FAIL_REGULAR_EXPRESSION prefetcht2)
# A loop's plan lists first what it tapes. The stencil and the pairs of particles tape nothing.
set(copy " +read from copy [^\n]*\n")
ebb_add_program_test(plans SOURCES plans.c FLAGS -fno-math-errno LIBS -lm
  ENVIRONMENT EBB_PRINT_PLANS=on
  BUILD_PRINTS "chain of 3\n${copy}${copy}${copy}.*\n    counted loop [^\n]*in order[^\n]*\n${copy}")

ebb_add_program_test(requests SOURCES requests.cpp)
set(mistaken requests)
function(expect_refusal mistake)
  ebb_add_run(${mistake} PROGRAM ${mistaken} ARGS ${mistake} MESSAGE ${ARGN})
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

ebb_add_program_test(modes SOURCES modes.cpp)
set(mistaken modes)
expect_refusal(no-lanes "ebb_gradients: the number of lanes is 0")
expect_refusal(negative-lanes "ebb_directionals: the number of lanes is -3")
expect_refusal(short-lanes "6 values but room for 3 derivatives")
expect_refusal(null-weights "ebb_gradients: weights is a null pointer")
expect_refusal(other-product "product 0 does not match any input")
expect_refusal(missing-product "product 1 does not match any input")
expect_refusal(null-recording "ebb_pull_back: the recording is a null pointer")
expect_refusal(released-recording "this recording has been released")
expect_refusal(nested-pull-back "ebb_pull_back was called inside another request")
expect_refusal(no-rows "ebb_jacobian: the list has no output")

ebb_add_program_test(rounding SOURCES rounding.c FLAGS -g LIBS -lm)
ebb_add_program_test(rounding-fused SOURCES rounding.c FLAGS -g -march=native LIBS -lm)

set(found "ebb: a derivative first becomes NaN or infinite in 'objective' at [^\n]*reports.c:18\n")
ebb_add_program_test(find-nan SOURCES reports.c FLAGS -g LIBS -lm ENVIRONMENT EBB_FIND_NAN=on
  PRINTS "^${found}${found}$")

set(at "  in [^\n]*reports.c")
string(CONCAT report "16[0-9][0-9][0-9] bytes taped\n"
  "ebb: +8250${at}:12: copies the range[^\n]*\n"
  "ebb: +8000${at}:14: tapes the result of a call\n"
  "ebb: 2 updates that take a lock[^\n]*\n"
  "ebb: +2${at}:17: locks[^\n]*\n"
  "ebb: 1000 iterations of scalar adjoint loops\n"
  "ebb: +1000${at}:14: the adjoint loop is not vectorised\n")
ebb_add_program_test(explain SOURCES reports.c FLAGS -g LIBS -lm THREADS 2 ENVIRONMENT EBB_EXPLAIN=on
  PRINTS "${report}")

ebb_add_program_test(vectors SOURCES vectors.c FLAGS -g ENVIRONMENT EBB_EXPLAIN=on
  PRINTS "ebb: 1000 iterations of scalar adjoint loops\nebb: +1000 [^\n]*vectors.c:46")

ebb_add_program(unknown-function SOURCES refused.c FLAGS -g
  MESSAGE "in 'opaque' at .*refused.c:11" "'vendor_kernel', which has neither source nor a rule"
          "give it a rule")
ebb_add_program(assembly SOURCES refused.c FLAGS -g -DASSEMBLY
  MESSAGE "in 'opaque' at .*refused.c:8" "cannot differentiate inline assembly")
ebb_add_program(mistyped-switch SOURCES plans.c LIBS -lm ENVIRONMENT EBB_ANALYSES=of
  MESSAGE "EBB_ANALYSES is 'of'. Set it to 'on' or 'off'")
