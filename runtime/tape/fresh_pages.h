// The kernel clears each page when it is first touched, which takes about as long as the sweep that
// fills it. So a process that may use a second core has a thread touch the tape's pages ahead of
// the sweep. That changes no byte, and nothing waits for it.
#ifndef EBB_RUNTIME_TAPE_FRESH_PAGES_H
#define EBB_RUNTIME_TAPE_FRESH_PAGES_H

#include <span>

namespace ebb::runtime {

/// Starts on a new mapping of huge pages, unless it is still at an earlier one.
void fetchPagesAhead(std::span<char> mapping);

/// While this holds, the mapping must stay.
bool isFetchingPages();

/// For each meeting of all ranks while they tape. Ranks that meet often, and come to their huge
/// pages at different times, would each wait for the others' too. So at every so many meetings, all
/// touch as many pages as they have filled since the last time.
void fetchPagesInStep();

} // namespace ebb::runtime

#endif
