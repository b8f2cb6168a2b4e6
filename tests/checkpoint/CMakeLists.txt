ebb_add_unit_test(schedule-test SOURCES schedule_test.cpp LIBS ebb-schedules)
ebb_add_unit_test(storage-test SOURCES storage_test.cpp LIBS ebb)

ebb_add_program_test(loops SOURCES loops.c fixed_points.c warm_starts.cpp objects.cpp
  FLAGS -DMORE_MODES=OBJECTIVE_RECORD+OBJECTIVE_HESSIAN)
ebb_add_program_test(loops-plain SOURCES loops.c fixed_points.c warm_starts.cpp objects.cpp
  FLAGS -O0 -g ENVIRONMENT EBB_ANALYSES=off)
ebb_add_run(loops-in-a-budget PROGRAM loops ENVIRONMENT EBB_CHECKPOINT_BUDGET=100K)

ebb_add_program_test(parallel SOURCES parallel.c RANKS 1 3 THREADS 1 3
  FLAGS -DMORE_MODES=OBJECTIVE_RECORD+OBJECTIVE_PUSH_FORWARD+OBJECTIVE_HESSIAN)
ebb_add_run(different-lengths PROGRAM parallel ARGS different_lengths RANKS 2 MESSAGE "step")
ebb_add_run(different-markers PROGRAM parallel ARGS different_markers RANKS 2
  MESSAGE "different checkpoint markers")
ebb_add_run(counted-by-all-threads PROGRAM parallel ARGS counted_by_all_threads RANKS 1 THREADS 2
  MESSAGE "on its own, but meets other threads")

# The rows of a step form one nest, which copies each array once.
ebb_add_program_test(rows SOURCES rows.c ENVIRONMENT EBB_PRINT_PLANS=on
  BUILD_PRINTS "its rows are apart")

ebb_add_program(outside-a-loop SOURCES outside_a_loop.c FLAGS -g
  MESSAGE "ebb_checkpoint_binomial stands outside a loop" "outside_a_loop.c:3")

ebb_add_program(late SOURCES late_replays.cpp)
foreach(scenario changed-memory ended-frames copies many-lanes pushed-outputs warm-start
    lanes-of-a-limit one-iteration float-environment freed-elsewhere)
  ebb_add_run(${scenario} PROGRAM late ARGS ${scenario})
endforeach()
ebb_add_run(unmapped PROGRAM late ARGS unmapped MESSAGE "has been unmapped" "until ebb_release")
ebb_add_run(changed-constant PROGRAM late ARGS changed-constant
  MESSAGE "an ebb_const array has changed")
ebb_add_run(used-meanwhile PROGRAM late ARGS used-meanwhile MESSAGE "another thread uses memory")
ebb_add_run(other-thread PROGRAM late ARGS other-thread MESSAGE "used by another thread")

ebb_add_program(costs SOURCES costs.c)
foreach(scenario replays budget table disk steady cells broken-promise)
  ebb_add_run(${scenario} PROGRAM costs ARGS ${scenario})
endforeach()

ebb_add_run(summary PROGRAM costs ARGS small-run ENVIRONMENT EBB_PROGRESS=1
  PRINTS "ebb: marked loop: 40 steps, 0 replays, 1 snapshots? of [0-9]+ B, peak memory [0-9.]+ KiB")

function(expect_refusal scenario)
  ebb_add_run(${scenario} PROGRAM costs ARGS ${scenario} MESSAGE ${ARGN})
endfunction()

expect_refusal(no-snapshots "ebb_checkpoint_binomial was given 0 snapshots")
expect_refusal(negative-period "ebb_checkpoint_periodic was given a period of -2")
expect_refusal(small-budget "budget of 97.7 KiB is too small" "needs at least [0-9.]+ KiB")
expect_refusal(other-path "left the path of its first run")
expect_refusal(full-disk "cannot write a snapshot" "If the disk is full")
expect_refusal(no-tolerance "ebb_fixed_point was given a tolerance of 0")
expect_refusal(sums-its-iterates "adjoint iteration of ebb_fixed_point does not converge")
expect_refusal(no-iteration "ended before it reached the marker")
expect_refusal(test-before-the-loop "move any test of convergence")
expect_refusal(tangent-of-a-sum "depends on a sum over the iterations")
expect_refusal(changed-context "a rule reads it through a handle")
expect_refusal(other-number-in-one-cell "the checksum of its numbers differs")
expect_refusal(removed-loop "too few iterations" "removed the loop")
expect_refusal(other-numbers "the checksum of its numbers differs")
expect_refusal(other-numbers-in-bulk "the checksum of its numbers differs")
ebb_add_run(no-directory PROGRAM costs ARGS small-run ENVIRONMENT EBB_CHECKPOINT_DIR=not/there
  MESSAGE "cannot make a file for snapshots in 'not/there'")
