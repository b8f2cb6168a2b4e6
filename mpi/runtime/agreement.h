// A *consistency token* says where a rank stands: a point that the ranks pass together, and a
// detail. Ranks that talk must have the same tokens, and two that differ tell the user what the
// mistake is.
#ifndef EBB_MPI_RUNTIME_AGREEMENT_H
#define EBB_MPI_RUNTIME_AGREEMENT_H

#include <cstdint>
#include <string>

namespace ebb::runtime::mpi {

/// The token of MPI_Finalize is zero.
enum class Point : uint64_t { Exit, Greeting, Step, Pooling, LoopEnd, Return, Resumption, Failure };
inline constexpr int DetailBits = 56;

inline uint64_t detailOf(uint64_t token) { return token & ((uint64_t{1} << DetailBits) - 1); }
inline Point pointOf(uint64_t token) { return static_cast<Point>(token >> DetailBits); }
inline uint64_t makeToken(Point point, uint64_t detail = 0) {
  return static_cast<uint64_t>(point) << DetailBits | detailOf(detail);
}

/// The token that opens the current request. It holds all that determines the derivatives' traffic.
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
