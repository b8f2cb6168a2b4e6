ebb_add_plugin_module(ebb-libraries
  Heap.cpp
  StandIns.cpp)
ebb_add_stand_ins(ebb-libraries standardBitcode
  stand_ins/string.cpp)
