// Each of the program's communicators has a private twin, on which derivatives travel, so that none
// of them can match a receive of the program's. So do the messages of a replay, which may run long
// after its first run, when the program has other messages under way.
//
// Making the twin is collective. Code compiled with ebb makes it along with the communicator. For
// any other communicator it is made when a derivative first uses it, and then all of its ranks
// must.
#ifndef EBB_RUNTIME_MPI_SHADOW_H
#define EBB_RUNTIME_MPI_SHADOW_H

#include "runtime/mpi/library.h"

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

namespace ebb::runtime::mpi {

/// What ranks tell each other besides derivatives. All have the same shape, so a rank that sends
/// one where another is due is found out and does not hang.
struct Notice {
  /// Must be the same on all ranks.
  uint64_t claim = 0;
  /// The claim's complement, so that maxima show a difference.
  uint64_t denial = ~claim;
  std::array<uint64_t, 13> numbers{};

  void takeMaxima(const Notice &other);
  static constexpr int Words = 15;
};

class Shadow {
public:
  /// The twin of a communicator. Collective, if there is none yet.
  static std::shared_ptr<Shadow> of(MPI_Comm comm);
  /// Makes the twin of a new communicator, which may be null.
  static void adopt(MPI_Comm comm);
  /// Stops the job if other ranks are still in a derivative as this one ends.
  static void checkAtExit();

  explicit Shadow(MPI_Comm twin);
  Shadow(const Shadow &) = delete;
  ~Shadow();

  /// The same ranks in the opposite order. Collective.
  MPI_Comm reversed();
  /// The same topology with its edges turned round.
  MPI_Comm transposed() const { return turned == MPI_COMM_NULL ? comm : turned; }

  /// A tag for derivatives. Those of one `family` differ, and so do those of nearby families.
  int tagFor(uint64_t family, uint64_t member) const {
    return static_cast<int>((family * tagStride + member) & (derivativeTags - 1));
  }
  /// The tag of one of the program's messages in a replay.
  int replayTag(int tag) const { return derivativeTags + tag % (noticeTag - derivativeTags); }

  void send(int peer, const Notice &notice, Outbox &outbox) const;
  /// The oldest unread notice from a rank, or null.
  const Notice *peek(int peer);
  bool hasUnreadNotices();
  void pop(int peer) { inbox[peer].pop_front(); }
  /// Starts to replace a notice by the maxima of all ranks'. It must stay in place meanwhile.
  MPI_Request startPooling(const Notice &mine, Notice &all) const;

  /// For messages: "rank 3", in the numbering of MPI_COMM_WORLD.
  std::string describe(int peer) const;

  const MPI_Comm comm;
  const bool inter;
  /// `peers` counts the remote group of an inter-communicator.
  const int rank, size, peers;
  /// The ranks of a topology that this one receives from and sends to.
  std::vector<int> sources, destinations;
  /// How many requests have greeted each peer, and all ranks at once. Both sides count alike, so
  /// these numbers name a request between them.
  std::unordered_map<int, uint64_t> greetingsOfPeer;
  uint64_t greetingsOfAll = 0;

private:
  void findNeighbours();
  void fetchNotices();

  MPI_Comm backwards = MPI_COMM_NULL, turned = MPI_COMM_NULL;
  /// The tags are those of derivatives, those of replays, and the highest for notices.
  const int noticeTag, derivativeTags;
  /// Steps of the golden ratio keep families as far apart as is possible.
  const uint64_t tagStride;
  /// Notices may arrive a request early, so they wait here.
  std::unordered_map<int, std::deque<Notice>> inbox;
};

} // namespace ebb::runtime::mpi

#endif
