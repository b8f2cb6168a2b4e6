//===- Transfers.cpp - Calls that move bytes and text ---------------------===//

#include "libraries/pass/Transfers.h"

#include "core/program/Thunks.h"
#include "libraries/pass/Effects.h"
#include "libraries/pass/NameTable.h"
#include "libraries/runtime/files/abi.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace ebb {
namespace {

using namespace runtime::files;
using enum Verb;
using enum Handle;
using Table = NameTable<Transfer>;

constexpr StringLiteral LibraryStem = "__ebb_transfer", FortranStem = "__ebb_statement";
constexpr signed char No = Transfer::Absent;

constexpr Transfer of(Datum What, Transfer Row) {
  Row.datum = What;
  return Row;
}

#define STREAMBUF "St15basic_streambufIcSt11char_traitsIcEE"
#define STRINGBUF "_ZNSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE"
#define STRING_STREAM "_ZNSt7__cxx11??basic_*stringstreamIcSt11char_traitsIcESaIcEE"
#define FILE_STREAM "_ZNSt1[34]basic_*{fstream,filebuf}IcSt11char_traitsIcEE"
#define FROM_STRING "{C[12],3str}E{RK,O}NS_12basic_string*"

// The numbers are the positions of the handle, the data, the count and the offset.

// clang-format off
constexpr Table::Row Libc[] = {
    {{Write, File, 3, 0, 1}, "fwrite fwrite_unlocked"},
    {{Write, Descriptor, 0, 1}, "write"},
    {{Write, Descriptor, 0, 1, No, 3}, "pwrite pwrite64"},
    {{WriteVector, Descriptor, 0, 1}, "writev"},
    {{WriteVector, Descriptor, 0, 1, No, 3}, "pwritev pwritev64"},
    {{WriteString, File, 1, 0}, "fputs fputs_unlocked"},
    {{WriteString, StandardOutput, No, 0}, "puts"},
    {{Put, File, 1, 0}, "{fputc,putc}{,_unlocked}"},
    {{Put, StandardOutput, No, 0}, "putchar putchar_unlocked"},

    {{Read, File, 3, 0, 1}, "fread fread_unlocked"},
    {{Read, Descriptor, 0, 1}, "read"},
    {{Read, Descriptor, 0, 1, No, 3}, "pread pread64"},
    {{ReadVector, Descriptor, 0, 1}, "readv"},
    {{ReadVector, Descriptor, 0, 1, No, 3}, "preadv preadv64"},
    {{ReadLine, File, 2, 0}, "fgets fgets_unlocked"},
    {{Get, File, 0}, "{fgetc,getc}{,_unlocked}"},
    {{Get, StandardInput}, "getchar getchar_unlocked"},
    {{FetchLine, File, 0}, "__ebb_fetch_file_line"},
    {{Take, None, No, 0}, "__ebb_take_text"},

    {{Format, StandardOutput, No, 0}, "printf"},
    {{Format, StandardOutput, No, 1}, "__printf_chk"},
    {{Format, File, 0, 1}, "fprintf"},
    {{Format, File, 0, 2}, "__fprintf_chk"},
    {{Format, Descriptor, 0, 1}, "dprintf"},
    {{Format, Descriptor, 0, 2}, "__dprintf_chk"},
    {{Format, Memory, 0, 1}, "sprintf"},
    {{Format, Memory, 0, 2, 1}, "snprintf"},
    {{FormatList, StandardOutput, No, 0}, "vprintf"},
    {{FormatList, StandardOutput, No, 1}, "__vprintf_chk"},
    {{FormatList, File, 0, 1}, "vfprintf"},
    {{FormatList, File, 0, 2}, "__vfprintf_chk"},
    {{FormatList, Descriptor, 0, 1}, "vdprintf"},
    {{FormatList, Descriptor, 0, 2}, "__vdprintf_chk"},
    {{FormatList, Memory, 0, 1}, "vsprintf"},
    {{FormatList, Memory, 0, 2, 1}, "vsnprintf"},

    {{Scan, StandardInput}, "{,__isoc99_,__isoc23_}scanf"},
    {{Scan, File, 0}, "{,__isoc99_,__isoc23_}{,v}fscanf"},
    {{Scan, Memory, 0}, "{,__isoc99_,__isoc23_}{,v}sscanf"},
    {of(Datum::Float, {Parse, Memory, 0}), "strtof"},
    {of(Datum::Double, {Parse, Memory, 0}), "strtod atof"},
    {of(Datum::LongDouble, {Parse, Memory, 0}), "strtold"},

    {{Open, Path, 0}, "{fopen,freopen,open,creat,truncate}{,64} __open{,64}_2"},
    {{Open, Descriptor, 0}, "{ftruncate,posix_fallocate}{,64} fdopen"},
    {{Create, None}, "{tmpfile,mkstemp}{,64} memfd_create"},
    {{Flush, File, 0}, "fflush fflush_unlocked"},
    {{Close, File, 0}, "fclose"},
    {{Run, None, No, 0}, "system popen"},
    {{Export, None, 0, 1}, "setenv"},
};

constexpr Table::Row Libstdcxx[] = {
    {{Write, Stream, 0, 1, 2}, "_ZNSo5writeEPKcl"},
    {{Write, StreamBuffer, 0, 1}, "_ZN" STREAMBUF "5sputnEPKcl"},
    {{WritePadded, Stream, 0, 1, 2}, "_ZSt16__ostream_insertIc*"},
    {{WriteString, Stream, 0, 1}, "_ZStlsISt11char_traitsIcEE*_PK[ach]"},
    {{WriteObject, Stream, 0, 1}, "_ZStlsIcSt11char_traitsIcESaIcEE*_RKNSt7__cxx1112basic_string*"},
    {{Put, Stream, 0, 1}, "_ZNSo3putEc _ZStlsISt11char_traitsIcEE*ES5_[ach]"},
    {{Put, StreamBuffer, 0, 1}, "_ZN" STREAMBUF "5sputcEc"},
    {{Copy, Stream, 0, 1}, "_ZNSolsEP" STREAMBUF},
    {{Drain, Stream, 0, 1}, "_ZNSirsEP" STREAMBUF},
    {of(Datum::Float, {Print, Stream, 0, 1}), "_ZNSolsEf"},
    {of(Datum::Double, {Print, Stream, 0, 1}), "_ZNSolsEd _ZNSo9_M_insertIdEERSoT_"},
    {of(Datum::LongDouble, {Print, Stream, 0, 1}), "_ZNSolsEe _ZNSo9_M_insertIeEERSoT_"},
    {of(Datum::ComplexFloat, {Print, Stream, 0, 1}), "_ZStlsIfc*complex*"},
    {of(Datum::ComplexDouble, {Print, Stream, 0, 1}), "_ZStlsIdc*complex*"},
    {of(Datum::ComplexLongDouble, {Print, Stream, 0, 1}), "_ZStlsIec*complex*"},
    {of(Datum::Float, {Print, Memory, 0, 2, 1}), "_ZSt8to_charsPcS_f*"},
    {of(Datum::Double, {Print, Memory, 0, 2, 1}), "_ZSt8to_charsPcS_d*"},
    {of(Datum::LongDouble, {Print, Memory, 0, 2, 1}), "_ZSt8to_charsPcS_e*"},
    {{Fill, Stream, 0}, "_ZNSolsE* _ZNSo9_M_insertI* _ZSt4end[ls]Ic*"},

    {{Read, Stream, 0, 1}, "_ZNSi4readEPcl _ZNSi8readsomeEPcl"},
    {{Read, StreamBuffer, 0, 1}, "_ZN" STREAMBUF "5sgetnEPcl"},
    {{ReadLine, Stream, 0, 1}, "_ZNSi{3get,7getline}EPcl*"},
    {{Get, Stream, 0}, "_ZNSi3getEv"},
    {{Get, Stream, 0, 1}, "_ZNSi3getERc"},
    {{Get, StreamBuffer, 0}, "_ZN" STREAMBUF "6sbumpcEv"},
    {{Peek, Stream, 0}, "_ZNSi4peekEv"},
    {{Peek, StreamBuffer, 0}, "_ZN" STREAMBUF "{5sgetc,6snextc}Ev"},
    {{Extract, Stream, 0, 1}, "_ZStrsI{c,}St11char_traitsIcEE*_R{S?_,h,a}"},
    {{Extract, Stream, 0, 1, 2}, "_ZSt17__istream_extractRSiPcl"},
    {{Expose, StreamBuffer, 0}, "_ZNK" STREAMBUF "4gptrEv"},
    {{FetchLine, Stream, 0}, "__ebb_fetch_line"},
    {{FetchWord, Stream, 0}, "__ebb_fetch_word"},
    {{FetchContents, StreamBuffer, 0}, "__ebb_fetch_contents"},
    {of(Datum::Float, {Parse, Stream, 0, 1}), "_ZNSirsERf _ZNSi10_M_extractIfEERSiRT_"},
    {of(Datum::Double, {Parse, Stream, 0, 1}), "_ZNSirsERd _ZNSi10_M_extractIdEERSiRT_"},
    {of(Datum::LongDouble, {Parse, Stream, 0, 1}), "_ZNSirsERe _ZNSi10_M_extractIeEERSiRT_"},
    {of(Datum::ComplexFloat, {Parse, Stream, 0, 1}), "_ZStrsIfc*complex*"},
    {of(Datum::ComplexDouble, {Parse, Stream, 0, 1}), "_ZStrsIdc*complex*"},
    {of(Datum::Float, {Parse, Memory, 0, 2, 1}), "_ZSt10from_charsPKcS0_RfSt12chars_format"},
    {of(Datum::Double, {Parse, Memory, 0, 2, 1}), "_ZSt10from_charsPKcS0_RdSt12chars_format"},

    {{Open, Path, 1}, FILE_STREAM "{C1,4open}EPKc*"},
    {{Open, PathObject, 1}, FILE_STREAM "{C1,4open}ERKNSt7__cxx1112basic_string*"},
    // The constructor of a base class has the table of virtual tables as its second argument.
    {{Assign, Stream, 0, 2}, STRING_STREAM "C2E{RK,O}NS_12basic_string*"},
    {{Exchange, Stream, 0, 2}, STRING_STREAM "C2EOS4_"},
    {{Assign, Stream, 0, 1}, STRING_STREAM FROM_STRING},
    {{Assign, StreamBuffer, 0, 1}, STRINGBUF FROM_STRING},
    {{Exchange, Stream, 0, 1}, STRING_STREAM "{C1EO,aSEO,4swapER}S4_"},
    {{Exchange, StreamBuffer, 0, 1}, STRINGBUF "{C[12]EO,aSEO,4swapER}S4_*"},
    {{Assign, Stream, 0}, STRING_STREAM "C[12]E*"},
    {{Assign, StreamBuffer, 0}, STRINGBUF "C[12]E*"},
    {{Lend, StreamBuffer, 0, 1, 2}, "_ZN" STREAMBUF "{9pubsetbufEPcl,4setpEPcS3_}"},
    {{Lend, StreamBuffer, 0, 1, 3}, "_ZN" STREAMBUF "4setgEPcS3_S3_"},
};

/// The names follow `_FortranA`, but for the runtime's own.
constexpr Table::Row Intrinsics[] = {
    {{Run, None}, "ExecuteCommandLine"},
    {{Rearrange, None, No, 1}, "Adjustl Adjustr Repeat Trim"},
    {{Adopt, None, No, 0}, "__ebb_fortran_take_elements"},
};

/// The names follow `_FortranAio`. The handle of an item is its statement's cookie.
constexpr Table::Row Statements[] = {
    {{BeginRead, InternalArray, 0}, "BeginInternalArray*Input"},
    {{BeginWrite, InternalArray, 0}, "BeginInternalArray*Output"},
    {{BeginRead, Memory, 0, No, 1}, "BeginInternal*Input"},
    {{BeginWrite, Memory, 0, No, 1}, "BeginInternal*Output"},
    {{BeginRead, FormattedUnit, 0}, "BeginExternalListInput"},
    {{BeginWrite, FormattedUnit, 0}, "BeginExternalListOutput"},
    {{BeginRead, FormattedUnit, 3}, "BeginExternalFormattedInput"},
    {{BeginWrite, FormattedUnit, 3}, "BeginExternalFormattedOutput"},
    {{BeginRead, UnformattedUnit, 0}, "BeginUnformattedInput"},
    {{BeginWrite, UnformattedUnit, 0}, "BeginUnformattedOutput"},
    {{SetRecord, None, 0, 1}, "SetRec"},
    {{SetPosition, None, 0, 1}, "SetPos"},
    {{ReadItem, None, 0, 1, 2}, "InputAscii"},
    {{WriteItem, None, 0, 1, 2}, "OutputAscii"},
    {of(Datum::Float, {ReadItem, None, 0, 1}), "InputReal32"},
    {of(Datum::Double, {ReadItem, None, 0, 1}), "InputReal64"},
    {of(Datum::ComplexFloat, {ReadItem, None, 0, 1}), "InputComplex32"},
    {of(Datum::ComplexDouble, {ReadItem, None, 0, 1}), "InputComplex64"},
    {of(Datum::Float, {WriteItem, None, 0, 1}), "OutputReal32"},
    {of(Datum::Double, {WriteItem, None, 0, 1}), "OutputReal64"},
    {of(Datum::Float, {WriteItem, None, 0, 1, 2}), "OutputComplex32"},
    {of(Datum::Double, {WriteItem, None, 0, 1, 2}), "OutputComplex64"},
    {of(Datum::Array, {ReadItem, None, 0, 1}), "InputDescriptor InputDerivedType"},
    {of(Datum::Array, {WriteItem, None, 0, 1}), "OutputDescriptor"},
    {of(Datum::Array, {WriteItem, None, 0, 1, 2}), "OutputDerivedType"},
    {of(Datum::Namelist, {ReadItem, None, 0, 1}), "InputNamelist"},
    {of(Datum::Namelist, {WriteItem, None, 0, 1}), "OutputNamelist"},
    {{EndStatement, None, 0}, "EndIoStatement"},
};
// clang-format on

const Transfer *findTransfer(StringRef Name) {
  static const Table OfLibraries{Libc, Libstdcxx}, OfIntrinsics{Intrinsics},
      OfStatements{Statements};
  if (Name.starts_with("__ebb_fortran_"))
    return OfIntrinsics.find(Name);
  StringRef Rest = Name.split("_FortranA").second;
  return Rest.empty()               ? OfLibraries.find(Name)
         : Rest.consume_front("io") ? OfStatements.find(Rest)
                                    : OfIntrinsics.find(Rest);
}

bool isConstantText(const Value *V) {
  const auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(V));
  return isa<ConstantInt>(V) || (Global && Global->isConstant());
}

