//===- MemoryResources.h - Source for the resources of std::pmr -----------===//
//
// A stand-in cannot serve here. A resource is often made before the request, is reached through the
// library's own table of virtual functions, and keeps its blocks in a form that only the library
// knows. So the whole program gets ebb's definitions instead (stand_ins/memory_resources.cpp),
// which are then differentiated like an allocator of its own.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_LIBRARIES_PASS_MEMORYRESOURCES_H
#define EBB_LIBRARIES_PASS_MEMORYRESOURCES_H

#include <string_view>

namespace llvm {
class Module;
} // namespace llvm

namespace ebb {

/// Adds the definitions to a file that refers to any of them. Returns whether it did.
bool defineMemoryResources(llvm::Module &M);

std::string_view memoryResourcesBitcode();

} // namespace ebb

#endif
