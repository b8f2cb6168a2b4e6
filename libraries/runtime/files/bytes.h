// The derivatives of bytes that are written and read. A write is a copy into a place, and a read a
// copy out of one. All of these come after the transfer itself, in replays too.
#ifndef EBB_RUNTIME_LIBRARIES_FILES_BYTES_H
#define EBB_RUNTIME_LIBRARIES_FILES_BYTES_H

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

} // namespace ebb::runtime::files

#endif
