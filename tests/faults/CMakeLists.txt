set(hardships ${CMAKE_CURRENT_BINARY_DIR}/hardships)
# Valgrind before 3.20 cannot read the DWARF 5 that clang writes.
ebb_add_program_test(hardships SOURCES hardships.cpp FLAGS -gdwarf-4 -std=c++20)
foreach(condition heap gradients recordings)
  ebb_add_run(${condition} PROGRAM hardships ARGS ${condition})
endforeach()
ebb_add_run(longjmp PROGRAM hardships ARGS longjmp MESSAGE "longjmp" "cannot follow a jump")

# Runs the program behind a prefix.
function(add_run_under name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PREFIX;ARGS;MESSAGE")
  ebb_add_command_test(${name} NEEDS ${hardships} COMMAND ${arg_PREFIX} ${hardships} ${arg_ARGS}
    MESSAGE ${arg_MESSAGE})
endfunction()

add_run_under(address-limit PREFIX prlimit --as=2000000000)
add_run_under(address-limit-heap PREFIX prlimit --as=100000000 ARGS long-loop long-loop
  MESSAGE "memory|room")
add_run_under(unlimited-stack PREFIX prlimit --stack=unlimited)
add_run_under(fixed-addresses PREFIX setarch -R)
add_run_under(fixed-addresses-unlimited-stack PREFIX prlimit --stack=unlimited setarch -R)
add_run_under(valgrind PREFIX setarch -R valgrind -q --error-exitcode=3 ARGS plain)
find_library(EBB_JEMALLOC libjemalloc.so.2 REQUIRED)
add_run_under(jemalloc PREFIX env LD_PRELOAD=${EBB_JEMALLOC})

set(loop "first statement of the loop in 'power' at [^ ]*hardships.cpp:42")
ebb_add_run(tape-within-limit PROGRAM hardships ARGS long-loop ENVIRONMENT EBB_TAPE_LIMIT=0.1g)
ebb_add_run(tape-limit PROGRAM hardships ARGS long-loop ENVIRONMENT EBB_TAPE_LIMIT=64M
  MESSAGE "holds 6[34][.0-9]* MiB .* more than EBB_TAPE_LIMIT allows" ${loop})
ebb_add_run(tape-beyond-memory PROGRAM hardships ARGS endless-loop
  MESSAGE "more than there is memory for" "the loop in .*hardships.cpp:")
ebb_add_program(one-rank MPI OPENMP SOURCES one_rank.c FLAGS -g)
ebb_add_run(one-rank PROGRAM one-rank RANKS 2 THREADS 2 ENVIRONMENT EBB_TAPE_LIMIT=256K
  MESSAGE "the loop in 'unequal_work' at [^ ]*one_rank.c:11")

ebb_add_run(bad-value PROGRAM hardships ENVIRONMENT EBB_TAPE_LIMIT=lots
  MESSAGE "EBB_TAPE_LIMIT is 'lots'. Give a size")
ebb_add_run(bad-name PROGRAM hardships ENVIRONMENT EBB_CHECKPOINT_BUGDET=1M
  MESSAGE "EBB_CHECKPOINT_BUGDET is no setting .* mean EBB_CHECKPOINT_BUDGET")

ebb_add_program_test(sanitized SOURCES hardships.cpp FLAGS -std=c++20
  -fsanitize=address,undefined -fno-sanitize-recover=all ARGS plain fork)
ebb_add_run(sanitized-exception PROGRAM sanitized ARGS exception
  ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
ebb_add_command_test(sanitized-overflow NEEDS ${CMAKE_CURRENT_BINARY_DIR}/sanitized
  COMMAND ${CMAKE_CURRENT_BINARY_DIR}/sanitized overflow
  FAILS_WITH "AddressSanitizer: heap-buffer-overflow")

# Debian's python3 is no PIE.
set(library ${CMAKE_CURRENT_BINARY_DIR}/library.so)
ebb_add_program(library.so SOURCES library.c FLAGS -fPIC LIBS -shared)
find_program(EBB_PYTHON python3 HINTS /usr/bin REQUIRED)
ebb_add_command_test(python NEEDS ${library}
  COMMAND ${EBB_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/python_host.py ${library})

set(large ${CMAKE_CURRENT_BINARY_DIR}/large-machine)
ebb_add_program(large-machine SOURCES large_machine.c FLAGS -pthread)
foreach(case threads heaps vast late passing growth low handler crash)
  ebb_add_run(large-${case} PROGRAM large-machine ARGS ${case})
endforeach()
ebb_add_run(large-low-reals PROGRAM large-machine ARGS low-reals MESSAGE "no reals at low addresses")
ebb_add_run(large-vast-dependent PROGRAM large-machine ARGS vast-dependent
  MESSAGE "no room in the address space for one more request")
# In a few random layouts, an address of the program's own choice would be refused.
ebb_add_command_test(large-far NEEDS ${large} COMMAND setarch -R ${large} far)
# The first leaves room for a few requests at a time, and the second for what all of them touch.
ebb_add_command_test(large-address-limit NEEDS ${large}
  COMMAND env MALLOC_ARENA_MAX=2 prlimit --as=16000000000 ${large} turns)
ebb_add_command_test(large-data-limit NEEDS ${large} COMMAND prlimit --data=2000000000 ${large} team)

set(long_log ${CMAKE_CURRENT_BINARY_DIR}/long-log)
ebb_add_program(long-log SOURCES long_log.c)
ebb_add_command_test(long-log NEEDS ${long_log} COMMAND prlimit --data=200000000 ${long_log}
  MESSAGE "no memory for the log")

ebb_add_program(recursion OPENMP SOURCES recursion.cpp)
ebb_add_run(recursion PROGRAM recursion THREADS 3 ENVIRONMENT OMP_STACKSIZE=1M)
ebb_add_run(recursion-endless PROGRAM recursion ARGS endless MESSAGE "stack overflow: a recursion")
foreach(name large-frame late-array late-frame)
  ebb_add_run(recursion-${name} PROGRAM recursion ARGS ${name}
    MESSAGE "stack overflow: the local variables")
endforeach()
