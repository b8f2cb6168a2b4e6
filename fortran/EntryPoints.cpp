//===- EntryPoints.cpp - The functions of flang's runtime -----------------===//

#include "fortran/EntryPoints.h"

#include "libraries/NameTable.h"

namespace ebb::fortran {
namespace {

using enum Behaviour;
using Table = NameTable<EntryPoint>;

constexpr Output bytes(unsigned Argument, unsigned Size) { return {Output::Bytes, Argument, Size}; }
constexpr Output counted(unsigned Argument) { return {Output::Counted, Argument}; }
constexpr Output real(unsigned Argument, unsigned Size) { return {Output::Real, Argument, Size}; }
constexpr Output complex(unsigned Argument, unsigned Size) {
  return {Output::Complex, Argument, Size};
}
constexpr Output array(unsigned Argument) { return {Output::Array, Argument}; }

// The names follow RuntimePrefix.

constexpr Table::Row Descriptors[] = {
    {{UpdatesDescriptor}, "AllocatableInit* AllocatableApplyMold AllocatableSetBounds"},
    {{UpdatesDescriptor}, "PointerAssociate* PointerNullify* PointerApplyMold PointerSetBounds"},
    {{Pure}, "ClassIs ExtendsTypeOf SameTypeAs PointerIsAssociated* IsAssumedSize IsContiguous"},
    {{Pure}, "Lbound LboundDim Ubound Shape Size SizeDim CopyAndUpdateDescriptor"},
};

/// Their results are integers or logicals, or are constant between jumps.
constexpr Table::Row Intrinsics[] = {
    {{AllocatesResult}, "AllDim AnyDim CountDim ParityDim IAllDim IAnyDim IParityDim"},
    {{AllocatesResult}, "Findloc* Maxloc* Minloc* Matmul*Integer*Integer* Matmul*Logical*"},
    {{Pure}, "All Any Count Parity IAll* IAny* IParity* DotProductLogical"},
    {{Pure}, "{Sum,Product,Maxval,Minval,DotProduct,Mod,Modulo}Integer*"},
    {{Pure},
     "Ceiling* Floor* Nint* Exponent* Spacing* IsFinite* IsNaN* Selected*Kind MapException"},
};

constexpr Table::Row Characters[] = {
    {{AllocatesResult}, "Adjustl Adjustr Repeat Trim MaxvalCharacter MinvalCharacter"},
    {{AllocatesResult}, "CharacterCompare Index LenTrim Scan Verify"},
    {{Pure}, "CharacterCompareScalar* Index? LenTrim? Scan? Verify?"},
};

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
    {{Once, {Output{Output::DefinedIo, 2}, array(1)}}, "ioInputDerivedType"},
    {{Once, {Output{Output::Namelist, 1}}}, "ioInputNamelist"},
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