/// What the clones do between them.
struct Traffic {
  bool Writes = false, Reads = false, Prints = false, Parses = false;
  /// The program has streams that work on its own memory, or a class of stream buffer.
  bool Lends = false;

  explicit Traffic(const Module &M) {
    for (StringRef Name : {"__ebb_fmemopen", "__ebb_open_memstream", "_ZN" STREAMBUF "4setpEPcS3_",
                           "_ZN" STREAMBUF "4setgEPcS3_S3_", "_ZN" STREAMBUF "9pubsetbufEPcl",
                           "_ZN" STREAMBUF "5imbueERKSt6locale"})
      Lends |= M.getFunction(Name) && !M.getFunction(Name)->use_empty();
  }

  /// These have runtime functions of their own, which always follow their bytes.
  void addOther(const CallBase &Call, StringRef Name) {
    bool MapsFile =
        Name.starts_with("mmap") && Call.arg_size() == 6 && !isa<Constant>(Call.getArgOperand(4));
    bool IsMPI = Name.contains_insensitive("mpi_file_");
    Writes |= MapsFile || (IsMPI && Name.contains("write"));
    Reads |= MapsFile || (IsMPI && Name.contains("read"));
  }

  void add(const CallBase &Call, const Transfer &Row) {
    const Verb What = Row.verb;
    const bool MovesData = Row.data != No && !isConstantText(Call.getArgOperand(Row.data));
    const bool IsUnformatted = Row.handleKind == UnformattedUnit;
    const bool Copies = What == Copy || What == Drain;
    Writes |= Copies || ((What <= Put || What == Assign) && MovesData) ||
              (What == BeginWrite && IsUnformatted);
    Reads |=
        Copies || (What >= Read && What <= FetchContents) || (What == BeginRead && IsUnformatted);
    Prints |= What == Print || What == FormatList ||
              (What == WriteItem && Row.datum != Datum::Bytes) ||
              (What == Format && any_of(Call.args(), [](const Value *Argument) {
                 return Argument->getType()->isFloatingPointTy();
               }));
    Parses |= What == Scan || What == Parse || (What == ReadItem && Row.datum != Datum::Bytes);
  }

