//===- Program.h - The clones of one mode ---------------------------------===//
//
// A clone is a private, simplified copy of a function that a request reaches. Once the clones are
// normalised, each call in them is to another clone, to a math function, to an intrinsic, to inline
// assembly, or has a rule.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PROGRAM_PROGRAM_H
#define EBB_CORE_PROGRAM_PROGRAM_H

#include "core/CallHandler.h"
#include "core/shadow/Planes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

#include <list>
#include <memory>

namespace ebb {

struct Options {
  /// Off: all reals are active, all values are taped, and all shared updates are locked.
  bool Analyses = true;
  bool PrintPlans = false;
  /// Generated code reports where a derivative stops being finite.
  bool FindNaN = false;
  /// Generated code counts what it spends (see Explain.h).
  bool Explain = false;

  /// Whether generated code reports to its request.
  bool observes() const { return FindNaN || Explain; }
};

struct Clone {
  llvm::Function *Body = nullptr;
  /// For an entry, which takes a pack (see abi::Entry): the function whose address stands for it.
  llvm::Function *EntryOf = nullptr;
  /// For the clone of a function that is passed to a request: that function.
  const llvm::Function *Objective = nullptr;
  /// Several threads may run it at once.
  bool Concurrent = false;
  llvm::SmallSetVector<Clone *, 4> Callees = {};
  /// The caller on a shortest path from a request.
  const Clone *ReachedFrom = nullptr;
};

class Program {
public:
  Program(llvm::Module &M, Mode TheMode, Options Settings,
          std::vector<std::unique_ptr<CallHandler>> Handlers)
      : M(M), TheMode(TheMode), Settings(Settings), Handlers(std::move(Handlers)) {}

  llvm::Module &module() const { return M; }
  const Mode &mode() const { return TheMode; }
  const Options &options() const { return Settings; }
  llvm::ArrayRef<std::unique_ptr<CallHandler>> handlers() const { return Handlers; }

  std::list<Clone> &clones() { return Clones; }
  const std::list<Clone> &clones() const { return Clones; }
  Clone &add(llvm::Function &Body);
  /// Deletes clones, and their bodies, which no other clone may call.
  void eraseIf(llvm::function_ref<bool(const Clone &)> Unwanted);

  Clone *cloneWithBody(const llvm::Value *Body) const { return ByBody.lookup(Body); }
  Clone *cloneCalledBy(const llvm::CallBase &Call) const;
  /// The rule of a handler, or the engine's own for the functions of runtime/abi/abi.def.
  std::optional<CallRule> ruleFor(const llvm::CallBase &Call) const;

  /// The planes that the clones compute in.
  PlaneSet planes() const { return Planes; }
  void findPlanes();

  /// Whether the runtime replays any code, which then needs untaped variants.
  bool Replays = false;

private:
  llvm::Module &M;
  Mode TheMode;
  Options Settings;
  std::vector<std::unique_ptr<CallHandler>> Handlers;
  std::list<Clone> Clones;
  llvm::DenseMap<const llvm::Value *, Clone *> ByBody;
  PlaneSet Planes;
};

} // namespace ebb

#endif
