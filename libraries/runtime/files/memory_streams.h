// The FILEs of fmemopen and open_memstream, which write the program's memory. Code compiled with
// ebb opens them here, outside requests too.
//
// Within a request the first kind is flushed after each write, so that one call changes one known
// stretch. The second kind grows in a block of the library's, and the program gets a copy from
// heap.h at each flush. A replay makes the same copy, and touches no FILE.
#ifndef EBB_RUNTIME_LIBRARIES_FILES_MEMORY_STREAMS_H
#define EBB_RUNTIME_LIBRARIES_FILES_MEMORY_STREAMS_H

#include "libraries/runtime/files/bytes.h"

#include <cstdio>

namespace ebb::runtime::files {

/// Where a FILE without a descriptor stands, and the room from there on (see Cursor).
std::pair<Place, size_t> locateInMemory(FILE *file, bool writing);

/// Around fflush and fclose of any FILE.
void beforeFlush(FILE *file);
void afterFlush(FILE *file, bool closed, Content content);

} // namespace ebb::runtime::files

#endif
