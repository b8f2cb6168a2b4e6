#include "mpi/runtime/job.h"

#include "mpi/runtime/library.h"
#include "runtime/support/settings.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>
#include <sstream>
#include <unistd.h>
#include <vector>

namespace ebb::runtime::mpi {
namespace {

/// The number of ranks of each of the job's programs, in the order of the ranks.
using Programs = std::vector<int>;

int toNumber(const char *text) { return text ? static_cast<int>(std::strtol(text, {}, 10)) : 0; }

Programs programsOfOpenMpi() {
  const char *sizes = std::getenv("OMPI_APP_CTX_NUM_PROCS");
  std::istringstream words(sizes ? sizes : "");
  return {std::istream_iterator<int>(words), {}};
}

/// The folder in /proc of the nearest ancestor that runs this executable, or an empty path.
std::filesystem::path findAncestor(const char *executable) {
  for (std::string process = std::to_string(getppid()); toNumber(process.c_str()) > 0;) {
    std::filesystem::path folder = "/proc/" + process;
    std::error_code ignored;
    if (read_symlink(folder / "exe", ignored).filename() == executable)
      return folder;
    std::ifstream status(folder / "status");
    process.clear();
    for (std::string word; process.empty() && status >> word;)
      if (word == "PPid:")
        status >> process;
  }
  return {};
}

/// MPICH's launcher tells its ranks nothing of other programs. Its command line does, but all ranks
/// can read that only if they run on its machine.
Programs programsOfHydra(int ranks) {
  if (toNumber(std::getenv("MPI_LOCALNRANKS")) != ranks)
    return {};
  std::filesystem::path launcher = findAncestor("mpiexec.hydra");
  if (launcher.empty())
    return {};
  Programs programs = {0};
  std::ifstream line(launcher / "cmdline");
  for (std::string word, before; std::getline(line, word, '\0'); before = word) {
    if (word == ":")
      programs.push_back(0);
    else if (!programs.back() && (before == "-n" || before == "-np"))
      programs.back() = toNumber(word.c_str());
  }
  return programs;
}

/// The first and the last rank that are known to run this program. None if its requests never
/// communicate.
std::pair<int, int> findOwnRanks() {
  if (!requestsMayTalk && Settings::fromEnvironment().coupled != false)
    return {0, -1};
  int rank = ask<int>(MPI_Comm_rank, MPI_COMM_WORLD),
      size = ask<int>(MPI_Comm_size, MPI_COMM_WORLD);
  Programs programs = programsOfOpenMpi();
  if (programs.empty())
    programs = programsOfHydra(size);
  if (!Settings::fromEnvironment().coupled.value_or(programs.size() > 1))
    return {0, size - 1};
  if (programs.size() <= 1 || std::reduce(programs.begin(), programs.end()) != size)
    return {rank, rank};
  int first = 0;
  auto own = programs.begin();
  while (first + *own <= rank)
    first += *own++;
  return {first, first + *own - 1};
}

} // namespace

bool allExpectRequests(MPI_Comm comm) {
  static const auto [first, last] = findOwnRanks();
  auto areOwn = [&](bool remote) {
    return std::ranges::all_of(ranksOf(comm, remote),
                               [](int rank) { return first <= rank && rank <= last; });
  };
  return first <= last && areOwn(false) && (!ask<int>(MPI_Comm_test_inter, comm) || areOwn(true));
}

} // namespace ebb::runtime::mpi

void __ebb_mpi_expect_requests() { ebb::runtime::mpi::requestsMayTalk = true; }
