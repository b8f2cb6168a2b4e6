ebb_add_plugin_module(ebb-driver Exports.cpp Handlers.cpp Options.cpp Plugin.cpp Requests.cpp
  Signature.cpp Temporaries.cpp)
ebb_add_plugin_module(ebb-backend backend/Backend.cpp backend/Extraction.cpp backend/Linker.cpp
  backend/Names.cpp backend/ObjectCache.cpp backend/Partition.cpp backend/Progress.cpp)
set_source_files_properties(Plugin.cpp PROPERTIES COMPILE_DEFINITIONS EBB_VERSION="${PROJECT_VERSION}")

# LLVM's symbols come from the compiler or linker that loads the plugin.
get_property(modules GLOBAL PROPERTY EBB_PLUGIN_MODULES)
add_library(ebb-passes SHARED)
target_link_libraries(ebb-passes PRIVATE ${modules})

add_library(ebb-plugin MODULE Loader.cpp)
target_include_directories(ebb-plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set_target_properties(ebb-plugin PROPERTIES PREFIX "")
set_target_properties(ebb-plugin ebb-passes PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${EBB_LIB_DIR})
add_dependencies(ebb-plugin ebb-passes)
add_dependencies(ebb-toolchain ebb-plugin)

add_subdirectory(launcher)
