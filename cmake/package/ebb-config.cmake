# find_package(ebb) defines ebb_differentiate().

include(${CMAKE_CURRENT_LIST_DIR}/Differentiate.cmake)
get_filename_component(_ebb_root ${CMAKE_CURRENT_LIST_DIR}/../../.. REALPATH)
set_property(GLOBAL PROPERTY EBB_ROOT ${_ebb_root})
unset(_ebb_root)
