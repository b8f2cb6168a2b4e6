//===- Sanitizers.cpp - Code that a sanitizer has instrumented ------------===//
//
// AddressSanitizer runs when a file is compiled, so clones inherit its work. They keep the checks.
// They lose the poisoning of their own frames, which a marked loop may move, copy or leave in the
// middle. The shadow has no mirror, so no load or store of it may remain.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "core/program/Calls.h"
#include "libraries/pass/NameTable.h"
#include "libraries/runtime/standard.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb {
namespace {

/// On x86-64 Linux, the shadow of an address p is at p / 8 plus this.
constexpr uint64_t ShadowOffset = 0x7fff8000;

enum class Role { Checks, Poisons, Moves, Sets };

const NameTable<Role>::Row Functions[] = {
    {Role::Moves, "__asan_memcpy __asan_memmove"},
    {Role::Sets, "__asan_memset"},
    {Role::Poisons, "__asan_{stack_malloc,stack_free,set_shadow}_* __asan_alloca* "
                    "__asan_poison_cxx_array_cookie __sanitizer_annotate_*"},
    {Role::Checks, "__asan_{report_,load,store}* __asan_handle_no_return __ubsan_handle_* "
                   "__ebb_read_shadow"}};

const Role *roleOf(const CallBase &Call) {
  static const NameTable<Role> Table{Functions};
  const Function *Callee = calleeOf(Call);
  return Callee && Callee->getName().starts_with("__") ? Table.find(Callee->getName()) : nullptr;
}

/// Whether an integer is a constant away from the shadow of some address.
bool isInShadow(Value *Address) {
  Value *Base;
  ConstantInt *Offset;
  if (!match(Address, m_Add(m_Value(Base), m_ConstantInt(Offset))))
    return false;
  return Offset->equalsInt(ShadowOffset) || isInShadow(Base);
}

/// Returns whether the instruction has to go, once its uses have been taken care of.
bool replace(Instruction &I) {
  IRBuilder<> B(&I);
  Value *Address;
  if (Value *Pointer = getLoadStorePointerOperand(&I)) {
    if (!match(Pointer, m_IntToPtr(m_Value(Address))) || !isInShadow(Address))
      return false;
    if (isa<LoadInst>(I))
      I.replaceAllUsesWith(B.CreateTrunc(EBB_EMIT(B, __ebb_read_shadow, Address), I.getType()));
    return true;
  }
  if (I.isLifetimeStartOrEnd())
    return isa<IntToPtrInst>(I.getOperand(1));
  auto *Call = dyn_cast<CallInst>(&I);
  const Role *Does = Call ? roleOf(*Call) : nullptr;
  if (!Does || *Does == Role::Checks)
    return false;
  if (*Does == Role::Moves)
    B.CreateMemMove(I.getOperand(0), {}, I.getOperand(1), {}, I.getOperand(2));
  if (*Does == Role::Sets)
    B.CreateMemSet(I.getOperand(0), B.CreateTrunc(I.getOperand(1), B.getInt8Ty()), I.getOperand(2),
                   {});
  // Without a fake frame, a function falls back on the real stack.
  if (!I.use_empty())
    I.replaceAllUsesWith(*Does == Role::Poisons ? Constant::getNullValue(I.getType())
                                                : I.getOperand(0));
  return true;
}

class Sanitizers final : public CallHandler {
public:
  bool prepare(Function &Clone, Mode) override {
    if (!Clone.getParent()->getFunction("__asan_init"))
      return false;
    bool Changed = false;
    for (Instruction &I : make_early_inc_range(instructions(Clone)))
      if (replace(I)) {
        I.eraseFromParent();
        Changed = true;
      }
    return Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    return roleOf(Call) ? std::optional(CallRule::passive()) : std::nullopt;
  }
};

} // namespace

std::unique_ptr<CallHandler> createSanitizerHandler() { return std::make_unique<Sanitizers>(); }

} // namespace ebb
