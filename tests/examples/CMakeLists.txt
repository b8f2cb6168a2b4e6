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

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(PETSC QUIET PETSc)
endif()
if(PETSC_FOUND)
  list(TRANSFORM PETSC_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE petsc_headers)
  ebb_add_program_test(soap-film SOURCES ${examples}/soap_film.c FLAGS ${warnings} ${petsc_headers}
    LIBS ${PETSC_LDFLAGS} RANKS 2)
endif()

if(EBB_FLANG)
  ebb_add_program_test(heat SOURCES ${examples}/heat.f90)
endif()

add_library(vendor STATIC ${examples}/black_box/vendor.c)
ebb_add_program_test(black-box SOURCES ${examples}/black_box/main.c FLAGS ${warnings}
  LIBS $<TARGET_FILE:vendor>)
