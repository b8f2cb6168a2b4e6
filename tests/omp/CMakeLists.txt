find_library(EBB_LIBOMP omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
ebb_add_unit_test(omp-runtime-test SOURCES runtime_test.cpp
  LIBS ebb-omp-runtime ebb-libraries-runtime ${EBB_LIBOMP})

set(teams 1 2 3 8)
ebb_add_program_test(constructs SOURCES regions.c ordering.c tasks.c LIBS -latomic THREADS ${teams})
ebb_add_program_test(constructs-plain SOURCES regions.c ordering.c tasks.c FLAGS -O0 -g
  LIBS -latomic THREADS 3 ENVIRONMENT EBB_ANALYSES=off)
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
ebb_add_run(teams PROGRAM constructs ARGS league THREADS 2 MESSAGE "omp teams")
ebb_add_run(allocator PROGRAM constructs ARGS own_allocator THREADS 2 MESSAGE "omp_alloc")
ebb_add_run(posix-barrier PROGRAM constructs ARGS own_barrier THREADS 2 MESSAGE "POSIX barrier")
ebb_add_run(semaphore PROGRAM constructs ARGS own_semaphore THREADS 2 MESSAGE "sem_wait" "semaphore")
ebb_add_run(detach PROGRAM constructs ARGS detached THREADS 2 MESSAGE "`detach` clause")
ebb_add_run(pthread PROGRAM constructs-plain ARGS own_thread THREADS 2
  MESSAGE "pthread_create" "ordering.c:[0-9]+")
ebb_add_run(std-thread PROGRAM objects ARGS standard_thread THREADS 2 MESSAGE "std::thread")
ebb_add_run(bare-flag PROGRAM constructs ARGS bare_flag THREADS 2
  MESSAGE "spins on a plain variable, with no flush")
ebb_add_run(bare-flag-plain PROGRAM constructs-plain ARGS bare_flag THREADS 2
  MESSAGE "ordering.c:[0-9]+: a thread spins")
ebb_add_run(replayed-flag PROGRAM replays ARGS flushed_flag THREADS 2
  MESSAGE "the replay of a checkpoint cannot repeat")
