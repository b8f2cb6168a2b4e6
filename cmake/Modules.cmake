# How the parts of the plugin and of the runtime are built.

set(EBB_LLVM 19 CACHE STRING "The major version of the LLVM that ebb plugs into: 19 or 22")
find_package(LLVM ${EBB_LLVM}.1 REQUIRED CONFIG HINTS /usr/lib/llvm-${EBB_LLVM})
if(LLVM_VERSION_MAJOR GREATER 19)
  # It deprecates spellings that the code shares with LLVM 19.
  set(EBB_LLVM_WARNINGS -Wno-deprecated-declarations)
endif()

find_program(EBB_CCACHE ccache)
if(EBB_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_NOHASHDIR=1 ${EBB_CCACHE})
endif()

# Everything that `ebb cc` needs. Whatever is built with the launcher depends on this.
add_custom_target(ebb-toolchain)

# A part of the plugin. Its time goes into LLVM's own passes, so -O1 costs users nothing and halves
# the build. Assertions stay on: a stop is better than a wrong derivative.
function(ebb_add_plugin_module name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_compile_options(${name} PRIVATE -O1 -UNDEBUG -fno-exceptions ${EBB_LLVM_WARNINGS})
  set_property(GLOBAL APPEND PROPERTY EBB_PLUGIN_MODULES ${name})
endfunction()

# An archive in lib/ebb. The launcher links them all, and a program takes only what it calls.
function(ebb_add_runtime_library name)
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${EBB_LIB_DIR})
  # Objects that only generated code calls join the link after LTO. By then the program's own copy
  # of an inline function may be gone, yet its COMDAT group would still displace ours.
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --remove-section=.group $<TARGET_FILE:${name}>)
  add_dependencies(ebb-toolchain ${name})
endfunction()
