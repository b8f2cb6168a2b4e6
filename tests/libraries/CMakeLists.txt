ebb_add_unit_test(handlers-test SOURCES stand_ins_test.cpp standard_functions_test.cpp
  LIBS ebb-libraries ebb-core LLVM)
