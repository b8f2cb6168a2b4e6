find_library(EBB_LIBOMP omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
ebb_add_unit_test(omp-runtime-test SOURCES runtime_test.cpp
  LIBS ebb-omp-runtime ebb-libraries-runtime ${EBB_LIBOMP})

set(teams 1 2 3 8)
ebb_add_program_test(constructs SOURCES regions.c ordering.c tasks.c LIBS -latomic THREADS ${teams})
ebb_add_program_test(constructs-plain SOURCES regions.c ordering.c tasks.c FLAGS -O0 -g
  LIBS -latomic THREADS 3 ENVIRONMENT EBB_ANALYSES=off)
ebb_add_program_test(atomic-sums SOURCES atomic_sums.c FLAGS -DMORE_MODES=EVERY_MODE THREADS 1 3)
ebb_add_program_test(modes SOURCES modes.c FLAGS -DMORE_MODES=EVERY_MODE LIBS -latomic
  THREADS 2 3 8)
ebb_add_program_test(objects SOURCES objects.cpp THREADS ${teams})
ebb_add_program_test(replays SOURCES replays.c THREADS ${teams})
ebb_add_program_test(fortran SOURCES fortran.f90 fortran_objectives.c THREADS ${teams})
ebb_add_program_test(hybrid SOURCES hybrid.c RANKS 2 THREADS 1 3)
ebb_add_program_test(serial SOURCES serial.cpp)
ebb_add_program(requests SOURCES requests.c OPENMP)

ebb_add_run(from-threads PROGRAM requests ARGS from_threads THREADS 2)
ebb_add_run(exact PROGRAM requests ARGS exact_under_stress exact_in_lanes THREADS 2)
ebb_add_run(recordings PROGRAM requests ARGS recordings_travel replays_in_another_team
  replays_under_another_number THREADS 2)
ebb_add_run(same-bits PROGRAM requests ARGS same_bits THREADS 2 3 8 ENVIRONMENT EBB_REPRODUCIBLE=1)
ebb_add_run(reproducible PROGRAM constructs THREADS 3 ENVIRONMENT EBB_REPRODUCIBLE=1)

ebb_add_run(bad-setting PROGRAM requests ARGS same_bits THREADS 2 ENVIRONMENT EBB_REPRODUCIBLE=always
  MESSAGE "EBB_REPRODUCIBLE is 'always'")
ebb_add_run(reproducible-hybrid PROGRAM hybrid ARGS all_threads_at_once RANKS 2 THREADS 2
  ENVIRONMENT EBB_REPRODUCIBLE=1 MESSAGE "several threads call MPI at once")
ebb_add_run(across-requests PROGRAM requests ARGS across_requests THREADS 2
  MESSAGE "barrier belongs to a parallel region that began outside")
ebb_add_run(cancellation PROGRAM constructs ARGS cancellable THREADS 2
  ENVIRONMENT OMP_CANCELLATION=true MESSAGE "omp cancel")
ebb_add_run(detach PROGRAM constructs ARGS detached THREADS 2 MESSAGE "`detach` clause")
ebb_add_run(thread-in-region PROGRAM objects ARGS thread_in_region THREADS 1 2
  MESSAGE "started within an OpenMP parallel region")
ebb_add_run(bare-flag PROGRAM constructs ARGS bare_flag THREADS 2
  MESSAGE "spins on a plain variable, with no flush")
ebb_add_run(bare-flag-plain PROGRAM constructs-plain ARGS bare_flag THREADS 2
  MESSAGE "ordering.c:[0-9]+: a thread spins")
ebb_add_run(replayed-flag PROGRAM replays ARGS flushed_flag THREADS 2
  MESSAGE "the replay of a checkpoint cannot repeat")

ebb_add_program_test(posix-threads SOURCES posix_threads.c
  FLAGS -DMORE_MODES=OBJECTIVE_HESSIAN+OBJECTIVE_PUSH_FORWARD)
ebb_add_run(unjoined PROGRAM posix-threads ARGS unjoined MESSAGE "function ends before it has joined")
ebb_add_run(across-steps PROGRAM posix-threads ARGS across_steps
  MESSAGE "a step of a marked loop ends before it has joined")
ebb_add_run(older-thread PROGRAM posix-threads ARGS older_thread
  MESSAGE "joins a thread that it has not started" "The call stands in 'older_thread")
ebb_add_run(older-worker PROGRAM posix-threads ARGS older_worker
  MESSAGE "uses a semaphore to meet a thread that it has not started")
ebb_add_run(nested-exit PROGRAM posix-threads ARGS nested_exit MESSAGE "pthread_exit" "Have it return")
ebb_add_run(reproducible-threads PROGRAM posix-threads ARGS shared_reads
  ENVIRONMENT EBB_REPRODUCIBLE=1 MESSAGE "EBB_REPRODUCIBLE cannot fix")
ebb_add_program_test(standard-threads SOURCES standard_threads.cpp FLAGS -std=c++20)
ebb_add_run(older-pool PROGRAM standard-threads ARGS older_pool
  MESSAGE "to meet a thread that it has not started" "Make the pool within")
