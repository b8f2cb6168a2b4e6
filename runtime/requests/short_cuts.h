// The short cuts that a derivative has had to follow (see core/shortcuts/ShortCuts.h), for
// ebb_check to name.
#ifndef EBB_RUNTIME_REQUESTS_SHORT_CUTS_H
#define EBB_RUNTIME_REQUESTS_SHORT_CUTS_H

#include <functional>
#include <string>
#include <vector>

namespace ebb::runtime {

/// Runs a directional derivative. Returns each place at which it took a branch because two numbers
/// were equal whose tangents were not.
std::vector<std::string> shortCutsTakenBy(const std::function<void()> &directional);

} // namespace ebb::runtime

#endif
