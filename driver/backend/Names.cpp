//===- Names.cpp - Names that an edit elsewhere does not change -----------===//

#include "driver/backend/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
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

/// What tells apart the variables that a compiler has named: their text, or else their first user.
static DenseMap<const Value *, std::string> findQualifiers(const Module &M) {
  DenseMap<const Value *, std::string> Qualifiers;
  for (const GlobalVariable &Variable : M.globals())
    if (Variable.isConstant() && Variable.hasInitializer())
      if (const auto *Data = dyn_cast<ConstantDataSequential>(Variable.getInitializer()))
        Qualifiers[&Variable] = "." + shortHash(Data->getRawDataValues());
  for (const Function &F : M) {
    std::string User = "." + shortHash(withoutCounters(F.getName()));
    for (const Instruction &I : instructions(F))
      for (const Value *Operand : I.operands())
        if (isa<Constant>(Operand))
          if (const auto *Variable = dyn_cast<GlobalVariable>(Operand->stripInBoundsOffsets());
              Variable && Variable->hasPrivateLinkage())
            Qualifiers.try_emplace(Variable, User);
  }
  return Qualifiers;
}

SmallPtrSet<GlobalValue *, 8> findUsedSymbols(const Module &M) {
  SmallVector<GlobalValue *> Used;
  for (bool ByCompiler : {false, true})
    collectUsedGlobalVariables(M, Used, ByCompiler);
  return {Used.begin(), Used.end()};
}

void giveStableNames(Module &M) {
  for (StructType *Each : M.getIdentifiedStructTypes())
    Each->setName("");
  SmallPtrSet<GlobalValue *, 8> Kept = findUsedSymbols(M);
  DenseMap<const Value *, std::string> Qualifiers = findQualifiers(M);
  StringMap<unsigned> Counts;
  for (GlobalValue &Global : M.global_values()) {
    if (!Global.hasLocalLinkage() || Kept.contains(&Global))
      continue;
    std::string Name = withoutCounters(Global.getName()) + Qualifiers.lookup(&Global);
    if (unsigned Earlier = Counts[Name]++)
      Name += ".n" + utostr(Earlier);
    Global.setName(Name + LocalSuffix);
  }
}

} // namespace ebb
