//===- Heap.cpp - The allocation functions of C and C++ -------------------===//
//
// Each is swapped for its twin in runtime/heap.h. An allocator that the program defines itself is
// differentiated like its other code.
//
//===----------------------------------------------------------------------===//

#include "libraries/Heap.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace ebb {
namespace {

class HeapHandler final : public CallHandler {
public:
  HeapHandler() {
    // Stand-ins and other handlers may call the twins by name.
#define EBB_HEAP_FUNCTION(Symbol, Name, HasReverse, Result, Parameters)                            \
  Rules[#Symbol] = Rules["__ebb_" #Name] = CallRule::swapFor("__ebb_" #Name, HasReverse);
#include "runtime/heap.def"
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || !Callee->isDeclaration())
      return std::nullopt;
    auto Found = Rules.find(Callee->getName());
    return Found == Rules.end() ? std::nullopt : std::optional(Found->second);
  }

private:
  StringMap<CallRule> Rules;
};

} // namespace

std::unique_ptr<CallHandler> createHeapHandler() { return std::make_unique<HeapHandler>(); }

} // namespace ebb
