# The install tree and its packages. No file in the tree names the prefix, so it may be moved.

install(TARGETS ebb-launcher DESTINATION bin)
install(DIRECTORY ${EBB_LIB_DIR} DESTINATION lib USE_SOURCE_PERMISSIONS PATTERN include EXCLUDE)
install(DIRECTORY ${EBB_INCLUDE_DIR}/ebb DESTINATION include)

# The launcher names lib/ebb/include with -I. The prefix's own include/ would not do: it may hold
# other software's headers, and gfortran must not find flang's mpi.mod there.
install(DIRECTORY ${EBB_INCLUDE_DIR}/ DESTINATION lib/ebb/include
  FILES_MATCHING PATTERN *.mod PATTERN ebb EXCLUDE PATTERN CMakeFiles EXCLUDE)
set(generated ${PROJECT_BINARY_DIR}/package)
file(MAKE_DIRECTORY ${generated})
file(CREATE_LINK ../../../include/ebb ${generated}/ebb SYMBOLIC)
install(FILES ${generated}/ebb DESTINATION lib/ebb/include)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/ebb)
write_basic_package_version_file(${package}/ebb-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/package/ebb-config.cmake ${package} COPYONLY)
configure_file(cmake/package/Differentiate.cmake ${package} COPYONLY)
install(DIRECTORY ${package} DESTINATION lib/cmake)

install(CODE "
  set(root [[${PROJECT_BINARY_DIR}]])
  set(version [[${PROJECT_VERSION}]])
  set(description [[${PROJECT_DESCRIPTION}]])
  set(output [[${generated}/ebb.pc]])
  include([[${PROJECT_SOURCE_DIR}/cmake/PkgConfig.cmake]])")
install(FILES ${generated}/ebb.pc DESTINATION lib/pkgconfig)

install(DIRECTORY bindings/julia DESTINATION share/ebb PATTERN Manifest.toml EXCLUDE)
install(DIRECTORY bindings/python DESTINATION share/ebb FILES_MATCHING PATTERN *.py PATTERN py.typed
  PATTERN __pycache__ EXCLUDE PATTERN *.egg-info EXCLUDE)

install(FILES docs/ebb.1 DESTINATION share/man/man1)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/ebb)
install(DIRECTORY docs examples DESTINATION share/doc/ebb USE_SOURCE_PERMISSIONS
  PATTERN ebb.1 EXCLUDE)

set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The ebb project")
set(CPACK_PACKAGE_DESCRIPTION "An LLVM plugin and a runtime that differentiate C, C++ and Fortran.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${llvm}, lld-${llvm}, g++")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libjemalloc2, libomp-${llvm}-dev, libopenmpi-dev, openmpi-bin")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "flang-${llvm}, libflang-${llvm}-dev")
include(CPack)
