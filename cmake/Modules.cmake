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
      CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${EBB_CCACHE})
endif()

# Everything that `ebb cc` needs. Whatever is built with the launcher depends on this.
add_custom_target(ebb-toolchain)

# Assertions stay on: a stop is better than a wrong derivative.
add_library(ebb-plugin-options INTERFACE)
target_include_directories(ebb-plugin-options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(ebb-plugin-options SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(ebb-plugin-options INTERFACE -O2 -UNDEBUG -fno-exceptions
  -fvisibility-inlines-hidden ${EBB_LLVM_WARNINGS})

# Reading these would take three quarters of each file's time.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(ebb-precompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(ebb-precompiled PRIVATE ebb-plugin-options)
target_compile_options(ebb-precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
target_precompile_headers(ebb-precompiled PRIVATE
  <llvm/Analysis/AliasAnalysis.h> <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h>
  <llvm/IR/Dominators.h> <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h> <llvm/Transforms/Utils/Cloning.h> <llvm/Transforms/Utils/ScalarEvolutionExpander.h>)

function(ebb_add_plugin_module name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE ebb-plugin-options)
  target_precompile_headers(${name} REUSE_FROM ebb-precompiled)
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
