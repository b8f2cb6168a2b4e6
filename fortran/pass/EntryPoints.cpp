//===- EntryPoints.cpp - The functions of flang's runtime -----------------===//

#include "fortran/pass/EntryPoints.h"

#include "libraries/pass/NameTable.h"

namespace ebb::fortran {
namespace {

using enum Behaviour;
using Table = NameTable<EntryPoint>;

constexpr Operand bytes(unsigned Argument, unsigned Size) {
  return {Operand::Bytes, Argument, Size};
}
constexpr Operand counted(unsigned Argument) { return {Operand::Counted, Argument}; }
constexpr Operand real(unsigned Argument, unsigned Size) { return {Operand::Real, Argument, Size}; }
constexpr Operand complex(unsigned Argument, unsigned Size) {
  return {Operand::Complex, Argument, Size};
}
constexpr Operand array(unsigned Argument) { return {Operand::Array, Argument}; }
constexpr Operand bounds(unsigned Argument) { return {Operand::Bounds, Argument}; }
constexpr Operand text(unsigned Argument, unsigned Length) {
  return {Operand::Text, Argument, Length};
}

// The names follow RuntimePrefix.

// clang-format off
constexpr Table::Row Descriptors[] = {
    {{UpdatesDescriptor}, "AllocatableInit* PointerNullify* PointerAssociateScalar"},
    {{UpdatesDescriptor}, "{Allocatable,Pointer}SetBounds"},
    {{UpdatesDescriptor, {bounds(1)}}, "{Allocatable,Pointer}ApplyMold PointerAssociate"},
    {{UpdatesDescriptor, {bounds(1), array(2)}}, "PointerAssociate{LowerBounds,Remapping}"},
    {{Pure, {bounds(0)}}, "ClassIs PointerIsAssociated IsAssumedSize IsContiguous"},
    {{Pure, {bounds(0)}}, "LboundDim Size SizeDim"},
    {{Pure, {bounds(1)}}, "Lbound Ubound Shape CopyAndUpdateDescriptor"},
    {{Pure, {bounds(0), bounds(1)}}, "ExtendsTypeOf SameTypeAs PointerIsAssociatedWith"},
};

/// Their results are integers or logicals, or are constant between jumps.
constexpr Table::Row Intrinsics[] = {
    {{AllocatesResult, {array(1)}}, "AllDim AnyDim CountDim ParityDim"},
    {{AllocatesResult, {array(1), array(5)}}, "IAllDim IAnyDim IParityDim"},
    {{AllocatesResult, {array(1), array(6)}}, "MaxlocDim MinlocDim"},
    {{AllocatesResult, {array(1), array(5)}}, "Maxloc* Minloc*"},
    {{AllocatesResult, {array(1), array(2), array(6)}}, "Findloc"},
    {{AllocatesResult, {array(1), array(2), array(7)}}, "FindlocDim"},
    {{AllocatesResult, {array(1), array(2)}}, "Matmul*Integer*Integer* Matmul*Logical*"},
    {{Pure, {array(0)}}, "All Any Count Parity"},
    {{Pure, {array(0), array(4)}}, "IAll* IAny* IParity* {Sum,Product,Maxval,Minval}Integer*"},
    {{Pure, {array(0), array(1)}}, "DotProductInteger* DotProductLogical"},
    {{Pure}, "{Mod,Modulo}Integer* Ceiling* Floor* Nint* Exponent* Spacing* IsFinite* IsNaN*"},
    {{Pure}, "Selected*Kind MapException"},
};

constexpr Table::Row Characters[] = {
    {{AllocatesResult, {array(1)}}, "Adjustl Adjustr LenTrim Repeat Trim"},
    {{AllocatesResult, {array(1), array(4)}}, "MaxvalCharacter MinvalCharacter"},
    {{AllocatesResult, {array(1), array(2)}}, "CharacterCompare"},
    {{AllocatesResult, {array(1), array(2), array(3)}}, "Index Scan Verify"},
    {{Pure, {array(0), array(1)}}, "CharacterCompareScalar"},
    {{Pure, {text(0, 2), text(1, 3)}}, "CharacterCompareScalar?"},
    {{Pure, {text(0, 1)}}, "LenTrim?"},
    {{Pure, {text(0, 1), text(2, 3)}}, "Index? Scan? Verify?"},
};
// clang-format on

constexpr Table::Row InputAndOutput[] = {
    {{BeginsStatement, {array(0)}}, "ioBeginInternalArray*Output"},
    {{BeginsStatement, {counted(0)}}, "ioBeginInternal*Output"},
    {{BeginsStatement}, "ioBegin*"},
    {{EndsStatement}, "ioEndIoStatement"},
    {{Once}, "ioEnableHandlers ioSet* ioOutput* ioGetAsynchronousId ioGetIoLength ioGetSize"},
    {{Once, {counted(1)}}, "ioInputAscii ioInputInteger ioGetIoMsg ioGetNewUnit"},
    {{Once, {counted(2)}}, "ioInquireCharacter ioInquireInteger64 ioCheckUnitNumberInRange*"},
    {{Once, {bytes(1, 1)}}, "ioInputLogical"},
    {{Once, {bytes(2, 1)}}, "ioInquireLogical ioInquirePendingId"},
    {{Once, {real(1, 4)}}, "ioInputReal32"},
    {{Once, {real(1, 8)}}, "ioInputReal64"},
    {{Once, {complex(1, 4)}}, "ioInputComplex32"},
    {{Once, {complex(1, 8)}}, "ioInputComplex64"},
    {{Once, {array(1)}}, "ioInputDescriptor"},
    {{Once, {Operand{Operand::DefinedIo, 2}, array(1)}}, "ioInputDerivedType"},
    {{Once, {Operand{Operand::Namelist, 1}}}, "ioInputNamelist"},
};

constexpr Table::Row World[] = {
    {{Pure}, "ArgumentCount GetPID StopStatement* ReportFatalUserError Abort Exit"},
    {{Once}, "CpuTime SystemClockCount* Sleep PauseStatement* RandomInit RandomSeed*Put"},
    {{Once, {array(0)}}, "RandomNumber RandomSeedGet RandomSeedSize GetCwd"},
    {{Once, {array(0), array(2)}}, "RandomSeed"},
    {{Once, {counted(0), counted(2), counted(4), array(8)}}, "DateAndTime"},
    {{Once, {array(0), array(1)}}, "Etime"},
    {{Once, {array(0), array(1), array(2)}}, "GetCommand"},
    {{Once, {array(1), array(2), array(3)}}, "GetCommandArgument"},
    {{Once, {array(1), array(2), array(4)}}, "GetEnvVariable"},
    {{Once, {array(2), array(3), array(4)}}, "ExecuteCommandLine"},
    {{Once, {array(2)}}, "Rename"},
};

/// These are called as external procedures, so they have no prefix.
constexpr Table::Row Extensions[] = {
    {{Pure}, "iargc_"},
    {{Once}, "flush_"},
    {{Once, {counted(0)}}, "fdate_"},
    {{Once, {counted(1)}}, "getarg_"},
};

} // namespace

const EntryPoint *findEntryPoint(llvm::StringRef Symbol) {
  static const Table Prefixed{Descriptors, Intrinsics, Characters, InputAndOutput, World};
  static const Table Unprefixed{Extensions};
  return Symbol.consume_front(RuntimePrefix) ? Prefixed.find(Symbol) : Unprefixed.find(Symbol);
}

} // namespace ebb::fortran
