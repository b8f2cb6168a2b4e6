// A *claim* says where a rank stands: a point that the ranks pass together, and a detail. Ranks
// that talk must make the same claims, and two that differ tell the user what the mistake is.
#ifndef EBB_RUNTIME_MPI_AGREEMENT_H
#define EBB_RUNTIME_MPI_AGREEMENT_H

#include <cstdint>
#include <string>

namespace ebb::runtime::mpi {

/// MPI_Finalize claims zero.
enum class Point : uint64_t { Exit, Greeting, Step, Pooling, LoopEnd, Return, Resumption };
inline constexpr int DetailBits = 56;

inline uint64_t detailOf(uint64_t claim) { return claim & ((uint64_t{1} << DetailBits) - 1); }
inline Point pointOf(uint64_t claim) { return static_cast<Point>(claim >> DetailBits); }
inline uint64_t claim(Point point, uint64_t detail = 0) {
  return static_cast<uint64_t>(point) << DetailBits | detailOf(detail);
}

/// The claim that opens the current request. It holds all that shapes the derivatives' traffic.
uint64_t greeting();

[[noreturn]] void failToAgree(uint64_t mine, uint64_t theirs, const std::string &other);
[[noreturn]] void failToResume(const std::string &other);
/// For a message whose two ends lie on different sides of a boundary.
[[noreturn]] void failToCrossStep(const std::string &other);
[[noreturn]] void failToCrossRequest(const std::string &other);

inline constexpr const char *AllMustAsk =
    "All ranks that the function talks to must ask for the derivative, and a message must be sent "
    "and received within it.";
inline constexpr const char *AllMustResume =
    "All ranks that the function talked to must use their recordings of it at the same point, and "
    "in the same way.";

} // namespace ebb::runtime::mpi

#endif
