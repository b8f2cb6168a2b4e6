ebb_add_unit_test(protocols-test SOURCES protocols_test.cpp LIBS ebb-mpi-runtime ebb-libraries-runtime
  RANKS 6)

set(objectives ring.c point_to_point.c collectives.c reductions.c datatypes.c one_sided.c files.c
  queries.c patterns.c checkpointed.c corners.c state.c)
ebb_add_program(communication MPI SOURCES ${objectives})
# Debian turns off the one-sided component that works with one rank and over TCP.
set(any_window OMPI_MCA_osc=sm,pt2pt)
ebb_add_run(small PROGRAM communication RANKS 1 2 3 8 ENVIRONMENT ${any_window})
# 601 doubles are too many to be sent eagerly.
ebb_add_run(large PROGRAM communication RANKS 3 ENVIRONMENT ${any_window} LENGTH=601)
ebb_add_run(tcp PROGRAM communication RANKS 2 ENVIRONMENT ${any_window} LENGTH=601
  OMPI_MCA_btl_tcp_eager_limit=4096 OMPI_MCA_btl_tcp_rndv_eager_limit=4096
  OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo)

# The runtime is what these test, so the optimiser's time is saved.
ebb_add_program_test(every-mode SOURCES ${objectives} FLAGS -O0
  -DMORE_MODES=EVERY_MODE+OBJECTIVE_PUSH_FORWARD RANKS 3 ENVIRONMENT ${any_window} PROGRAMS=4
  ARGS probes requests_from_outside rooted_collectives graph_neighbours inter_communicator sums
       extremes complex_reductions own_operator float_reductions absolute_addresses mixed_records
       fences atomic_accesses queries random_programs requests_across_steps halo_sent_ahead
       one_way_chain staggered_duplicates ignored_arguments extreme_tags freed_while_in_use
       library_state attribute_callbacks)

# Each launcher has its own way of telling that a job runs several programs.
add_executable(uncoupled coupled.c)
target_compile_options(uncoupled PRIVATE -Wno-unused-parameter -Wno-unused-variable)
target_link_libraries(uncoupled PRIVATE MPI::MPI_C m)
ebb_add_program(coupled MPI SOURCES coupled.c FLAGS -O0 -DSOLVER)
set(solver ${CMAKE_CURRENT_BINARY_DIR}/coupled)
ebb_add_command_test(coupled NEEDS ${solver} RANKS 3 COMMAND ${solver} : -n 2 $<TARGET_FILE:uncoupled>)
ebb_add_command_test(coupled-by-setting NEEDS ${solver} RANKS 2 ENVIRONMENT EBB_MPI_COUPLED=1
  COMMAND env -u OMPI_APP_CTX_NUM_PROCS ${solver} : -n 1 $<TARGET_FILE:uncoupled>)

