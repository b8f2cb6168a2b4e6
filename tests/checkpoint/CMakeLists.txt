ebb_add_unit_test(schedule-test SOURCES schedule_test.cpp LIBS ebb-schedules)
ebb_add_unit_test(storage-test SOURCES storage_test.cpp LIBS ebb)
