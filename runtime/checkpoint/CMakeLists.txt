target_sources(ebb PRIVATE
  byte_set.cpp
  peers.cpp
  stacks.cpp
  state.cpp
  step_journal.cpp)
