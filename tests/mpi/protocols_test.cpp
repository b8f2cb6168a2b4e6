// The protocols without the compiler: the tests run the sweeps and fill the mirror by hand.
#include "mpi/runtime/image.h"
#include "mpi/runtime/interface.h"
#include "mpi/runtime/job.h"
#include "mpi/runtime/session.h"
#include "runtime/replay/peers.h"
#include "runtime/requests/callback.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"

#include <cstring>
#include <gmock/gmock.h>

namespace ebb::runtime::mpi {
namespace {

using testing::ElementsAre;

class Protocols : public testing::Test {
protected:
  Protocols() {
    current.code = &code;
    current.adjoints = {{{{doubles.offset(), floats.offset()}}}, /*withFloats=*/true};
  }

  template <class Function> void in(Sweep sweep, Function function) {
    current.tangents = sweep == Sweep::Tangent ? current.adjoints : Mirror();
    ContextScope scope({.request = &current, .sweep = sweep, .tape = &tape});
    Guard guard;
    recording.capture(function);
  }

  template <class Function> void forward(Sweep sweep, Function function) {
    in(sweep, [&] {
      function();
      current.notify(&Extension::forwardDone);
    });
  }

  void reverse() {
    in(Sweep::Reverse, [&] {
      current.notify(&Extension::reverseBegins);
      recording.reverse();
      current.notify(&Extension::reverseDone);
    });
  }

  double &d(const double &primal) { return *current.adjoints.planes[0].of(&primal); }

