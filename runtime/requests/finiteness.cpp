// The run-time side of EBB_FIND_NAN. It only reports, since data that no result depends on may well
// collect an infinite derivative.
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <set>
#include <string_view>

namespace ebb::runtime {
namespace {

struct ReportedPlaces : Extension {
  std::mutex mutex;
  std::set<std::string_view> places;
};

} // namespace
} // namespace ebb::runtime

void __ebb_report_not_finite(const char *place) {
  using namespace ebb::runtime;
  auto &reported = request().extension<ReportedPlaces>();
  std::lock_guard lock(reported.mutex);
  if (reported.places.insert(place).second)
    inform("a derivative %s NaN or infinite %s",
           reported.places.size() == 1 ? "first becomes" : "also becomes", place);
}
