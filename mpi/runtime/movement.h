// The derivatives of the collectives that only move data. Tangents take the data's way. Adjoints
// take the opposite one, in a collective too:
//
//   Bcast                 Reduce of images
//   Gather                Scatter
//   Scatter               Gather
//   Allgather, Alltoall   Alltoall
//   Neighbor_*            Neighbor_alltoall on the transposed topology
//
// In a call that works in place, a block is both outgoing and incoming.
#ifndef EBB_MPI_RUNTIME_MOVEMENT_H
#define EBB_MPI_RUNTIME_MOVEMENT_H

#include "mpi/runtime/collective.h"

namespace ebb::runtime::mpi {

/// The blocks that a rank sends or receives, by peer. A block without a layout is never written.
using Blocks = std::span<Region>;

class Movement final : public Protocol {
public:
  enum Pattern { Broadcast, Gather, Scatter, Allgather, Alltoall, Neighbours };
  /// Whether the program's call gives all blocks one size, or is a `v` or `w` form.
  enum Sizes { Equal, Varying };

  Movement(Shadow &shadow, Pattern pattern, Sizes sizes, Blocks out, Blocks in, int root = 0)
      : shadow(shadow), pattern(pattern), sizes(sizes), root(root), out(out), in(in) {}

  void announce() const override;
  void begin(MPI_Request *request) override;
  void end() override;
  void beginAdjoint(MPI_Request *request) override;
  void endAdjoint() override;

private:
  /// The images of some blocks, side by side in a buffer.
  class Stage {
  public:
    void open(Blocks regions, size_t copies = 1);
    void fill() const;
    void applyAndClose();
    void close() { buffer.release(); }

    bool empty() const { return size == 0; }
    int *counts() const { return buffer.as<int>(); }
    int *offsets() const { return counts() + size; }
    int count() const { return size ? counts()[0] : 0; }
    uint64_t *words() const { return buffer.as<uint64_t>() + size; }

  private:
    Buffer buffer;
    Blocks blocks;
    size_t size = 0;
  };

  void exchange(Pattern way, MPI_Comm comm, MPI_Request *request);
  void sumAtRoot(MPI_Request *request);

  Shadow &shadow;
  Pattern pattern;
  Sizes sizes;
  int root;
  Blocks out, in;
  Stage leaving, arriving;
};

/// A rank's part in a collective with a root.
struct Role {
  Role(const Shadow &shadow, int root)
      : isRoot(shadow.inter ? root == MPI_ROOT : root == shadow.rank),
        isMember(!shadow.inter || (root != MPI_ROOT && root != MPI_PROC_NULL)) {}
  /// Members are those that the root talks to.
  bool isRoot, isMember;
};

} // namespace ebb::runtime::mpi

#endif
