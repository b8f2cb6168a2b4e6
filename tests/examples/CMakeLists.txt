set(examples ${PROJECT_SOURCE_DIR}/examples)
set(warnings -Wall -Wextra -Werror)

ebb_add_program_test(first SOURCES ${examples}/first.c FLAGS ${warnings} -Wno-unused-parameter
  PRINTS "^f = 36, gradient = [(]24, 9[)]\n$")

# These compare their gradients with differences.
file(GLOB waveform_inversion ${examples}/waveform_inversion/*.c)
ebb_add_program_test(waveform-inversion SOURCES ${waveform_inversion} FLAGS -O3 ${warnings}
  LIBS -lnlopt -lcairo RANKS 3 THREADS 2 ARGS --size 32 --steps 150 --snapshots 12 --gradients 2)
ebb_add_run(waveform-recovery PROGRAM waveform-inversion THREADS 1
  ARGS --size 80 --steps 900 --gradients 10 --picture inversion.svg
  PRINTS "error has fallen to [1-4]?[0-9]% .*inversion.svg shows")

# It fails unless it finds the true model.
ebb_add_program_test(gauss-newton SOURCES ${examples}/gauss_newton.c FLAGS ${warnings} RANKS 3)

# handlers/ has looked for PETSc.
if(PETSC_FOUND)
  list(TRANSFORM PETSC_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE petsc_headers)
  ebb_add_program_test(soap-film SOURCES ${examples}/soap_film.c FLAGS ${warnings} ${petsc_headers}
    LIBS ${PETSC_LDFLAGS} RANKS 2)
endif()
if(EBB_PETSC)
  ebb_add_program_test(combustion SOURCES ${examples}/combustion.c
    FLAGS ${warnings} -Wno-unused-parameter ${petsc_headers} LIBS ${PETSC_LDFLAGS} RANKS 2)
  ebb_add_program_test(conductivity SOURCES ${examples}/conductivity.c
    FLAGS ${warnings} -Wno-unused-parameter ${petsc_headers} LIBS ${PETSC_LDFLAGS} RANKS 2)
endif()

find_library(CVODES_LIBRARY sundials_cvodes)
if(CVODES_LIBRARY)
  ebb_add_program_test(kinetics SOURCES ${examples}/kinetics.c FLAGS ${warnings} -Wno-unused-parameter
    LIBS ${CVODES_LIBRARY})
endif()

# The launcher must find the handler beside the library.
add_library(tank STATIC ${examples}/handler/tank.c)
ebb_describe_sources(${examples}/handler/handler.c "")
add_custom_command(OUTPUT tank.ebb.o DEPENDS ${examples}/handler/handler.c ebb-toolchain
  COMMAND ${EBB_LAUNCHER} cc -O2 -fPIC -c ${examples}/handler/handler.c -o tank.ebb.o)
add_custom_target(tank-handler ALL DEPENDS tank.ebb.o)
ebb_add_program_test(handler SOURCES ${examples}/handler/main.c FLAGS ${warnings} -Wno-unused-parameter
  LIBS -L${CMAKE_CURRENT_BINARY_DIR} -ltank)
ebb_add_run(handler-refusal PROGRAM handler ARGS stir MESSAGE "'tank_stir'.*Call it outside")

if(EBB_FLANG)
  ebb_add_program_test(heat SOURCES ${examples}/heat.f90)
endif()

add_library(vendor STATIC ${examples}/black_box/vendor.c)
ebb_add_program_test(black-box SOURCES ${examples}/black_box/main.c FLAGS ${warnings}
  LIBS $<TARGET_FILE:vendor>)
