// What the dynamic linker has bound a module's names to. `dlsym` only tells what it would bind them
// to now, and that changes whenever a library is loaded or promoted with RTLD_GLOBAL.
#ifndef EBB_DYNAMIC_RUNTIME_RELOCATIONS_H
#define EBB_DYNAMIC_RUNTIME_RELOCATIONS_H

#include "dynamic/runtime/abi.h"

#include <link.h>
#include <string_view>
#include <unordered_map>

namespace ebb::runtime::dynamic {

class Relocations {
public:
  explicit Relocations(const abi::Module &module);

  /// Whether the module leaves a name to the dynamic linker at all.
  bool names(const char *symbol) const { return byName.contains(symbol); }
  /// What a name means to the module's code, or will at its first call.
  const void *meaningOf(const char *symbol) const;
  /// Binds a function that has not been called yet, as its first call would. A derivative stands
  /// for such a call, and no library that comes later may change its meaning.
  void bind(const char *symbol) const;

private:
  void **slotOf(const Elf64_Rela &relocation) const;
  bool awaitsCall(const Elf64_Rela &relocation) const;

  const abi::Module &module;
  const link_map *file;
  const Elf64_Sym *symbols;
  std::unordered_multimap<std::string_view, const Elf64_Rela *> byName;
};

} // namespace ebb::runtime::dynamic

#endif
