//===- NameTable.h - Tables of foreign functions --------------------------===//

#ifndef EBB_LIBRARIES_PASS_NAMETABLE_H
#define EBB_LIBRARIES_PASS_NAMETABLE_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/GlobPattern.h"

#include <vector>

namespace ebb {

/// Finds the row that names a function. Names win over globs, and earlier globs over later ones.
template <class T> class NameTable {
public:
  struct Row {
    T Value;
    /// Names and globs, with spaces between them.
    llvm::StringLiteral Functions;
  };

  /// The rows must outlive the table.
  NameTable(std::initializer_list<llvm::ArrayRef<Row>> Parts) {
    for (llvm::ArrayRef<Row> Part : Parts)
      for (const Row &R : Part)
        for (llvm::StringRef Name : llvm::split(R.Functions, ' '))
          add(Name, R.Value);
  }

  const T *find(llvm::StringRef Name) const {
    if (const T *Value = Names.lookup(Name))
      return Value;
    for (auto &[Glob, Value] : Globs)
      if (Glob.match(Name))
        return Value;
    return nullptr;
  }

private:
  void add(llvm::StringRef Name, const T &Value) {
    constexpr size_t MostAlternatives = 64;
    if (Name.find_first_of("*?[{") == llvm::StringRef::npos)
      Names[Name] = &Value;
    else
      Globs.emplace_back(llvm::cantFail(llvm::GlobPattern::create(Name, MostAlternatives)), &Value);
  }

  llvm::StringMap<const T *> Names;
  std::vector<std::pair<llvm::GlobPattern, const T *>> Globs;
};

} // namespace ebb

#endif