# The same under MPICH, unoptimised, and with an MPI_Init that ebb sees.
find_program(EBB_MPICH_RUN mpiexec.mpich)
if(TARGET ebb-mpich-runtime AND EBB_MPICH_RUN)
  set(wrappers ${CMAKE_CURRENT_BINARY_DIR}/mpich-wrappers)
  cmake_path(GET EBB_MPICH_RUN PARENT_PATH mpich_bin)
  file(MAKE_DIRECTORY ${wrappers})
  foreach(wrapper mpicc mpicxx)
    file(CREATE_LINK ${mpich_bin}/${wrapper}.mpich ${wrappers}/${wrapper} SYMBOLIC)
  endforeach()
  ebb_add_program(on-mpich MPI FLAGS -O0 ENVIRONMENT PATH=${wrappers}:$ENV{PATH}
    SOURCES ${objectives} ${EBB_HARNESS_DIR}/world_mpi.cpp)
  set(on_mpich ${CMAKE_CURRENT_BINARY_DIR}/on-mpich)
  add_library(yielding MODULE yielding.c)
  set(mpich_settings UCX_TLS=self,sm LD_PRELOAD=$<TARGET_FILE:yielding>)
  foreach(ranks 1 2 3 8)
    ebb_add_command_test(on-mpich.ranks${ranks} NEEDS ${on_mpich} ENVIRONMENT ${mpich_settings}
      COMMAND ${EBB_MPICH_RUN} -n ${ranks} ${on_mpich})
  endforeach()
  ebb_add_command_test(on-mpich-large.ranks3 NEEDS ${on_mpich} ENVIRONMENT ${mpich_settings} LENGTH=9001
    COMMAND ${EBB_MPICH_RUN} -n 3 ${on_mpich} rooted_collectives overlapping_collectives sums)
  set(server ${CMAKE_CURRENT_BINARY_DIR}/uncoupled-on-mpich)
  ebb_add_command_test(uncoupled-on-mpich.build SETS_UP ${solver}-on-mpich
    COMMAND ${wrappers}/mpicc ${CMAKE_CURRENT_SOURCE_DIR}/coupled.c -o ${server} -lm)
  ebb_add_program(coupled-on-mpich MPI FLAGS -O0 -DSOLVER ENVIRONMENT PATH=${wrappers}:$ENV{PATH}
    SOURCES coupled.c)
  ebb_add_command_test(coupled-on-mpich NEEDS ${solver}-on-mpich
    ENVIRONMENT ${mpich_settings} COMMAND ${EBB_MPICH_RUN} -n 3 ${solver}-on-mpich : -n 1 ${server})
  ebb_add_command_test(many-communicators NEEDS ${solver}-on-mpich ENVIRONMENT ${mpich_settings}
    COMMAND ${EBB_MPICH_RUN} -n 2 ${solver}-on-mpich 1100)
  ebb_add_program(no-request MPI FLAGS -O0 ENVIRONMENT PATH=${wrappers}:$ENV{PATH} SOURCES coupled.c)
  ebb_add_command_test(no-request NEEDS ${CMAKE_CURRENT_BINARY_DIR}/no-request
    ENVIRONMENT ${mpich_settings} COMMAND ${EBB_MPICH_RUN} -n 1 ${CMAKE_CURRENT_BINARY_DIR}/no-request 2000)
  file(STRINGS ${EBB_MPICH_INCLUDE_DIR}/mpi.h is_mpich_4_0 REGEX "define MPICH_NUMVERSION 400")
  if(is_mpich_4_0)
    set(lopsided ${CMAKE_CURRENT_BINARY_DIR}/lopsided)
    ebb_add_program(lopsided MPI FLAGS -O0 ENVIRONMENT PATH=${wrappers}:$ENV{PATH} SOURCES lopsided.c)
    ebb_add_command_test(lopsided NEEDS ${lopsided} ENVIRONMENT ${mpich_settings}
      COMMAND ${EBB_MPICH_RUN} -n 2 ${lopsided} MESSAGE "MPICH 4.0 loses blocks")
  endif()
  ebb_add_command_test(mpich-fortran COMMAND ${EBB_LAUNCHER} mpifort.mpich -c bindings.f90
    MESSAGE "options that only gfortran knows")
endif()

ebb_add_program_test(bindings SOURCES bindings.f90 bindings.c RANKS 3)

ebb_add_program_test(stubbed SOURCES stubbed.c stubs.c)

ebb_add_program_test(partitions RANKS 1 2 4 32 ARGS one-rank.gradient
  SOURCES partitions.c ${PROJECT_SOURCE_DIR}/examples/waveform_inversion/wave.c)
set_tests_properties(mpi/partitions.ranks1 PROPERTIES FIXTURES_SETUP one-rank.gradient)
set_property(TEST mpi/partitions.ranks2 mpi/partitions.ranks4 mpi/partitions.ranks32
  APPEND PROPERTY FIXTURES_REQUIRED one-rank.gradient)

