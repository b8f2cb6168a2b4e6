ebb_add_unit_test(handlers-test SOURCES stand_ins_test.cpp standard_functions_test.cpp x86_test.cpp
  LIBS ebb-libraries ebb-core LLVM)
target_include_directories(handlers-test SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

set(all_modes -DMORE_MODES=EVERY_MODE+OBJECTIVE_PUSH_FORWARD)

ebb_add_program_test(libc SOURCES libc.c complex.c)
ebb_add_program_test(libc-fortified SOURCES libc.c FLAGS -O3 -g -D_FORTIFY_SOURCE=2)
ebb_add_run(libc-jumps PROGRAM libc ARGS jumps MESSAGE "longjmp" "cannot follow a jump")
ebb_add_run(libc-fork PROGRAM libc ARGS forks MESSAGE "cannot follow another process")
ebb_add_run(libc-strtok PROGRAM libc ARGS continues_strtok MESSAGE "Use strtok_r")
ebb_add_run(libc-scanf PROGRAM libc ARGS numbered_conversion MESSAGE "scanf conversion '%1")

ebb_add_program_test(libstdcxx SOURCES libstdcxx.cpp)
ebb_add_program_test(resources SOURCES resources.cpp FLAGS -std=c++17)
ebb_add_run(resources-listing PROGRAM resources ARGS listing MESSAGE "entries of a folder")
ebb_add_program_test(strict-float SOURCES strict_float.c FLAGS -ffp-model=strict)
ebb_add_program_test(recorded SOURCES recorded.cpp FLAGS -std=c++17)

file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
if(features MATCHES " avx2")
  ebb_add_program_test(x86 SOURCES x86.c FLAGS -mavx2 -mfma)
endif()
ebb_add_program(avx512 SOURCES avx512.c FLAGS -march=skylake-avx512 -mprefer-vector-width=512
  LIBS -Wl,--fatal-warnings)
ebb_add_program(avx512-refused SOURCES avx512_refused.c FLAGS -mavx512f
  MESSAGE "avx512.add.pd" "vfmaddsub.pd" "scalef.pd" "cvtpd2ps" "getmant.pd")
if(features MATCHES " avx512vl")
  ebb_add_run(avx512 PROGRAM avx512)
endif()

ebb_add_program_test(blas SOURCES blas.cpp FLAGS ${all_modes} LIBS -llapacke -lopenblas)
ebb_add_run(blas-failure PROGRAM blas ARGS failed_factorisation_is_used
  MESSAGE "LAPACK routine that failed")
ebb_add_run(blas-increment PROGRAM blas ARGS output_without_increment MESSAGE "increment is zero")
ebb_add_program_test(lapack SOURCES lapack.cpp FLAGS -O0 -DMORE_MODES=OBJECTIVE_HESSIAN
  LIBS -llapacke -lopenblas)
ebb_add_run(lapack-residual PROGRAM lapack ARGS residual_rows MESSAGE "below the solution")
ebb_add_run(lapack-truncation PROGRAM lapack ARGS truncation MESSAGE "`rcond` has cut off")
ebb_add_program_test(blas-corners SOURCES blas_corners.c LIBS -llapacke -lopenblas)
ebb_add_program_test(blas-wide SOURCES blas_corners.c FLAGS -DWIDE LIBS -llapack64 -lblas64)
ebb_add_run(blas-wide-increment PROGRAM blas-wide ARGS huge_increment MESSAGE "fit in 32 bits")
ebb_add_program_test(threaded-blas SOURCES threaded_blas.c threaded_blas.f90 LIBS -lopenblas
  THREADS 3)

ebb_add_program_test(fftw SOURCES fftw.c FLAGS ${all_modes} LIBS -lfftw3 -lfftw3f)
ebb_add_program_test(fftw-lifetime SOURCES fftw_lifetime.c LIBS -lfftw3)
ebb_add_program_test(fftw-measure SOURCES fftw_measure.c LIBS -lfftw3)
ebb_add_run(fftw-guru PROGRAM fftw ARGS guru MESSAGE "does not know what this FFTW plan does")

find_path(EBB_KOKKOS_HEADERS Kokkos_Core.hpp PATH_SUFFIXES trilinos)
if(EBB_KOKKOS_HEADERS)
  ebb_add_program_test(kokkos SOURCES kokkos.cpp FLAGS -isystem${EBB_KOKKOS_HEADERS}
    LIBS -ltrilinos_kokkoscore)
endif()

add_library(foreign STATIC foreign.c)
ebb_add_program_test(rules SOURCES rules.c rules.f90 FLAGS ${all_modes}
  LIBS $<TARGET_FILE:foreign>)
ebb_add_run(rules-direction PROGRAM rules ARGS missing_direction
  MESSAGE "'foreign_product' has no forward derivative")
ebb_add_run(rules-second-order PROGRAM rules ARGS missing_second_order
  MESSAGE "'cube' has no second derivative" "EBB_SECOND_ORDER_RULE")
ebb_add_run(rules-context PROGRAM rules ARGS context_in_a_recording
  MESSAGE "cannot copy the context of 'ebb_linear_solve'" "ebb_const")
ebb_add_run(rules-pointers PROGRAM rules ARGS undescribed_pointer
  MESSAGE "must describe each of its 3 pointer parameters")
ebb_add_run(rules-integers PROGRAM rules ARGS derivatives_of_integers
  MESSAGE "not of floats or doubles")
ebb_add_run(rules-signature PROGRAM rules ARGS unusual_signature MESSAGE "Give the rule to a wrapper")
ebb_add_run(rules-reader PROGRAM rules ARGS unannounced_read
  MESSAGE "nc_get_var_double" "ebb_will_overwrite")
ebb_add_run(rules-transposed PROGRAM rules ARGS no_transposed_solver
  MESSAGE "needs the transposed solver")
ebb_add_program_test(collective-rules SOURCES collective_rules.c FLAGS -DMORE_MODES=OBJECTIVE_HESSIAN
  LIBS $<TARGET_FILE:foreign> RANKS 1 3)
ebb_add_run(collective-rules-tolerance PROGRAM collective-rules ARGS tolerance_without_a_scale RANKS 2
  MESSAGE "not accurate for a derivative's right side")
ebb_add_run(collective-rules-wildcard PROGRAM collective-rules ARGS wildcard_in_steps RANKS 2
  MESSAGE "'shift' talks to other ranks in a marked loop" "MPI_Barrier")

ebb_add_program_test(inactive SOURCES inactive.cpp FLAGS -DMORE_MODES=OBJECTIVE_RECORD+OBJECTIVE_HESSIAN
  LIBS $<TARGET_FILE:foreign> THREADS 2)
ebb_add_run(inactive-extent PROGRAM inactive ARGS unknown_block_in_steps THREADS 2
  MESSAGE "'foreign_fill' writes memory whose extent" "ebb_will_overwrite")
ebb_add_run(inactive-threads PROGRAM inactive ARGS foreign_write_among_threads THREADS 2
  MESSAGE "'foreign_fill' writes memory whose extent")

ebb_add_program_test(replaced-new SOURCES replaced_new.cpp offset_new.cpp
  FLAGS -DMORE_MODES=OBJECTIVE_RECORD)
ebb_add_program_test(arena-new SOURCES arena_new.cpp)
ebb_add_run(arena-new-steps PROGRAM arena-new ARGS in_steps MESSAGE "keeps its blocks in an arena")
add_library(offset-new STATIC offset_new.cpp)
ebb_add_program(foreign-new SOURCES replaced_new.cpp LIBS $<TARGET_FILE:offset-new>)
ebb_add_run(foreign-new PROGRAM foreign-new MESSAGE "operator new is replaced by code that ebb has not")
add_library(header-malloc STATIC header_malloc.c)
ebb_add_program(wrapped-malloc SOURCES wrapped_malloc.c
  LIBS -Wl,--wrap=malloc,--wrap=free $<TARGET_FILE:header-malloc>)
ebb_add_run(wrapped-malloc PROGRAM wrapped-malloc MESSAGE "malloc is replaced" "no header")

ebb_add_program_test(rounding SOURCES rounding.c FLAGS -g
  LIBS $<TARGET_FILE:foreign> -llapacke -lopenblas -lfftw3 -lm)
ebb_add_program(rules-prefix SOURCES bad_declaration.c MESSAGE "give its prefix as a literal")
