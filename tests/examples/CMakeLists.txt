set(examples ${PROJECT_SOURCE_DIR}/examples)
set(warnings -Wall -Wextra -Werror)

ebb_add_program_test(first SOURCES ${examples}/first.c FLAGS ${warnings} -Wno-unused-parameter)
set_tests_properties(examples/first PROPERTIES
  PASS_REGULAR_EXPRESSION "^f = 36, gradient = \\(24, 9\\)\n$")

# These two compare their gradients with differences.
file(GLOB waveform_inversion ${examples}/waveform_inversion/*.c)
ebb_add_program_test(waveform-inversion SOURCES ${waveform_inversion} FLAGS -O3 ${warnings}
  LIBS -lpng RANKS 1 3 THREADS 2 ARGS --size 48 --steps 300 --snapshots 12)

if(EBB_FLANG)
  ebb_add_program_test(heat SOURCES ${examples}/heat.f90)
endif()

add_library(vendor STATIC ${examples}/black_box/vendor.c)
ebb_add_program_test(black-box SOURCES ${examples}/black_box/main.c FLAGS ${warnings}
  LIBS $<TARGET_FILE:vendor>)
