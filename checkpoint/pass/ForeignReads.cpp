//===- ForeignReads.cpp - What the standard libraries read ----------------===//
//
// Some functions with no source are simply called again in a replay, since they do the same on the
// same memory. So a recording must keep that memory, like what the program reads itself.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"
#include "libraries/pass/NameTable.h"
#include "runtime/replay/replay.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

/// What a function reads through each of its first parameters.
struct Reader {
  enum Kind { Bytes, Text, Type, Tree } What;
  unsigned Pointers;
  /// The parameter that gives the most bytes. Zero if none does.
  unsigned Limit;
};

constexpr NameTable<Reader>::Row Readers[] = {
    {{Reader::Bytes, 1, 1}, "_ZSt11_Hash_bytesPKvmm _ZSt15_Fnv_hash_bytesPKvmm"},
    {{Reader::Bytes, 1, 2}, "memrchr"},
    {{Reader::Bytes, 2, 2}, "memcmp bcmp"},
    {{Reader::Text, 1, 0},
     "strlen strchr strrchr strchrnul ato{i,l,ll,f} strto{d,f,ld,l,ll,ul,ull}"},
    {{Reader::Text, 1, 1}, "strnlen"},
    {{Reader::Text, 2, 0}, "strcmp strcasecmp strcoll strstr strcasestr strspn strcspn strpbrk"},
    {{Reader::Text, 2, 2}, "strncmp strncasecmp"},
    {{Reader::Type, 1, 0}, "__dynamic_cast"},
    {{Reader::Tree, 1, 0}, "_ZSt18_Rb_tree_{in,de}crementP{,K}St18_Rb_tree_node_base"}};

void announce(CallBase &Call, const Reader &Row) {
  IRBuilder<> B(&Call);
  Value *Limit = Row.Limit ? Call.getArgOperand(Row.Limit) : B.getInt64(INT64_MAX);
  for (Value *Pointer : make_range(Call.arg_begin(), Call.arg_begin() + Row.Pointers))
    Row.What == Reader::Bytes  ? EBB_EMIT(B, __ebb_will_read, Pointer, Limit)
    : Row.What == Reader::Text ? EBB_EMIT(B, __ebb_will_read_text, Pointer, Limit)
    : Row.What == Reader::Type ? EBB_EMIT(B, __ebb_will_read_type, Pointer)
                               : EBB_EMIT(B, __ebb_will_read_tree, Pointer);
}

} // namespace

void announceForeignReads(Function &F) {
  static const NameTable<Reader> Table{Readers};
  for (CallBase *Call : callsIn(F)) {
    StringRef Name = calleeName(*Call);
    Name.consume_front("__isoc23_");
    if (const Reader *Row = Table.find(Name))
      announce(*Call, *Row);
  }
}

} // namespace ebb::checkpoint
