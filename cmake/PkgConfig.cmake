# Writes ebb.pc, when installing. The flags are the launcher's own, so the two cannot drift apart.
# Needs `root` (the build tree), `version`, `description` and `output`.

execute_process(COMMAND ${root}/bin/ebb settings OUTPUT_VARIABLE settings COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${root} root)
string(REPLACE "${root}/lib/ebb" "\${libdir}" settings "${settings}")
foreach(name OMPI_CC OMPI_CXX OMPI_FC CFLAGS LDFLAGS)
  string(REGEX MATCH "export ${name}='?([^'\n]*)" line "${settings}")
  set(${name} "${CMAKE_MATCH_1}")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/package/ebb.pc.in ${output} @ONLY)
