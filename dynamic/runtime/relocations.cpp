#include "dynamic/runtime/relocations.h"

#include <dlfcn.h>
#include <span>

extern "C" void *__tls_get_addr(void *moduleAndOffset);

namespace ebb::runtime::dynamic {
namespace {

const link_map *fileAround(const void *address) {
  Dl_info info;
  void *file;
  return dladdr1(address, &info, &file, RTLD_DL_LINKMAP) ? static_cast<link_map *>(file) : nullptr;
}

uintptr_t valueOf(const link_map &file, Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = file.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == tag)
      return entry->d_un.d_val;
  return 0;
}

/// The dynamic linker has added the file's base already, unless the entries are read-only.
template <class Row> const Row *tableOf(const link_map &file, Elf64_Sxword tag) {
  const uintptr_t address = valueOf(file, tag);
  return reinterpret_cast<const Row *>(address < file.l_addr ? address + file.l_addr : address);
}

} // namespace

Relocations::Relocations(const abi::Module &module)
    : module(module), file(fileAround(&module)), symbols(tableOf<Elf64_Sym>(*file, DT_SYMTAB)) {
  const char *texts = tableOf<char>(*file, DT_STRTAB);
  for (auto [table, bytes] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}})
    for (const Elf64_Rela &each :
         std::span(tableOf<Elf64_Rela>(*file, table), valueOf(*file, bytes) / sizeof(Elf64_Rela)))
      if (const size_t index = ELF64_R_SYM(each.r_info))
        byName.emplace(texts + symbols[index].st_name, &each);
}

void **Relocations::slotOf(const Elf64_Rela &relocation) const {
  return reinterpret_cast<void **>(file->l_addr + relocation.r_offset);
}

/// Until then the slot leads to a stub in the module itself.
bool Relocations::awaitsCall(const Elf64_Rela &relocation) const {
  const Elf64_Sym &symbol = symbols[ELF64_R_SYM(relocation.r_info)];
  return ELF64_R_TYPE(relocation.r_info) == R_X86_64_JUMP_SLOT &&
         ELF64_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC &&
         reinterpret_cast<uintptr_t>(*slotOf(relocation)) != file->l_addr + symbol.st_value &&
         fileAround(*slotOf(relocation)) == file;
}

const void *Relocations::meaningOf(const char *symbol) const {
  const void *found = module.lookUp(symbol);
  for (auto [each, end] = byName.equal_range(symbol); each != end; ++each) {
    const Elf64_Rela &relocation = *each->second;
    void **slot = slotOf(relocation);
    const auto type = ELF64_R_TYPE(relocation.r_info);
    if (type == R_X86_64_DTPMOD64)
      return __tls_get_addr(static_cast<void *>(slot));
    if (type == R_X86_64_TPOFF64)
      return static_cast<char *>(__builtin_thread_pointer()) + reinterpret_cast<intptr_t>(*slot);
    if ((type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT) || *slot == found ||
        awaitsCall(relocation))
      continue;
    // One file may have several versions of a name. The executable, whose name is empty, has
    // always come first, but may only have a stub that stands for a function's address.
    if (const link_map *now = fileAround(found); !now || (now != fileAround(*slot) && *now->l_name))
      return *slot;
  }
  return found;
}

void Relocations::bind(const char *symbol) const {
  for (auto [each, end] = byName.equal_range(symbol); each != end; ++each)
    if (void *found = module.lookUp(symbol); found && awaitsCall(*each->second))
      *slotOf(*each->second) = found;
}

} // namespace ebb::runtime::dynamic
