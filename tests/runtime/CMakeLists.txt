ebb_add_unit_test(runtime-test SOURCES environment_test.cpp runtime_test.cpp
  LIBS ebb ebb-libraries-runtime)
