file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ebb/*.h ebb/*.hpp)
foreach(header IN LISTS headers)
  configure_file(${header} ${EBB_INCLUDE_DIR}/${header} COPYONLY)
endforeach()
