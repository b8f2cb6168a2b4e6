ebb_add_unit_test(runtime-test SOURCES runtime_test.cpp LIBS ebb ebb-libraries-runtime)