  const int rank = ask<int>(MPI_Comm_rank, MPI_COMM_WORLD),
            size = ask<int>(MPI_Comm_size, MPI_COMM_WORLD), left = (rank + size - 1) % size,
            right = (rank + 1) % size;
  PlaneLease doubles, floats;
  Tape tape;
  Catalogue code{{abi::Purpose::Gradient, 0, 1}};
  Request current;
  Recording recording;
};

TEST(Layouts, JoinNeighbouringBlocksAndKeepTheirOrder) {
  const int lengths[] = {2, 1, 1}, starts[] = {4, 6, 0};
  auto type = ask<MPI_Datatype>(MPI_Type_indexed, 3, lengths, starts, MPI_FLOAT);
  Layout layout = Layout::of(type);
  MPI_Type_free(&type);
  EXPECT_THAT(layout.runs, ElementsAre(mpi::Run{16, 12}, mpi::Run{0, 4}));
  EXPECT_EQ(layout.extent, 28);
  EXPECT_FALSE(layout.dense());
  EXPECT_TRUE(Layout::of(MPI_DOUBLE).dense());
  EXPECT_THAT(Layout::of(MPI_DOUBLE_INT).runs, ElementsAre(mpi::Run{0, 12}));
}

TEST(Layouts, EndWhereAShortMessageEnds) {
  Layout layout = {.runs = {{0, 8}, {16, 8}}, .extent = 32, .size = 16};
  std::vector<std::array<size_t, 3>> runs;
  Region{.base = 1000, .layout = &layout, .bytes = 20}.forEachRun(
      [&](char *at, size_t position, size_t n) {
        runs.push_back({reinterpret_cast<size_t>(at), position, n});
      });
  EXPECT_THAT(runs, ElementsAre(ElementsAre(1000, 0, 8), ElementsAre(1016, 8, 8),
                                ElementsAre(1032, 16, 4)));
}

TEST_F(Protocols, AnImageLeavesOutPlanesThatAreZero) {
  double values[100] = {};
  std::vector<Image::Word> buffer(300);
  Image image(buffer.data());
  in(Sweep::Reverse, [&] {
    image.fill(Region::ofBytes(values, sizeof values));
    size_t empty = image.words();
    d(values[99]) = 3;
    image.fill(Region::ofBytes(values, sizeof values));
    EXPECT_EQ(image.words(), empty + 100);
    EXPECT_EQ(d(values[99]), 0);
  });
}

TEST_F(Protocols, ImagesAddRealsThatAreAlignedOnOneSideOnly) {
  alignas(8) char packed[16] = {};
  struct {
    int before, cell;
    double mass;
  } record = {};
  std::vector<Image::Word> first(30), second(30);
  in(Sweep::Reverse, [&] {
    double adjoint = 0.1;
    d(record.mass) = 0.7;
    addAdjoints(current.adjoints.planes[0], packed + 4, &adjoint, sizeof adjoint);
    Image(first.data()).fillAllPlanes(Region::ofBytes(packed, 12));
    Image(second.data()).fillAllPlanes(Region::ofBytes(&record.cell, 12));
    Image(first.data()).merge(Image(second.data()));
    d(record.mass) = 2;
    Image(first.data()).apply(Region::ofBytes(&record.cell, 12));
    EXPECT_EQ(d(record.mass), 2 + (0.1 + 0.7));
  });
}

TEST_F(Protocols, NearbyMessagesHaveDifferentTags) {
  Guard guard;
  std::shared_ptr<Shadow> shadow = Shadow::of(MPI_COMM_WORLD);
  std::set<int> tags;
  for (int tag = 0; tag < 200; ++tag)
    for (int number = 0; number < 200; ++number)
      tags.insert(shadow->tagFor(tag, number));
  EXPECT_EQ(tags.size(), 200 * 200);
}

TEST_F(Protocols, ATapeCanBeReversedTwice) {
  double out[2] = {}, in[2], total;
  forward(Sweep::Taping, [&] {
    MPI_Request requests[5];
    for (int i = 0; i < 2; ++i) {
      __ebb_MPI_Irecv(&in[i], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[1 - i]);
      __ebb_MPI_Isend(&out[i], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[2 + i]);
    }
    __ebb_MPI_Iallreduce(&out[0], &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &requests[4]);
    __ebb_MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
  });
  for (int weight : {1, 3}) {
    d(in[0]) = weight * 10;
    d(in[1]) = weight * rank;
    d(total) = weight;
    reverse();
    EXPECT_EQ(std::exchange(d(out[0]), 0), weight * (10 + size));
    EXPECT_EQ(std::exchange(d(out[1]), 0), weight * right);
    EXPECT_EQ(d(in[0]) + d(in[1]) + d(total), 0);
  }
}

TEST_F(Protocols, TheLowestRankWinsATie) {
  double mine = rank ? 5 : 0, most;
  forward(Sweep::Taping,
          [&] { __ebb_MPI_Allreduce(&mine, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); });
  d(most) = 1;
  reverse();
  EXPECT_EQ(d(mine), rank == 1 ? size : 0);
}

/// The last rank talks to nobody, and the highest of the others stands in the middle of their line.
TEST_F(Protocols, MaximaReachAllRanksThatALoopLinksAndNoOthers) {
  const std::vector<int> line = {MPI_PROC_NULL, 0, 1, 2, 4, 3, MPI_PROC_NULL};
  ASSERT_EQ(size, 6);
  forward(Sweep::Untaped, [&] {
    std::unique_ptr<LoopPeers> loop = network().watchLoop();
    loop->stepBegins(0, /*firstRun=*/true);
    if (auto me = std::ranges::find(line, rank); me != line.end())
      __ebb_MPI_Sendrecv_replace(nullptr, 0, MPI_BYTE, me[1], 0, me[-1], 0, MPI_COMM_WORLD,
                                 MPI_STATUS_IGNORE);
    loop->stepEnds(0, /*firstRun=*/true);
    loop->firstRunEnded(1);
    uint64_t numbers[] = {static_cast<uint64_t>(rank), UINT64_MAX - rank};
    loop->takeMaxima(numbers);
    EXPECT_THAT(numbers, ElementsAre(rank == 5 ? 5 : 4, UINT64_MAX - (rank == 5 ? 5 : 0)));
  });
}

} // namespace
} // namespace ebb::runtime::mpi

int main(int argc, char **argv) {
  __ebb_mpi_expect_requests();
  __ebb_MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  int status = RUN_ALL_TESTS();
  __ebb_MPI_Finalize();
  return status;
}
