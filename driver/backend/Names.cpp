//===- Names.cpp - Names that an edit elsewhere does not change -----------===//

#include "driver/backend/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace ebb {

static std::string withoutCounters(StringRef Name) {
  SmallVector<StringRef> Parts;
  Name.split(Parts, '.', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  erase_if(Parts, [](StringRef Part) { return all_of(Part, isDigit); });
  return Parts.empty() ? "unnamed" : join(Parts, ".");
}

static std::string shortHash(StringRef Text) { return utostr(xxh3_64bits(Text) >> 32); }

/// The first in the alphabet of the functions that use a constant. Empty if there is none.
static std::string firstUserOf(const Constant &Used) {
  std::string First;
  for (const User *By : Used.users()) {
    std::string Name;
    if (const auto *I = dyn_cast<Instruction>(By))
      Name = withoutCounters(I->getFunction()->getName());
    else if (isa<ConstantExpr>(By))
      Name = firstUserOf(*cast<Constant>(By));
    if (First.empty() || (!Name.empty() && Name < First))
      First = Name;
  }
  return First;
}

/// What tells apart the variables that a compiler has named: their text, or else their user.
static std::string qualifierOf(const GlobalValue &Global) {
  const auto *Variable = dyn_cast<GlobalVariable>(&Global);
  if (Variable && Variable->isConstant() && Variable->hasInitializer())
    if (const auto *Data = dyn_cast<ConstantDataSequential>(Variable->getInitializer()))
      return "." + shortHash(Data->getRawDataValues());
  return Variable && Variable->hasPrivateLinkage() ? "." + shortHash(firstUserOf(*Variable)) : "";
}

SmallPtrSet<GlobalValue *, 8> findUsedSymbols(const Module &M) {
  SmallVector<GlobalValue *> Used;
  for (bool ByCompiler : {false, true})
    collectUsedGlobalVariables(M, Used, ByCompiler);
  return {Used.begin(), Used.end()};
}

void giveStableNames(Module &M) {
  SmallPtrSet<GlobalValue *, 8> Kept = findUsedSymbols(M);
  StringMap<unsigned> Counts;
  for (GlobalValue &Global : M.global_values()) {
    if (!Global.hasLocalLinkage() || Kept.contains(&Global))
      continue;
    std::string Name = withoutCounters(Global.getName()) + qualifierOf(Global);
    if (unsigned Earlier = Counts[Name]++)
      Name += ".n" + utostr(Earlier);
    Global.setName(Name + LocalSuffix);
  }
}

} // namespace ebb