add_library(mpi-counter OBJECT counter.c)
target_link_libraries(mpi-counter PRIVATE MPI::MPI_C)
ebb_add_program_test(job SOURCES job.c FLAGS -g -fopenmp LIBS $<TARGET_OBJECTS:mpi-counter> RANKS 4)
ebb_add_run(count PROGRAM job ARGS count RANKS 16)

function(ebb_add_mistake name)
  ebb_add_run(${name} PROGRAM job ARGS ${name} RANKS 2 MESSAGE ${ARGN})
endfunction()
ebb_add_mistake(modes "rank [01] ask for different modes")
ebb_add_mistake(modes_in_collective "another rank of a collective ask for different modes")
ebb_add_mistake(receiver_does_not_ask "rank 1 has reached MPI_Finalize")
ebb_add_mistake(one_does_not_ask "All ranks that the function talks to must ask")
ebb_add_mistake(sender_does_not_ask "a message from rank 0 was sent outside the derivative")
ebb_add_mistake(pending_receive "still pending as the differentiated function returns")
ebb_add_mistake(unreceived_message "was sent or received outside the derivative")
ebb_add_mistake(spawn "MPI_Comm_spawn" "job.c:[0-9]+" "Start and connect processes before")
ebb_add_mistake(unknown_function "MPI_Grequest_complete" "not supported in a derivative")
ebb_add_mistake(cancelled_send "MPI_Cancel was called on a request that is no receive")
ebb_add_mistake(freed_receive "MPI_Request_free was called on a pending receive")
ebb_add_mistake(uneven_steps "same number of steps")
ebb_add_mistake(uneven_collectives "same number of steps")
ebb_add_mistake(late_message "receive each message in the step that sends it")
ebb_add_mistake(sent_a_step_ahead "crosses the boundary of a step")
ebb_add_mistake(sent_a_request_ahead "was sent or received outside the derivative")
ebb_add_mistake(waits_for_next_step "crosses the boundary of a step")
ebb_add_mistake(fetched_a_step_ahead "one-sided access or its epoch crosses the boundary of a step")
ebb_add_mistake(called_handler "MPI_Comm_call_errhandler" "Call the handler's function yourself")
ebb_add_mistake(late_collective "non-blocking collective is pending across")
ebb_add_mistake(shared_window "MPI_Win_allocate_shared meet in a message")
ebb_add_mistake(lock_in_loop "a window is locked in a marked loop")
ebb_add_mistake(open_epoch "epoch is still open")

ebb_add_program_test(recordings SOURCES recordings.c FLAGS -g RANKS 3
  ENVIRONMENT ${any_window})

function(ebb_add_disagreement name)
  ebb_add_run(${name} PROGRAM recordings ARGS ${name} RANKS 2 MESSAGE ${ARGN})
endfunction()
ebb_add_disagreement(other_recording "rank [01] do not use the same recording")
ebb_add_disagreement(other_recording_in_collective "of a collective do not use the same recording")
ebb_add_disagreement(other_kind_of_recording "do not use the same recording")
ebb_add_disagreement(no_pull_back "do not use the same recording")
ebb_add_disagreement(one_records "different modes of derivative: ebb_(record|gradient) and ebb_")
ebb_add_disagreement(other_lanes "asks for (9|10) lanes, and rank [01] for (9|10)")
ebb_add_disagreement(other_way "do not use the same recording")
ebb_add_disagreement(lock_in_replay "a window is locked in a function that is replayed")
ebb_add_disagreement(stack_addresses "a datatype is made from the addresses of local variables")
ebb_add_disagreement(jacobian "ebb_jacobian was given a function that talks to other ranks")
ebb_add_disagreement(freed_window "replays accesses to a window that has been freed")
ebb_add_disagreement(unseen_free_of_comm "a communicator that was freed where ebb could not see it")
ebb_add_disagreement(unseen_free_of_type "a datatype that was freed where ebb could not see it")
ebb_add_disagreement(after_finalize "used after MPI_Finalize")
