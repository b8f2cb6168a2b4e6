# Writes the modules `mpi` and `mpi_f08` from mpi.table.
# Usage, in the folder that is to get them: cmake -P Generate.cmake
cmake_minimum_required(VERSION 3.25)

set(type_any integer)
set(type_integer integer)
set(type_logical logical)
set(type_address "integer(MPI_ADDRESS_KIND)")
set(type_offset "integer(MPI_OFFSET_KIND)")
set(type_string "character(*)")
set(type_procedure external)

# Appends an argument's declaration to `plain`, for `mpi`, and to `typed`, for `mpi_f08`.
function(declare name kind)
  set(shape "")
  set(directive "")
  if(kind MATCHES "^(.*)\\[\\]$")
    set(kind ${CMAKE_MATCH_1})
    set(shape "(*)")
  elseif(kind STREQUAL "any")
    set(shape "(*)")
    set(directive "    !dir$ ignore_tkr ${name}\n")
  endif()
  if(DEFINED type_${kind})
    string(APPEND plain "    ${type_${kind}} :: ${name}${shape}\n${directive}")
    string(APPEND typed "    ${type_${kind}} :: ${name}${shape}\n${directive}")
  else()
    string(APPEND typed "    type(MPI_${kind}) :: ${name}${shape}\n")
    if(kind STREQUAL "Status")
      set(shape "(*)")
    endif()
    string(APPEND plain "    integer :: ${name}${shape}\n")
  endif()
  return(PROPAGATE plain typed)
endfunction()

function(add_subroutine name)
  set(plain "")
  set(typed "")
  set(arguments "")
  foreach(argument IN LISTS ARGN)
    set(kind integer)
    if(argument MATCHES "^(.*)/(.*)$")
      set(argument ${CMAKE_MATCH_1})
      set(kind ${CMAKE_MATCH_2})
    elseif(DEFINED kind_of_${argument})
      set(kind ${kind_of_${argument}})
    endif()
    declare(${argument} ${kind})
    string(APPEND arguments "${argument}, &\n        ")
  endforeach()

  string(APPEND interfaces "
  subroutine MPI_${name}(${arguments}ierror)
    import :: MPI_ADDRESS_KIND, MPI_OFFSET_KIND
${plain}    integer :: ierror
  end subroutine
")
  string(APPEND declarations "
  private :: ${name}_f08
  interface MPI_${name}
    module procedure ${name}_f08
  end interface
")
  string(APPEND procedures "
  subroutine ${name}_f08(${arguments}ierror)
${typed}    integer, optional, intent(out) :: ierror
    integer :: code
    external :: MPI_${name}
    call MPI_${name}(${arguments}code)
    if (present(ierror)) ierror = code
  end subroutine
")
  return(PROPAGATE interfaces declarations procedures)
endfunction()

function(add_comparison type name operator)
  string(APPEND declarations "
  private :: ${type}_${name}
  interface operator(${operator})
    module procedure ${type}_${name}
  end interface
")
  string(APPEND procedures "
  elemental logical function ${type}_${name}(a, b)
    type(MPI_${type}), intent(in) :: a, b
    ${type}_${name} = a%MPI_VAL ${operator} b%MPI_VAL
  end function
")
  return(PROPAGATE declarations procedures)
endfunction()

function(add_handles type)
  if(NOT type IN_LIST handle_types)
    list(APPEND handle_types ${type})
    string(APPEND declarations "
  type, bind(c) :: MPI_${type}
    integer :: MPI_VAL
  end type
")
    add_comparison(${type} equal ==)
    add_comparison(${type} unequal /=)
  endif()
  foreach(constant IN LISTS ARGN)
    string(APPEND renamings "  use ebb_mpi_constants, raw_${constant} => MPI_${constant}\n")
    string(APPEND declarations "  private :: raw_${constant}
  type(MPI_${type}), parameter :: MPI_${constant} = MPI_${type}(raw_${constant})
")
  endforeach()
  return(PROPAGATE handle_types renamings declarations procedures)
endfunction()

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/mpi.table rows REGEX "^[^#]")
foreach(row IN LISTS rows)
  if(NOT row MATCHES "^(handle |argument |\\+|)([^ ]+):(.*)$")
    message(FATAL_ERROR "mpi.table: cannot read '${row}'")
  endif()
  set(form "${CMAKE_MATCH_1}")
  set(subject ${CMAKE_MATCH_2})
  string(REGEX MATCHALL "[^ ]+" words "${CMAKE_MATCH_3}")
  if(form STREQUAL "handle ")
    add_handles(${subject} ${words})
  elseif(form STREQUAL "argument ")
    foreach(name IN LISTS words)
      set(kind_of_${name} ${subject})
    endforeach()
  else()
    add_subroutine(${subject} ${words})
  endif()
  if(form STREQUAL "+")
    string(TOLOWER ${subject} subject)
    add_subroutine(I${subject} ${words} request)
  endif()
endforeach()

foreach(source mpi.f90 mpi_f08.f90)
  file(REMOVE ${source})
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${source}.in ${source} @ONLY)
endforeach()
