//===- Debugging.h - LLVM's debugging aids, on a release LLVM -------------===//
//
// The phases use LLVM_DEBUG, STATISTIC and DEBUG_COUNTER as LLVM's own passes do. LLVM's options
// cannot switch them on: a build without assertions has no -debug-only and prints nothing for
// -stats, and the linker reads -debug-counter before it has loaded the plugin. So the variable
// EBB_DEBUG holds a list, with commas, of these requests:
//
//   TOPIC         prints the LLVM_DEBUG lines of the files with this DEBUG_TYPE
//   TOPIC=0-3:7   carries out only these instances of an optimisation, to bisect it
//   stats         prints the statistics
//
// Only a counter changes the code that is generated, and no counter may change a derivative beyond
// its rounding, except that of long-ways at the special values themselves.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_DEBUGGING_H
#define EBB_CORE_SUPPORT_DEBUGGING_H

#include "llvm/ADT/Statistic.h"
#include "llvm/Support/Debug.h"
#include "llvm/Support/DebugCounter.h"
#include "llvm/Support/raw_ostream.h"

namespace llvm {
class LLVMContext;
class ModuleSlotTracker;
class Value;
} // namespace llvm

namespace ebb {

/// Follows a list of requests for as long as it lives. A mistake in the list fails the build.
class DebugSession {
public:
  DebugSession(llvm::StringRef Requests, llvm::LLVMContext &Context);
  DebugSession(const DebugSession &) = delete;
  ~DebugSession();

private:
  bool PrintsStatistics = false;
};

/// A value as LLVM prints it, on one line and without its metadata.
std::string describeValue(const llvm::Value &V, llvm::ModuleSlotTracker &Names);

} // namespace ebb

#endif
