//===- RowTables.cpp - Arrays whose rows lie behind pointers --------------===//

#include "core/analysis/RowTables.h"

#include "core/analysis/Offsets.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace ebb {

Value *RowTables::arrayOf(Instruction &Access, const Loop &Own) {
  auto BaseOf = [&](Instruction *Any) {
    const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(addressOf(Any, SE)));
    return Base ? Base->getValue() : nullptr;
  };
  auto OffsetOf = [&](Instruction *Any) { return SE.removePointerBase(addressOf(Any, SE)); };
  auto *Row = dyn_cast_if_present<LoadInst>(BaseOf(&Access));
  if (!Row || !Nest.contains(Row) || (Own.contains(Row) && !isa<SCEVConstant>(OffsetOf(&Access))))
    return nullptr;
  unsigned Levels = 0;
  Value *Table = Row;
  for (; isa_and_present<LoadInst>(Table) && !Nest.isLoopInvariant(Table); ++Levels)
    Table = BaseOf(cast<LoadInst>(Table));
  if (!Table || !Nest.isLoopInvariant(Table))
    return nullptr;
  HasSimpleRows |= &Own == &Nest || Own.getParentLoop()->contains(Row);
  auto [Residue, Modulus] = congruenceOf(OffsetOf(Row));
  int64_t Field = Modulus ? (Residue % Modulus + Modulus) % Modulus : Residue;
  return Arrays.try_emplace({Table, Levels, Field}, Row).first->second;
}

} // namespace ebb
