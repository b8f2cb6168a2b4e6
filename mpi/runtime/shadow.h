// Each of the program's communicators has a private twin, on which derivatives travel, so that none
// of them can match a receive of the program's. So do the messages of a replay, which may run long
// after its first run, when the program has other messages under way.
//
// Making the twin is collective, but a request may involve only some of the ranks. So where all of
// them expect requests (job.h), it is made along with the communicator. Any other communicator is
// left alone until a derivative first uses it, and then all of its ranks must.
#ifndef EBB_MPI_RUNTIME_SHADOW_H
#define EBB_MPI_RUNTIME_SHADOW_H

#include "mpi/runtime/library.h"
#include "mpi/runtime/topology.h"

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

namespace ebb::runtime::mpi {

/// What ranks tell each other besides derivatives. All have the same layout, so a rank that sends
/// one where another is due is found out and does not hang.
struct Notice {
  /// Must be the same on all ranks.
  uint64_t token = 0;
  /// The token's complement, so that maxima show a difference.
  uint64_t complement = ~token;
  std::array<uint64_t, 13> numbers{};

  void takeMaxima(const Notice &other);
  static constexpr int Words = 15;
};

class Shadow : public Neighbours {
public:
  /// The twin of a communicator. Collective, if there is none yet.
  static std::shared_ptr<Shadow> of(MPI_Comm comm);
  /// Makes the twin of a new communicator, which may be null, if its ranks can be counted on.
  static void adopt(MPI_Comm comm);
  static std::shared_ptr<Shadow> attach(MPI_Comm comm, Twins twins);
  /// MPI_Comm_idup. Making a twin blocks, so the copy's is a non-blocking copy of the original's.
  static int startCopy(MPI_Comm comm, MPI_Comm *copy, MPI_Request *request);
  /// Stops the job if other ranks are still in a derivative as this one ends.
  static void checkAtExit();
  /// Follows a request that has failed. Waits a while to see whether all other ranks' have too.
  static bool allRanksFail();

  Shadow(MPI_Comm original, Twins twins);
  Shadow(const Shadow &) = delete;
  ~Shadow();

  /// The same ranks in the opposite order. Collective.
  MPI_Comm reversed();
  /// The same topology with its edges turned round.
  MPI_Comm transposed() const { return turned == MPI_COMM_NULL ? comm : turned; }
  bool isBeingCopied() const;
  /// Whether a message has come that nobody has received, here or on the original.
  bool holdsMessages() const;

  /// A tag for derivatives. Those of one `family` differ, and so do those of nearby families.
  int tagFor(uint64_t family, uint64_t member) const {
    if (std::cmp_greater_equal(family, derivativeTags)) [[unlikely]]
      member += mix(0, family / derivativeTags);
    return static_cast<int>((family * tagStride + member) & (derivativeTags - 1));
  }
  /// The tag of one of the program's messages in a replay.
  int replayTag(int tag) const {
    return tag < replayTags() ? derivativeTags + tag : foldHighTag(tag);
  }
  /// There are fewer of those than the program has tags. These are the lower ones that a replay
  /// cannot tell from this one.
  std::vector<int> rivalsOf(int tag) const;

  void send(int peer, const Notice &notice, Outbox &outbox) const;
  /// The oldest unread notice from a rank, or null.
  const Notice *peek(int peer);
  bool hasUnreadNotices();
  void pop(int peer) { inbox[peer].pop_front(); }
  /// Starts to replace a notice by the maxima of all ranks'. It must stay in place meanwhile.
  MPI_Request startPooling(const Notice &mine, Notice &all) const;

  /// For messages: "rank 3", in the numbering of MPI_COMM_WORLD.
  std::string describe(int peer) const;

  const MPI_Comm original, comm;
  /// The original has been freed.
  std::atomic<bool> orphaned = false;
  const bool inter;
  /// `peers` counts the remote group of an inter-communicator.
  const int rank, size, peers;
  /// How many requests have greeted each peer, and all ranks at once. Both sides count alike, so
  /// these numbers name a request between them.
  std::unordered_map<int, uint64_t> greetingsOfPeer;
  uint64_t greetingsOfAll = 0;

private:
  int replayTags() const { return noticeTag - derivativeTags; }
  int foldHighTag(int tag) const;
  void fetchNotices();

  MPI_Comm backwards = MPI_COMM_NULL, turned;
  /// The tags are those of derivatives, those of replays, and the highest for notices.
  const int noticeTag, derivativeTags;
  /// Steps of the golden ratio keep families as far apart as is possible.
  const uint64_t tagStride;
  /// Notices may arrive a request early, so they wait here.
  std::unordered_map<int, std::deque<Notice>> inbox;
};

} // namespace ebb::runtime::mpi

#endif
