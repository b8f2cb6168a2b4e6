// The run-time side of EBB_EXPLAIN: counts by source line, printed after each reverse sweep.
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_map>

namespace ebb::runtime {
namespace {

class Expenses : public Extension {
public:
  void add(abi::Expense kind, const char *text, uint64_t amount) {
    std::lock_guard lock(mutex);
    amounts[static_cast<size_t>(kind)][text] += amount;
  }

  void reverseDone() override {
    print(abi::Expense::Tape, "bytes taped");
    print(abi::Expense::Lock, "updates that take a lock in a team of threads");
    print(abi::Expense::ScalarLoop, "iterations of scalar adjoint loops");
  }

private:
  void print(abi::Expense kind, const char *heading) {
    // A line that is inlined in several functions has several copies of its text.
    std::map<std::string_view, uint64_t> byText;
    uint64_t total = 0;
    for (auto [text, amount] : std::exchange(amounts[static_cast<size_t>(kind)], {})) {
      byText[text] += amount;
      total += amount;
    }
    std::vector<std::pair<std::string_view, uint64_t>> lines(byText.begin(), byText.end());
    std::ranges::sort(lines, {},
                      [](const auto &line) { return std::pair(~line.second, line.first); });
    inform("%lu %s", total, heading);
    for (auto [text, amount] : lines)
      if (amount && amount >= total / 200)
        inform("%14lu  %.*s", amount, static_cast<int>(text.size()), text.data());
  }

  std::mutex mutex;
  std::array<std::unordered_map<const char *, uint64_t>, 3> amounts;
};

} // namespace
} // namespace ebb::runtime

void __ebb_explain(int kind, const char *text, size_t amount) {
  using namespace ebb::runtime;
  request().extension<Expenses>().add(static_cast<ebb::abi::Expense>(kind), text, amount);
}
