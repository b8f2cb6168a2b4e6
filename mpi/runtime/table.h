// A map for what each message looks up. The few keys that a loop uses are found in one step.
#ifndef EBB_MPI_RUNTIME_TABLE_H
#define EBB_MPI_RUNTIME_TABLE_H

#include "mpi/runtime/holds.h"
#include "runtime/support/hash.h"

#include <array>
#include <map>
#include <tuple>

namespace ebb::runtime::mpi {

/// The key is made of handles, pointers and integers.
template <class Value, class... Parts> class Table {
public:
  Table() = default;
  Table(const Table &) = delete;

  /// Makes the value if there is none. It stays in its place.
  Value &operator()(Parts... parts) {
    uint64_t hash = 0;
    ((hash = stir(hash, Handle(parts).bits)), ...);
    Entry *&seen = recent[hash >> (64 - Bits)];
    if (!seen || seen->first != Key(parts...)) [[unlikely]]
      seen = lookUp(parts...);
    return seen->second;
  }

  void clear() {
    all.clear();
    recent = {};
  }

  auto begin() { return all.begin(); }
  auto end() { return all.end(); }

private:
  using Key = std::tuple<Parts...>;
  using Entry = std::pair<const Key, Value>;
  static constexpr int Bits = 7;

  [[gnu::noinline]] Entry *lookUp(Parts... parts) { return &*all.try_emplace({parts...}).first; }

  std::map<Key, Value> all;
  std::array<Entry *, 1 << Bits> recent = {};
};

} // namespace ebb::runtime::mpi

#endif
