ebb_add_plugin_module(ebb-core
  Diagnostics.cpp
  Runtime.cpp)
