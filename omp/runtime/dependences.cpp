#include "omp/runtime/dependences.h"

namespace ebb::runtime::omp {

std::vector<TaskPointer> Dependences::predecessors(std::span<const Dependence> items) const {
  std::vector<TaskPointer> found;
  auto collect = [&](const Users &users, Dependence::Kind kind) {
    const std::vector<TaskPointer> &layer = users.admits(kind) ? users.beforeLast : users.last;
    found.insert(found.end(), layer.begin(), layer.end());
  };
  for (const Dependence &item : items) {
    if (item.kind == Dependence::AllMemory)
      for (const auto &[address, users] : byAddress)
        collect(users, item.kind);
    auto known = byAddress.find(item.address);
    collect(known == byAddress.end() ? others : known->second, item.kind);
  }
  return found;
}

void Dependences::add(const TaskPointer &task, std::span<const Dependence> items) {
  for (const Dependence &item : items) {
    if (item.kind == Dependence::AllMemory) {
      byAddress.clear();
      others.last = {task};
      return;
    }
    Users &users = byAddress.try_emplace(item.address, others).first->second;
    if (users.admits(item.kind)) {
      users.last.push_back(task);
      continue;
    }
    // A task that names an address in two ways has waited for all its users, like a writer.
    bool namedTwice = !users.last.empty() && users.last.back() == task;
    users = {namedTwice ? Dependence::InOut : item.kind, {task}, std::move(users.last)};
  }
}

void Dependences::clear() {
  byAddress.clear();
  others.last.clear();
}

} // namespace ebb::runtime::omp
