//===- Linker.h - The lld that has loaded the plugin ----------------------===//
//
// A pass plugin is handed a module, and is neither told the linker's options nor asked for objects.
// So the options are read from the linker's command line, and objects enter the link in the way
// that members of archives do when generated code needs them. This is the one place that knows lld.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_BACKEND_LINKER_H
#define EBB_DRIVER_BACKEND_LINKER_H

#include "llvm/Support/MemoryBuffer.h"

#include <optional>
#include <string>

namespace llvm::lto {
struct Config;
} // namespace llvm::lto

namespace ebb {

class Linker {
public:
  /// Nothing in another host than lld, or if its command line asks for something that only its own
  /// backend does, such as saving its temporary files.
  static std::optional<Linker> findHost(unsigned Level);

  /// Sets up a backend like the linker's own, with ebb's passes in it.
  void configure(llvm::lto::Config &Backend) const;
  /// All that decides which object such a backend makes of a module.
  std::string describeBackend() const;

  /// Adds an object to the link. It may define what the linker has expected from the module.
  void addObject(std::unique_ptr<llvm::MemoryBuffer> Object) const;

private:
  Linker(unsigned Level, std::string Options) : Level(Level), Options(std::move(Options)) {}

  unsigned Level;
  std::string Options;
};

} // namespace ebb

#endif
