//===- Summaries.cpp - What flang's runtime does with pointers ------------===//
//
// A descriptor starts with the address of its array. It may also lead to the description of a
// derived type, and from there the runtime calls final procedures, sets pointers to their initial
// targets, and hands out tables of bound procedures. The rows leave all that out, so they hold only
// in a program that has none of it.
//
//===----------------------------------------------------------------------===//

#include "fortran/pass/Summaries.h"

#include "ebb/ebb.h"
#include "fortran/pass/EntryPoints.h"
#include "libraries/pass/NameTable.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ebb::fortran {

using enum PointerEffect::Kind;
using Table = NameTable<Summary>;

/// flang's own globals have names with parts such as Xdt, which no name of the user's can have.
static bool describesType(const GlobalValue &Global) {
  return Global.getName().starts_with("_Q") && Global.getName().contains("EX");
}

static bool leadsOutOfTypes(const Value *Part) {
  if (const auto *Global = dyn_cast<GlobalValue>(Part))
    return !describesType(*Global);
  return any_of(cast<User>(Part)->operands(), leadsOutOfTypes);
}

/// ebb_wrt and its kin put no address where the program could find it.
static Summary summarizeVariable(const CallBase &Call) {
  const auto *Role = dyn_cast<ConstantInt>(Call.getArgOperand(1));
  if (Role && Role->equalsInt(EBB_CONSTANT))
    return {{Changes, 0}};
  return {{Changes, 0}, {IsInput, Pointers::behind(2)}, {IsResult, Pointers::behind(3)}};
}

std::optional<Summary> RuntimeSummaries::find(StringRef Name, const CallBase &Call,
                                              bool InRequest) {
  if (Name == "__ebb_fortran_variable")
    return summarizeVariable(Call);
  auto Array = Pointers::behind;
  // clang-format off
  static const Table::Row Rows[] = {
      {{}, "ioOutput{Descriptor,Ascii} ioBeginExternal* ioSet* ioBeginOpen* ioBeginClose "
           "StopStatement* ReportFatalUserError Size{,Dim} LboundDim IsContiguous PointerIsAssociated* "
           "{Sum,Product,Maxval,Minval,DotProduct}{Real,Integer}? Norm2_? All Any Count "
           "CharacterCompareScalar* LenTrim? Index? Scan? Verify?"},
      {{{Writes, 1}}, "ioInput{Ascii,Integer,Logical,Real32,Real64} ioGetNewUnit"},
      {{{Writes, Array(1)}}, "ioInputDescriptor"},
      {{{Writes, Array(0)}}, "RandomNumber"},
  };
  // A deep copy counts as an alias of its source, which is only safe outside a request. The clones
  // have stand-ins for these.
  static const Table::Row SetUpRows[] = {
      {{{Changes, 0}}, "{Allocatable,Pointer}{SetBounds,ApplyMold} AllocatableInit* PointerNullify*"},
      {{{Aliases, Array(0), Array(1)}, {Changes, 0}}, "PointerAssociate{,LowerBounds,Remapping}"},
      {{{Allocates, Array(0)}, {Changes, 0}, {Changes, 2}}, "{Allocatable,Pointer}Allocate"},
      {{{Changes, Array(0)}}, "Initialize"},
      {{{Allocates, Array(0)}, {Copies, Array(0), Array(1)}, {Changes, Array(0)}},
       "Assign AssignTemporary AssignExplicitLengthCharacter"},
      {{{Changes, 0}, {Changes, Array(0)}}, "{Allocatable,Pointer}Deallocate Destroy"},
      {{{Allocates, Array(0)}}, "Trim Adjustl Adjustr Repeat"},
  };
  // clang-format on
  static const Table Anywhere{Rows}, Outside{Rows, SetUpRows};
  const Summary *Found =
      Name.consume_front(RuntimePrefix) ? (InRequest ? Anywhere : Outside).find(Name) : nullptr;
  if (Found && !TypesArePlain)
    TypesArePlain = none_of(Call.getModule()->globals(), [](const GlobalVariable &Global) {
      return describesType(Global) && any_of(Global.operands(), leadsOutOfTypes);
    });
  return Found && *TypesArePlain ? std::optional(*Found) : std::nullopt;
}

} // namespace ebb::fortran
