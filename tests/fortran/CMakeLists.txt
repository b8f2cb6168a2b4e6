if(NOT EBB_FLANG)
  return()
endif()

# At -O0 flang leaves every array operation to its runtime library, and at -O2 it inlines many.
set(serial arrays.f90 objects.f90 effects.f90 legacy.f arguments.f90 serial.c)
ebb_add_program_test(serial SOURCES ${serial} FLAGS -w)
ebb_add_program_test(serial-O0 SOURCES ${serial} FLAGS -w -O0 -g ENVIRONMENT EBB_ANALYSES=off)
ebb_add_run(unsupported-intrinsic PROGRAM serial-O0 ARGS unsupported_intrinsic
  MESSAGE "Reduce" "effects.f90:[0-9]+" "Write the intrinsic as a loop")

ebb_add_program_test(parallel SOURCES parallel.f90 parallel.c RANKS 1 3 THREADS 3)

ebb_add_program_test(shares SOURCES shares.f90 RANKS 3)

ebb_add_program_test(requests SOURCES requests.f90 FLAGS -g)
ebb_add_run(strided PROGRAM requests ARGS strided MESSAGE "ebb_wrt: the array is not contiguous")
ebb_add_run(sizes PROGRAM requests ARGS sizes MESSAGE "differ from the values in type, kind or size")
ebb_add_run(integers PROGRAM requests ARGS integers MESSAGE "ebb_output: the array is neither real")
ebb_add_run(lanes PROGRAM requests ARGS lanes MESSAGE "2 times the size .* has 1 lanes")
ebb_add_run(matrix PROGRAM requests ARGS matrix MESSAGE "is 2 by 2. Make it 2 by 4")
ebb_add_run(products PROGRAM requests ARGS products MESSAGE "products lacks an input")
ebb_add_run(assumed-size PROGRAM requests ARGS assumed-size MESSAGE "Give a section such as")
ebb_add_run(defined-input PROGRAM requests ARGS defined-input MESSAGE "user-defined input procedure")

# gfortran compresses its module files with gzip.
set(foreign ${CMAKE_CURRENT_BINARY_DIR}/built_by_gfortran.mod)
file(ARCHIVE_CREATE OUTPUT ${foreign} PATHS ${CMAKE_CURRENT_LIST_FILE} FORMAT raw COMPRESSION GZip)
ebb_add_program(foreign-module SOURCES foreign_module.f90 FLAGS -I${CMAKE_CURRENT_BINARY_DIR}
  MESSAGE "built_by_gfortran.mod was written by gfortran" "rebuild the library")

ebb_add_program_test(binding SOURCES binding.f90 binding.c)
ebb_add_program_test(matmul SOURCES matmul.f90 FLAGS -O3 -march=native)
ebb_add_program_test(hosts SOURCES hosts.f90)
ebb_add_program_test(strides SOURCES strides.f90 PRINTS "cut at  2  2")
ebb_add_program_test(components SOURCES components.f90 ENVIRONMENT EBB_PRINT_PLANS=on
  BUILD_PRINTS "parallel, chain of 3")
