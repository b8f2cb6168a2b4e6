ebb_add_runtime_library(ebb-files-runtime
  adjoints.cpp
  bytes.cpp
  calls.cpp
  cursor.cpp
  datasets.cpp
  formats.cpp
  log.cpp
  losses.cpp
  mappings.cpp
  marks.cpp
  memory_streams.cpp
  mmap.cpp
  place.cpp
  store.cpp
  text.cpp)
target_link_libraries(ebb-files-runtime PUBLIC ebb)
