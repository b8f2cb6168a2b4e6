// Mapped files. Mapping one reads it, and a shared mapping that can be written is written back when
// it is synchronised or unmapped, and before another call reads the same bytes.
#ifndef EBB_RUNTIME_LIBRARIES_FILES_MAPPINGS_H
#define EBB_RUNTIME_LIBRARIES_FILES_MAPPINGS_H

#include "libraries/runtime/files/place.h"

#include <sys/types.h>

namespace ebb::runtime::files {

// The memory calls, in replays too.
void noteMapped(void *address, size_t bytes, int access, int flags, int descriptor, off_t offset);
void noteSynchronised(void *address, size_t bytes);
/// With `stays`, the memory is kept for replays, which must not see later changes of the file.
void noteUnmapped(void *address, size_t bytes, bool stays);

/// Before a stretch of a file is read, and after one has been written.
void writeBackMappings(Stretch from);
void refreshMappings(Stretch to);

// In first runs.
void noteResized(MediumId medium, uint64_t size);
/// Takes in the shared mappings of a file that are older than the request.
void adoptEarlierMappings(const struct stat &file, MediumId medium);

} // namespace ebb::runtime::files

#endif
