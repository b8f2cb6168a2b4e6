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
#include "libraries/pass/StandIns.h"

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

static const auto Array = Pointers::behind;

// clang-format off
/// These serve arrays of any type and rank. A deep copy counts as an alias of its source, so the
/// components of both change.
static const Table &generalStandIns() {
  auto FilledFrom = [](int Source, int Further) -> Summary {
    return {{Allocates, Array(0)}, {Changes, 0}, {Changes, Array(0).andBeyond()},
            {Copies, Array(0), Array(Source)}, {Copies, Array(0), Array(Further)}};
  };
  static const Table::Row Rows[] = {
      {FilledFrom(1, 1), "_FortranAAssign{,Polymorphic,Temporary,ExplicitLengthCharacter} "
                         "_FortranA{CopyInAssign,Transpose,Spread,Cshift,CshiftVector} "
                         "_FortranATransfer{,Size} _FortranA{Sum,Product,Maxval,Minval,Norm2}Dim"},
      {FilledFrom(1, 2), "_FortranAMatmul*"},
      {FilledFrom(1, 3), "_FortranA{Reshape,Eoshift,EoshiftVector,Pack,Unpack}"},
      {{{Copies, Array(0), Array(1)}, {Changes, 1}, {Changes, Array(1)}}, "_FortranACopyOutAssign"},
      {{{Reads, Array(0)}, {Reads, Array(1)}}, "_FortranADotProductReal*"},
      {{{Copies, 0, Array(1)}, {Copies, 0, Array(2)}}, "_FortranACppDotProductComplex*"},

      // The other stand-ins share these (stand_ins/support.h).
      {{{Changes, Array(0)}}, "_ZN3ebb7fortran10initializeE*"},
      {{}, "_ZN3ebb7fortran8finalizeE*"},
      {{{Changes, Array(0).andBeyond()}}, "_ZN3ebb7fortran{20deallocate,17unshare}ComponentsE*"},
      {{{Copies, Array(0), Array(1)}}, "_ZN3ebb7fortran10copyValuesE*"},
  };
  static const Table All{Rows};
  return All;
}

static const Table &entryPoints() {
  auto From = Pointers::from;
  static const Table::Row Rows[] = {
      // Descriptors and storage.
      {{}, "Size{,Dim} LboundDim IsContiguous IsAssumedSize PointerIsAssociated*"},
      {{{Changes, 0}}, "{Allocatable,Pointer}{SetBounds,ApplyMold} AllocatableInit* PointerNullify* "
                       "Lbound Ubound Shape"},
      {{{Aliases, Array(0), Array(1)}, {Changes, 0}},
       "PointerAssociate{,LowerBounds,Remapping} CopyAndUpdateDescriptor"},
      {{{Allocates, Array(0)}, {Changes, 0}, {Changes, Array(2)}}, "{Allocatable,Pointer}Allocate"},
      {{{Allocates, Array(0)}, {Changes, 0}, {Changes, Array(3)}, {Copies, Array(0), Array(1)}},
       "{Allocatable,Pointer}AllocateSource"},
      {{{Changes, Array(0)}}, "Initialize"},
      {{{Changes, 0}, {Changes, Array(0).andBeyond()}, {Changes, Array(2)}},
       "{Allocatable,Pointer}Deallocate"},
      {{{Changes, Array(0).andBeyond()}}, "Destroy"},
      {{{Aliases, Array(0), Array(1)}, {Changes, 0}, {Changes, 1}, {Changes, Array(0).andBeyond()},
        {Changes, Array(4)}}, "MoveAlloc"},
      {{{Aliases, Array(0), 1}, {Allocates, Array(1)}}, "InitArrayConstructorVector"},
      {{{Copies, Array(0).andBeyond(), Array(1)}}, "PushArrayConstructorValue"},
      {{{Copies, Array(0).andBeyond(), 1}}, "PushArrayConstructorSimpleScalar"},

      // Intrinsics.
      {{{Reads, Array(0)}}, "{Sum,Product,Maxval,Minval}{Real,Integer}* Norm2_*"},
      {{}, "DotProduct{Integer*,Logical} All Any Count CharacterCompareScalar* LenTrim? Index? Scan? "
           "Verify? Mod{,ulo}{Real,Integer}* StopStatement* ReportFatalUserError"},
      {{{Allocates, Array(0)}, {Changes, 0}}, "{All,Any,Count}Dim {Max,Min,Find}loc*"},
      {{{Allocates, Array(0)}, {Changes, 0}, {Copies, Array(0), Array(1)}},
       "Trim Adjustl Adjustr Repeat"},

      // Input and output.
      {{}, "ioOutput{Descriptor,Ascii} ioBeginExternal* ioBeginUnformatted* ioBeginInternal*Input "
           "ioSet* ioBeginOpen* ioBeginClose ioBeginInquire{File,Unit}"},
      {{{Writes, Array(0)}}, "ioBeginInternalArray*Output RandomNumber"},
      {{{Writes, 0}}, "ioBeginInternal*Output"},
      {{{Writes, From(1)}}, "ioInput{Ascii,Integer,Logical,Real32,Real64,Complex32,Complex64} "
                            "ioGet{NewUnit,IoMsg} ioInquire*"},
      {{{Writes, Array(1)}}, "ioInputDescriptor"},
      {{{Writes, Pointers::within(1).andBeyond()}}, "ioInputNamelist"},
      {{{Reads, Pointers::within(1).andBeyond()}}, "ioOutputNamelist"},
      {{{Writes, Array(1)}, {Writes, Array(2)}, {Writes, Array(3)}}, "GetCommandArgument"},
  };
  static const Table All{Rows};
  return All;
}

/// What else stand-ins and the handler call.
static const Table &helpers() {
  static const Table::Row Rows[] = {
      {{}, "__ebb_fortran_{size,isContiguous,hasExtentsOf,mayOverlap,lines,integerAt,offset} "
           "__ebb_fortran_will_read_* ValidatePointerPayload flush_"},
      {{{Copies, Array(0), 1}, {Changes, 1}}, "__ebb_fortran_take_elements"},
      // These go with a call that is summarised itself, or that lets its variables escape.
      {{}, "__ebb_fortran_expect*"},
  };
  static const Table All{Rows};
  return All;
}
// clang-format on

bool RuntimeSummaries::areTypesPlain(const Module &M) {
  if (!TypesArePlain)
    TypesArePlain = none_of(M.globals(), [](const GlobalVariable &Global) {
      return describesType(Global) && any_of(Global.operands(), leadsOutOfTypes);
    });
  return *TypesArePlain;
}

bool RuntimeSummaries::replacesSourceOf(const Function &F) {
  return generalStandIns().find(nameOfStandIn(F)) && areTypesPlain(*F.getParent());
}

std::optional<Summary> RuntimeSummaries::find(StringRef Name, const CallBase &Call) {
  if (Name == "__ebb_fortran_variable")
    return summarizeVariable(Call);
  const Summary *Found = generalStandIns().find(Name);
  if (!Found && Name.consume_front(RuntimePrefix))
    Found = entryPoints().find(Name);
  else if (!Found)
    Found = helpers().find(Name);
  return Found && areTypesPlain(*Call.getModule()) ? std::optional(*Found) : std::nullopt;
}

} // namespace ebb::fortran
