file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ebb/*.h ebb/*.hpp)
foreach(header IN LISTS headers)
  configure_file(${header} ${EBB_INCLUDE_DIR}/${header} COPYONLY)
endforeach()

# The folder that the launcher names with -I. See cmake/Install.cmake.
file(MAKE_DIRECTORY ${EBB_LIB_DIR})
file(CREATE_LINK ../../include ${EBB_LIB_DIR}/include SYMBOLIC)
