ebb_add_unit_test(stand-ins-test SOURCES stand_ins_test.cpp LIBS ebb-libraries ebb-core LLVM)
