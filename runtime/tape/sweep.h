// What a runtime function knows about the code that calls it, and how it takes part in the reverse
// sweep.
//
// A handler swaps a foreign call for one runtime function of the same signature. That function asks
// sweep() what is wanted of it. When taping, it records actions, which the reverse sweep runs, last
// first, on reaching the call.
#ifndef EBB_RUNTIME_TAPE_SWEEP_H
#define EBB_RUNTIME_TAPE_SWEEP_H

#include "runtime/tape/float_environment.h"
#include "runtime/tape/request.h"
#include "runtime/tape/tape.h"

#include <new>
#include <utility>

namespace ebb::runtime {

class ReplayLog;
class UndoLog;

enum class Sweep {
  None,    ///< Outside a request.
  Tangent, ///< Forward mode: the mirror holds tangents.
  Taping,  ///< The forward sweep of reverse mode. The adjoints are left alone.
  Untaped, ///< A checkpointed step that only advances the state.
  Reverse  ///< The mirror holds adjoints. Primal memory is left alone.
};

/// What a thread is doing. A worker adopts a copy of the context of the thread that gave it work.
struct Context {
  Request *request = nullptr;
  Sweep sweep = Sweep::None;
  Tape *tape = nullptr;
  /// Null outside a checkpointed loop. See runtime/replay/replay.h.
  ReplayLog *replayLog = nullptr;
  /// Whether other threads run code of the same request just now.
  bool concurrent = false;
  /// Null outside the loop of a fixed point. See runtime/replay/undo_log.h.
  UndoLog *undoLog = nullptr;
  /// The thread works for a nested team, and may go on to another. Its shares of the two may then
  /// be reversed at the same time.
  bool inNestedTeam = false;
};

extern constinit thread_local Context currentContext;

inline const Context &context() { return currentContext; }
inline Sweep sweep() { return context().sweep; }
inline Request &request() { return *context().request; }

/// Whether tangents go with the primal: in forward mode, and in a second-order request whether it
/// is taping or not.
inline bool carriesTangents() {
  return sweep() != Sweep::None && sweep() != Sweep::Reverse && !request().tangents.lanes.empty();
}

/// The derivatives that the current sweep works on.
inline const Mirror &mirror() {
  return carriesTangents() ? request().tangents : request().adjoints;
}

/// Puts this thread in a context for as long as it lives. Scopes nest.
class ContextScope {
public:
  explicit ContextScope(const Context &entered);
  ContextScope(const ContextScope &) = delete;
  ~ContextScope();

private:
  Context outer;
  abi::ThreadState outerState;
};

/// A piece of the reverse sweep. It lives on the tape and is never destroyed, so whatever needs
/// releasing belongs to an Extension. It may run several times.
class Action {
public:
  virtual void reverse() = 0;
  Action *earlier = nullptr;

protected:
  ~Action() = default;
};

/// Adds an action to the runtime call under way. Only while taping, and only in a function whose
/// rule says that it has a reverse.
template <class A, class... Arguments> A &record(Arguments &&...arguments) {
  static_assert(alignof(A) <= abi::TapeAlignment && std::is_trivially_destructible_v<A>);
  A *action = new (allocateOnTape(sizeof(A))) A(std::forward<Arguments>(arguments)...);
  action->earlier = static_cast<Action *>(*__ebb_thread.slot);
  *__ebb_thread.slot = static_cast<Action *>(action);
  return *action;
}

/// Records a lambda, which captures by value, as an action.
template <class Function> void onReverse(Function function) {
  struct Closure final : Action {
    explicit Closure(Function function) : function(function) {}
    void reverse() override { function(); }
    Function function;
  };
  record<Closure>(function);
}

/// A list of actions apart from the current call's: a worker's share of a region, a task, a step.
class Recording {
public:
  /// Runs the function, and collects here the actions that it records.
  template <class Function> void capture(Function &&function) {
    SlotScope scope(&last);
    function();
    if (last)
      modesAtEnd = FloatModes::current();
  }
  /// The reverse sweep recomputes values, so it runs in the modes that they were computed in.
  void reverse() const;

  /// Restores the thread's slot, which generated code overwrites.
  class SlotScope {
  public:
    explicit SlotScope(void **slot) : outer(std::exchange(__ebb_thread.slot, slot)) {}
    SlotScope(const SlotScope &) = delete;
    ~SlotScope() { __ebb_thread.slot = outer; }

  private:
    void **outer;
  };

private:
  void *last = nullptr;
  FloatModes modesAtEnd;
};

} // namespace ebb::runtime

#endif
