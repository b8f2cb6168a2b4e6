//===- ForeignReads.cpp - What the standard libraries read ----------------===//
//
// Some functions with no source are simply called again in a replay, since they do the same on the
// same memory. So a recording must keep that memory, like what the program reads itself.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

/// Functions that read through their first parameters.
struct Readers {
  const Routine &Announcement;
  unsigned Pointers;
  /// The parameter that gives the most bytes. Zero if none does.
  unsigned Limit;
  StringLiteral Names;
};

// clang-format off
constexpr Readers Table[] = {
    {routines::will_read,      1, 1, "_ZSt11_Hash_bytesPKvmm _ZSt15_Fnv_hash_bytesPKvmm"},
    {routines::will_read,      1, 2, "memchr memrchr"},
    {routines::will_read,      2, 2, "memcmp bcmp"},
    {routines::will_read_text, 1, 0, "strlen strchr strrchr strchrnul atoi atol atoll atof strtod "
                                     "strtof strtold strtol strtoll strtoul strtoull"},
    {routines::will_read_text, 1, 1, "strnlen"},
    {routines::will_read_text, 2, 0, "strcmp strcasecmp strcoll strstr strcasestr strspn strcspn "
                                     "strpbrk"},
    {routines::will_read_text, 2, 2, "strncmp strncasecmp"},
    {routines::will_read_type, 1, 0, "__dynamic_cast"},
    {routines::will_read_tree, 1, 0, "_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base "
                                     "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base "
                                     "_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base "
                                     "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base"}};
// clang-format on

void announce(CallBase &Call, const Readers &Row) {
  IRBuilder<> B(&Call);
  FunctionCallee Callee = declare(*Call.getModule(), Row.Announcement);
  Value *Limit = Row.Limit ? Call.getArgOperand(Row.Limit) : B.getInt64(INT64_MAX);
  for (unsigned I = 0; I != Row.Pointers; ++I)
    B.CreateCall(Callee, ArrayRef<Value *>({Call.getArgOperand(I), Limit})
                             .take_front(Callee.getFunctionType()->getNumParams()));
}

} // namespace

void announceForeignReads(Function &F) {
  for (Instruction &I : instructions(F)) {
    StringRef Name = calleeName(I);
    Name.consume_front("__isoc23_");
    for (const Readers &Row : Table)
      if (!Name.empty() && is_contained(split(Row.Names, ' '), Name))
        announce(cast<CallBase>(I), Row);
  }
}

} // namespace ebb::checkpoint
