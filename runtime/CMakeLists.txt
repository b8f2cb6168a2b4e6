# What every program needs. Each room includes only those before it. The first of all is abi/:
# what generated code, the plugin and the runtime agree on.
ebb_add_runtime_library(ebb
  # Messages, settings, and facts about the process.
  support/error.cpp
  support/headroom.cpp
  support/mappings.cpp
  support/read_only.cpp
  support/settings.cpp
  support/special_functions.cpp
  support/stacks.cpp
  support/unwinding.cpp

  # The tape, and the sweep and the request that a thread works for.
  tape/copies.cpp
  tape/float_environment.cpp
  tape/fresh_pages.cpp
  tape/inspector_cache.cpp
  tape/request.cpp
  tape/revisions.cpp
  tape/sweep.cpp
  tape/tape.cpp

  # Locks on the adjoints that threads share.
  threads/adjoint_lock.cpp
  threads/range_locks.cpp

  # The mirror, where derivatives live.
  shadow/address_space.cpp
  shadow/allowance.cpp
  shadow/derivatives.cpp
  shadow/faults.cpp
  shadow/mapping_watch.cpp
  shadow/mirror.cpp
  shadow/mirror_plane.cpp
  shadow/shared_updates.cpp
  shadow/stack_segments.cpp
  shadow/touch_log.cpp
  shadow/update_cache.cpp

  # All that lets code run again just as it ran before. The heap is part of that, since its pools
  # belong to the state that is restored, and a replay gets the first run's addresses.
  replay/byte_set.cpp
  replay/checksum.cpp
  replay/handles.cpp
  replay/heap.cpp
  replay/heap_api.cpp
  replay/kept_reads.cpp
  replay/peers.cpp
  replay/pinned_memory.cpp
  replay/rehearsal.cpp
  replay/replay.cpp
  replay/replay_log.cpp
  replay/rerun.cpp
  replay/state.cpp
  replay/tables.cpp
  replay/undo_log.cpp

  # One evaluation of an objective, and what it reports.
  requests/accessible.cpp
  requests/callback.cpp
  requests/evaluation.cpp
  requests/explain.cpp
  requests/finiteness.cpp
  requests/short_cuts.cpp
  requests/variables.cpp

  # The pattern of a sparse Jacobian, and the lanes that fill it.
  sparse/colouring.cpp
  sparse/search.cpp

  # The functions of <ebb/ebb.h> and <ebb/check.h>.
  api/api.cpp
  api/check.cpp
  api/errors.cpp
  api/exports.cpp
  api/jacobian.cpp
  api/recordings.cpp
  api/rounding.cpp
  api/sparse.cpp)
