set(all_modes -DMORE_MODES=EVERY_MODE+OBJECTIVE_PUSH_FORWARD)

# Runs objectives that must stop, in reverse mode and in forward mode.
function(expect_stops program message)
  foreach(objective IN LISTS ARGN)
    ebb_add_run(${objective} PROGRAM ${program} ARGS ${objective} MESSAGE ${message})
    ebb_add_run(${objective}-forward PROGRAM ${program} ARGS ${objective}
      ENVIRONMENT FORWARD_FIRST=1 MESSAGE ${message})
  endforeach()
endfunction()

ebb_add_program_test(binary SOURCES binary.c FLAGS ${all_modes} THREADS 2)

ebb_add_program_test(text SOURCES text.c LIBS -lnetcdf)
expect_stops(text "printed as text" printed_and_parsed copied_by_hand edited through_a_file
  line_by_line equal_to_a_constant parsed_in_a_later_step through_the_environment)
expect_stops(text "a pipe, a socket, another program" through_a_pipe copied_by_a_command
  argument_of_a_command)
expect_stops(text "HDF5 or NetCDF" through_netcdf)

ebb_add_program_test(streams SOURCES streams.cpp FLAGS -std=c++17)
expect_stops(streams "printed as text" to_string_and_stod string_stream_text chars_and_back)
expect_stops(streams "a stream buffer of your own" bytes_in_own_buffer)

ebb_add_program_test(records SOURCES records.f90 records.c)
expect_stops(records "printed as text" internal_text formatted_file line_of_a_file)
set(program ${CMAKE_CURRENT_BINARY_DIR}/records)
ebb_add_command_test(records.code NEEDS ${program} COMMAND ${CMAKE_OBJDUMP} -t ${program}
  PRINTS "EndIoStatement.thunk.reverse")

ebb_add_program_test(ranks SOURCES ranks.c ../mpi/ring.c FLAGS -DMORE_MODES=OBJECTIVE_PUSH_FORWARD
  RANKS 3)
ebb_add_run(text_between_ranks PROGRAM ranks ARGS text_between_ranks RANKS 2
  MESSAGE "printed as text")
ebb_add_run(appended_at_once PROGRAM ranks ARGS appended_at_once RANKS 2
  MESSAGE "append to a file at the same time")
ebb_add_run(mapped_at_once PROGRAM ranks ARGS mapped_at_once RANKS 2 MESSAGE "another has mapped")