  bool followsText() const { return Prints && Parses; }

  bool follows(const Transfer &Row) const {
    if (Row.verb == Fill || Row.verb == Flush || Row.verb == Close || Row.verb == Lend)
      return Lends;
    if (Row.verb == Scan || Row.verb == Parse || Row.handleKind == Memory || Row.verb == Export ||
        Row.verb >= Rearrange || Row.handleKind == InternalArray || Row.handleKind == FormattedUnit)
      return followsText();
    if (Row.verb >= Format && Row.verb <= Print)
      return followsText() || Lends;
    return followsText() || (Writes && Reads) || (Lends && Row.verb < Format);
  }
};

/// A program's own function may have one of these names, with other parameters.
bool fits(const CallBase &Call, const Transfer &Row) {
  return std::max({Row.handle, Row.data, Row.count, Row.offset}) <
         static_cast<int>(Call.arg_size());
}

/// A statement reads a real that is passed by value only at its end, so its copy must last.
bool mayBeShared(const CallBase &Call, const Transfer &Row) {
  return Row.verb >= BeginRead && Row.verb < Rearrange && isa<CallInst>(Call) &&
         Call.getCalledFunction() &&
         none_of(Call.args(), [](const Value *V) { return V->getType()->isFloatingPointTy(); });
}

} // namespace

