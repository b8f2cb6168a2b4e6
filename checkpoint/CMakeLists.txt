ebb_add_plugin_module(ebb-checkpoint
  Accesses.cpp
  Checkpoint.cpp
  ForeignReads.cpp
  Frees.cpp
  Markers.cpp
  Objects.cpp
  Outlining.cpp)
