// The derivatives of bytes that are written and read. A write is a copy into a place, and a read a
// copy out of one. All of these come after the transfer itself, in replays too.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_BYTES_H
#define EBB_LIBRARIES_RUNTIME_FILES_BYTES_H

#include "libraries/runtime/files/place.h"

namespace ebb::runtime::files {

/// What the bytes may be, in a program that both prints and parses reals (marks.h).
enum class Content { Binary, Any, Line };

void noteWritten(Stretch to, const void *from, Content content = Content::Binary);
/// The memory must have been noted as overwritten just before.
void noteRead(Stretch from, const void *to, Content content = Content::Binary);
/// The bytes have gone where they may be used unseen.
void noteLost(const char *from, size_t bytes);
/// What was written depends on no input.
void noteFilled(Stretch to);

// The parts of these that text and mappings share.

/// Makes a deposit and returns its position.
uint64_t deposit(Stretch to, uint16_t planes, std::string_view tangents);
/// The same as noteWritten and noteRead, with no regard for the mappings of a file.
void depositFrom(Stretch to, const char *from, Content content = Content::Binary);
void withdrawTo(Stretch from, const char *to, Content content = Content::Binary);
std::vector<Piece> findPieces(Stretch from);

// Mapped files. Mapping one reads it, and a shared mapping that can be written is written back when
// it is synchronised or unmapped, and before another call reads the same bytes.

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
