# Source that stands in for library functions. See libraries/pass/StandIns.h.

# Compiles C and C++ sources to one bitcode file and embeds it in a plugin module, where
# `std::string_view ebb::<name>()` returns it. Loops stay as they are written: the code is vectorised
# after it has been differentiated. It then has its caller's processor, but rounds as the library does.
function(ebb_add_stand_ins module name)
  set(flags -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fno-math-errno -ffp-contract=off
      -fPIC -Xclang -mno-constructor-aliases -Wall -Wextra -I${PROJECT_SOURCE_DIR}
      -I${PROJECT_SOURCE_DIR}/include)
  if(CMAKE_COMPILE_WARNING_AS_ERROR)
    list(APPEND flags -Werror)
  endif()
  set(parts)
  foreach(source IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${source} stem)
    set(part ${CMAKE_CURRENT_BINARY_DIR}/${stem}.bc)
    set(standard -std=c++20)
    if(source MATCHES "\\.c$")
      set(standard -std=gnu17)
    endif()
    add_custom_command(OUTPUT ${part} DEPENDS ${source} DEPFILE ${part}.d VERBATIM
      COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang ${standard} ${flags} -MD -MF ${part}.d -emit-llvm
              -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${part})
    list(APPEND parts ${part})
  endforeach()

  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
  add_custom_command(OUTPUT ${bitcode} DEPENDS ${parts} VERBATIM
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${parts} -o ${bitcode})
  set(embedding ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbeddedBitcode.cpp.in ${embedding} @ONLY)
  set_source_files_properties(${embedding} PROPERTIES OBJECT_DEPENDS ${bitcode})
  target_sources(${module} PRIVATE ${embedding})
endfunction()
