# ebb_differentiate(TARGET...) compiles and links these targets with ebb.
#
# It puts the launcher before their compilers, so the rest of the project may stay with GCC. The
# global property EBB_ROOT names the build or install tree.

function(ebb_differentiate)
  if(CMAKE_VERSION VERSION_LESS 3.21 OR NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "ebb: ebb_differentiate needs CMake 3.21 or later, with Make or Ninja. "
                        "Otherwise configure with CC=\"ebb mpicc\" and CXX=\"ebb mpicxx\".")
  endif()
  get_property(root GLOBAL PROPERTY EBB_ROOT)
  foreach(target IN LISTS ARGN)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "ebb: '${target}' is not a target. Call ebb_differentiate after "
                          "add_executable or add_library.")
    endif()
    foreach(property C_COMPILER_LAUNCHER CXX_COMPILER_LAUNCHER Fortran_COMPILER_LAUNCHER)
      # The launcher runs a ccache itself, so that the cache sees the real command.
      get_property(others TARGET ${target} PROPERTY ${property})
      set_property(TARGET ${target} PROPERTY ${property} ${root}/bin/ebb ${others})
    endforeach()
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type MATCHES "EXECUTABLE|SHARED|MODULE")
      # Unlike <LANG>_LINKER_LAUNCHER, this serves Fortran too.
      set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "\"${root}/bin/ebb\"")
    endif()
    # For editors, which read the compile commands without the launcher.
    target_include_directories(${target} BEFORE PRIVATE ${root}/lib/ebb/include)
    if(TARGET ebb-toolchain)
      add_dependencies(${target} ebb-toolchain)
    endif()
  endforeach()
endfunction()
