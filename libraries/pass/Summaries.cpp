//===- Summaries.cpp - What libc and libstdc++ do with pointers -----------===//
//
// Only the functions that programs call on their arrays, or on the structs that hold those, are
// worth a row.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Summaries.h"

#include "libraries/pass/NameTable.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace ebb {

bool mayConvert(const Function &Callee, const CallBase &Call, StringRef Letters) {
  StringRef Format;
  return Callee.arg_empty() ||
         !getConstantStringInfo(Call.getArgOperand(Callee.arg_size() - 1), Format) ||
         Regex(("%[-+ #'*$.0-9hljzt]*[" + Letters + "]").str()).match(Format);
}

/// Whether it may convert a pointer, allocate a string, or store a count.
static bool convertsAddress(const Function &Callee, const CallBase &Call) {
  return mayConvert(Callee, Call, "pmn");
}

static constexpr int64_t StringBytes = 32;

static const Summary *findRow(StringRef Name) {
  using enum PointerEffect::Kind;
  constexpr int Result = Pointers::Result;
  constexpr int64_t ListLinks = 16, RehashPolicy = 16;
  auto From = Pointers::from;
  const PointerEffect OwnsString = {Owns, 0, Result, StringBytes};
  // clang-format off
  static const NameTable<Summary>::Row Rows[] = {
      // The heap. Stand-ins call ebb's twins by name.
      {{{Allocates, Result}}, "{,__ebb_}{malloc,calloc,aligned_alloc,memalign,valloc} _Zn{w,a}m "
                              "_Zn{w,a}m{RKSt9nothrow_t,St11align_val_t*} strdup strndup"},
      {{{Allocates, Pointers::behind(0)}}, "posix_memalign"},
      {{{Allocates, Result}, {Aliases, Result, 0}, {Changes, 0}}, "{,__ebb_}realloc{,array}"},
      {{{Changes, 0}}, "{,__ebb_}free _Zd{l,a}Pv{,m}{,St11align_val_t}"},
      {{{Copies, 0, 1}, {Aliases, Result, 0}}, "memcpy memmove __mem{cpy,move}_chk"},

      // Text.
      {{}, "strlen strnlen strcmp strncmp strcasecmp strncasecmp memcmp bcmp atoi atol atof "
           "str{,c}spn getenv perror __assert_fail"},
      {{{Advances, Pointers::behind(1), 0}}, "{,__isoc23_}strto{l,ll,ul,ull} strto{d,f}"},
      {{{Advances, Result, 0}}, "strchr strrchr strstr memchr"},
      {{{Writes, 0}, {Advances, Result, 0}}, "str{,n}{cpy,cat} sprintf snprintf fgets"},
      {{{Writes, From(2)}}, "{,__isoc99_,__isoc23_}{s,f}scanf"},
      {{OwnsString, {Sends, 1}}, "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_append*"},
      {{OwnsString, {Sends, 3}}, "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"
                                "{10_M_replace,9_M_mutate}E*"},
      {{OwnsString, {Changes, 1}}, "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_create*"},
      {{}, "_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE{7compare,4find,5rfind}E*"},

      // Containers.
      {{{Links, From(0), Result, ListLinks}}, "_ZNSt8__detail15_List_node_base*"},
      {{{Owns, 0, Result, RehashPolicy}}, "_ZNKSt8__detail20_Prime_rehash_policy*"},

      // Files, and clocks.
      {{}, "{,f}printf __{,f}printf_chk {,f}puts fopen{,64} fflush fclose open{,64} creat mkdir access unlink "
           "remove rename chdir"},
      {{{Sends, 0}}, "fwrite"},
      {{{Receives, 0}}, "fread"},
      {{{Sends, 1}}, "write pwrite{,64}"},
      {{{Receives, 1}}, "read pread{,64}"},
      {{{Writes, 1}}, "{,f,l}stat{,64}"},
      {{{Keeps, 0}, {Sends, 1}}, "_ZSt16__ostream_insert* _ZStlsISt11char_traitsIcEE*_PKc"},
      {{{Keeps, 0}}, "_ZNSo9_M_insertI{b,d,e}E* _ZNSols{Ei,Es,Ed}"},
      {{{Writes, From(0)}}, "time gettimeofday clock_gettime getrusage"},

      // Functions of several results, and BLAS.
      {{{Writes, From(0)}}, "{sincos,modf,frexp}{,f,l} rand_r erand48 cblas_* "
                            "{s,d}{axpy,copy,scal,gemv,gemm,ger,symv,syrk,trsv,trsm,getrf,getrs,gesv}_"},
      {{}, "{s,d}{dot,nrm2,asum}_"},

      {{{CallsAtExit, 0, 1}}, "__cxa_atexit"},
      {{{CallsAtExit, 0, From(1)}}, "atexit"},

      // These go with a call that is summarised itself (Effects.h).
      {{{Changes, 0}}, "__ebb_{before_write,after_write,after_input}"},
      {{{Writes, Pointers::within(2)}}, "__ebb_transfer_before"},
      {{{Writes, Pointers::within(1)}}, "__ebb_transfer_after"},
  };
  // clang-format on
  static const NameTable<Summary> Table{Rows};
  return Table.find(Name);
}

/// The library keeps to the bytes of a string that it is given, which are known by their number.
static std::optional<Summary> summarizeUseOfStrings(const Function &Callee, const CallBase &Call) {
  static const Regex OfStrings("^_ZN?K?St.*__cxx11(12basic_string|1[89]basic_[io]?stringstream)");
  if (!OfStrings.match(Callee.getName()))
    return std::nullopt;
  Summary Found;
  for (const auto &[Index, Argument] : enumerate(Call.args())) {
    Type *Returned = Call.getParamStructRetType(Index);
    uint64_t Bytes = Returned ? Call.getDataLayout().getTypeAllocSize(Returned)
                              : Call.getParamDereferenceableBytes(Index);
    Found.push_back({Bytes == StringBytes ? PointerEffect::Owns : PointerEffect::Keeps,
                     static_cast<int>(Index), Pointers::Result, StringBytes});
  }
  return Found;
}

/// An address that is printed may be parsed again.
std::optional<Summary> summarizeStandardFunction(const Function &Callee, const CallBase &Call) {
  const Summary *Row = findRow(Callee.getName());
  if (!Row)
    return summarizeUseOfStrings(Callee, Call);
  if (Callee.isVarArg() && convertsAddress(Callee, Call))
    return std::nullopt;
  Summary Found = *Row;
  for (size_t Index = Callee.arg_size(); Index < Call.arg_size(); ++Index)
    if (Call.getArgOperand(Index)->getType()->isIntegerTy(64))
      Found.push_back({PointerEffect::Keeps, static_cast<int>(Index)});
  return Found;
}

} // namespace ebb
