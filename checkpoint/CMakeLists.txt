ebb_add_plugin_module(ebb-checkpoint
  Checkpoint.cpp
  Objects.cpp
  Outlining.cpp
  Writes.cpp)
