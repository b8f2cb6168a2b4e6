// Which earlier siblings a task must wait for, by its `depend` clauses.
#ifndef EBB_OMP_RUNTIME_DEPENDENCES_H
#define EBB_OMP_RUNTIME_DEPENDENCES_H

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace ebb::runtime::omp {

struct Task;
using TaskPointer = std::shared_ptr<Task>;

/// One item of a clause, as the compiler lays it out.
struct Dependence {
  /// A `mutexinoutset` is served as an `inout`, which is one of the orders that it allows.
  enum Kind : uint8_t { In = 1, InOut = 3, MutexInOutSet = 4, InOutSet = 8, AllMemory = 0x80 };

  intptr_t address;
  size_t bytes;
  Kind kind;
};

class Dependences {
public:
  /// The tasks that one with these items would have to wait for. Some may be listed twice.
  std::vector<TaskPointer> predecessors(std::span<const Dependence> items) const;
  void add(const TaskPointer &task, std::span<const Dependence> items);
  /// For when all the tasks have finished.
  void clear();

private:
  /// The users of an address form layers, each of which waits for the one before.
  struct Users {
    Dependence::Kind kind = Dependence::InOut;
    std::vector<TaskPointer> last, beforeLast;

    bool admits(Dependence::Kind other) const {
      return other == kind && (kind == Dependence::In || kind == Dependence::InOutSet);
    }
  };

  std::map<intptr_t, Users> byAddress;
  /// Of every address that is not in the map: the last task that depended on all memory.
  Users others;
};

} // namespace ebb::runtime::omp

#endif
