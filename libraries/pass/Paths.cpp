//===- Paths.cpp - The paths of std::filesystem ---------------------------===//

#include "libraries/pass/Paths.h"

#include "core/program/Calls.h"
#include "libraries/pass/NameTable.h"
#include "libraries/pass/StandIns.h"

using namespace llvm;

namespace ebb {

/// The stand-ins. Each takes the function, then the path, then the other arguments.
// clang-format off
static constexpr NameTable<StringLiteral>::Row Rows[] = {
    {"ebb_make_path",
     "_ZNKSt10filesystem7__cxx114path{9root_name,14root_directory,9root_path,13relative_path,"
     "11parent_path,16lexically_normal,18lexically_relative,19lexically_proximate}E* "
     "_ZNSt10filesystem{8absolute,9canonical,16weakly_canonical,8relative,9proximate,12read_symlink}E* "
     "_ZNSt10filesystem{12current_path,19temp_directory_path}B5cxx11E*"},
    {"ebb_change_path",
     "_ZNSt10filesystem7__cxx114path{aS,dV,pL,9_M_append,9_M_concat,15remove_filename,"
     "16replace_filename,17replace_extension}E*"}};
// clang-format on

bool maybeRewritePathCall(CallBase &Call, StandIns &Sources) {
  static const NameTable<StringLiteral> Table{Rows};
  StringRef Name = declaredName(Call);
  const StringLiteral *Row = Name.contains("St10filesystem") ? Table.find(Name) : nullptr;
  if (!Row)
    return false;
  Function &StandIn = *Sources.import(*Call.getModule(), *Row);
  IRBuilder<> B(&Call);
  SmallVector<Value *> Arguments = {Call.getCalledOperand()};
  for (const Argument &Parameter : drop_begin(StandIn.args())) {
    unsigned Index = Parameter.getArgNo() - 1;
    // The last parameter of ebb_make_path is the error code, if the function takes one.
    if (Parameter.getArgNo() == 5)
      Index = Call.arg_size() - Name.ends_with("RSt10error_code");
    Arguments.push_back(
        Index < Call.arg_size()
            ? B.CreateBitOrPointerCast(Call.getArgOperand(Index), Parameter.getType())
            : Constant::getNullValue(Parameter.getType()));
  }
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Call.getArgOperand(0));
  replaceCall(Call, &StandIn, Arguments);
  return true;
}

} // namespace ebb
