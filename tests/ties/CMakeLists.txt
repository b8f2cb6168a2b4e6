set(every_mode -DMORE_MODES=EVERY_MODE)

ebb_add_program_test(ties SOURCES ties.c LIBS -lm)
ebb_add_program_test(ties-fast-math SOURCES ties.c FLAGS -O3 -march=native -ffast-math LIBS -lm)
ebb_add_program_test(ties-fused SOURCES ties.c FLAGS -march=native -ffp-contract=fast LIBS -lm)

ebb_add_program_test(short-cuts SOURCES short_cuts.c linpack.f90 FLAGS ${every_mode} LIBS -lm)
ebb_add_program_test(short-cuts-omp SOURCES short_cuts.c linpack.f90 FLAGS -O3 -g LIBS -lm THREADS 2)
ebb_add_program_test(short-cuts-plain SOURCES short_cuts.c linpack.f90 FLAGS -O0 LIBS -lm)

ebb_add_program_test(named SOURCES named.c FLAGS -g LIBS -lm)
ebb_add_run(named-lost PROGRAM named ARGS lost
  MESSAGE "gradient is WRONG" "a branch in 'counted' at [^ ]*named.c:14 is taken")

ebb_add_program_test(constants SOURCES constants.cpp FLAGS -std=c++20)
foreach(mistake global table)
  ebb_add_run(constants-${mistake} PROGRAM constants ARGS ${mistake}
    MESSAGE "variable 0 is an input, but it is a constant of the program")
endforeach()
ebb_add_run(constants-copy PROGRAM constants ARGS copy MESSAGE "a temporary copy")
ebb_add_program(constants-local SOURCES constants.cpp FLAGS -std=c++20 -DLOCAL
  MESSAGE "a const variable cannot be an input")
ebb_add_program_test(variable SOURCES constant.c)
ebb_add_program(constants-fast-math SOURCES constants.cpp FLAGS -std=c++20 -ffast-math -Werror)
ebb_add_program(constant SOURCES constant.c FLAGS -DQUALIFIER=const
  MESSAGE "a const variable cannot be an input")
foreach(kind SCALAR ARRAY NAMED)
  ebb_add_program(expression-${kind} SOURCES expressions.f90 FLAGS -cpp -D${kind}
    MESSAGE "in 'describe.*ebb_wrt is given an expression")
endforeach()

ebb_add_command_test(random
  COMMAND ${PROJECT_SOURCE_DIR}/tests/core/random/run --ties ${PROJECT_BINARY_DIR} 1 20 -O3 -march=native)
