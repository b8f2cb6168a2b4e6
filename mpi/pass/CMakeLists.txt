ebb_add_plugin_module(ebb-mpi MPIHandler.cpp Summaries.cpp)
