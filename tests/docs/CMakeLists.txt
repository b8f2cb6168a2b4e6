ebb_add_command_test(readme COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/readme ${PROJECT_BINARY_DIR})
ebb_add_command_test(tutorial
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/follow ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/docs/guide/tutorial.md)
ebb_add_command_test(links COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/links ${PROJECT_SOURCE_DIR})
