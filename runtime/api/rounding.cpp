#include "runtime/api/rounding.h"
#include "runtime/api/arguments.h"
#include "runtime/api/errors.h"

#include "runtime/requests/evaluation.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

namespace ebb::runtime {
namespace {

class Blame : public Extension {
public:
  void add(const char *place, double bound) {
    std::lock_guard lock(mutex);
    // An infinite adjoint times a zero value has no bound.
    bounds[place] += std::isnan(bound) ? HUGE_VAL : bound;
  }

  ebb_rounding summarize() const {
    // A line that is inlined in several functions has several copies of its text.
    std::map<std::string_view, double> byText;
    for (auto [place, bound] : bounds)
      byText[place] += bound;
    std::vector<std::pair<std::string_view, double>> places(byText.begin(), byText.end());
    std::ranges::sort(places, std::greater(), [](auto &place) { return place.second; });
    ebb_rounding summary = {};
    for (auto [place, bound] : places) {
      summary.bound += bound;
      if (summary.count < EBB_ROUNDING_PLACES)
        summary.places[summary.count++] = {place.data(), bound};
    }
    return summary;
  }

private:
  std::mutex mutex;
  std::unordered_map<const char *, double> bounds;
};

constinit thread_local const char *placeOfCall = "in a library";

double boundRounding(const Arguments &given, ebb_rounding *error) {
  checkPointer(given.name, error, "error", "the address of an ebb_rounding");
  Evaluation evaluation(given, abi::Purpose::Rounding);
  double value = evaluation.runForward();
  evaluation.runReverse(
      [&](size_t, const Lane &lane) {
        seed(given.vars, EBB_OUTPUT, 0, lane);
        evaluation.derivativeOfValue(lane) = 1;
      },
      {});
  *error = evaluation.request().extension<Blame>().summarize();
  return value;
}

} // namespace

void addRounding(double bound) { __ebb_add_rounding(placeOfCall, bound); }

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_set_place_of_call(const char *place) { placeOfCall = place; }

void __ebb_add_rounding(const char *place, double bound) {
  if (bound != 0)
    request().extension<Blame>().add(place, bound);
}

double ebb_rounding_error(Objective f, void *context, const ebb_var *vars, size_t count,
                          ebb_rounding *error) {
  return attempt([&] {
    return boundRounding(checkArguments("ebb_rounding_error", f, context, vars, count), error);
  });
}