bool isTransfer(StringRef Name) { return findTransfer(Name); }

void followTransfers(ArrayRef<CloneInfo> Clones) {
  if (Clones.empty())
    return;
  Module &M = *Clones.front().Body->getParent();
  Traffic Seen(M);
  SmallVector<std::pair<CallBase *, Transfer>, 0> Found;
  DenseMap<const Function *, const Transfer *> Rows;
  for (const CloneInfo &Clone : Clones)
    for (CallBase *Call : callsIn(*Clone.Body)) {
      const Function *Callee = calleeOf(*Call);
      if (!Callee || !Callee->isDeclaration() || Callee->isIntrinsic())
        continue;
      auto [Row, IsNew] = Rows.try_emplace(Callee);
      if (IsNew)
        Row->second = findTransfer(Callee->getName());
      if (Row->second && fits(*Call, *Row->second)) {
        Seen.add(*Call, *Row->second);
        Found.emplace_back(Call, *Row->second);
      } else {
        Seen.addOther(*Call, Callee->getName());
      }
    }
  for (auto &[Call, Row] : Found) {
    Row.followsText = Seen.followsText();
    if (!Seen.follows(Row) || isSurrounded(*Call))
      continue;
    if (mayBeShared(*Call, Row))
      Call = callThroughThunk(*cast<CallInst>(Call));
    if (Call)
      bracket(*Call, Row.verb >= BeginRead ? FortranStem : LibraryStem, describe(M, Row),
              Row.verb == Put ? std::optional<unsigned>(Row.data) : std::nullopt);
  }
}

} // namespace ebb
