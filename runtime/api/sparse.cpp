// Sparse Jacobians. The columns of one colour share a lane, and a last lane holds a random
// direction. Its tangents must be the matrix times that direction, or the pattern has changed.
#include "runtime/api/arguments.h"
#include "runtime/api/errors.h"
#include "runtime/replay/peers.h"
#include "runtime/requests/evaluation.h"
#include "runtime/sparse/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

namespace ebb::runtime {
namespace {

/// Works on all lanes of a sweep at once. It is given the index of the first.
using SweepWork = std::function<void(size_t first, std::span<const Lane>)>;

double runSweeps(Evaluation &evaluation, const SweepWork &before, const SweepWork &after) {
  auto atFirstLane = [](const SweepWork &work) {
    return [&](size_t index, const Lane &lane) {
      if (&lane == mirror().lanes.data())
        work(index, mirror().lanes);
    };
  };
  return evaluation.runForward(atFirstLane(before), atFirstLane(after));
}

/// Filling a matrix is bound by memory, so one word tells all that it needs of a column. The low
/// bits of this *tag* are the colour, and the others are random. All of it is the column's weight
/// in the last lane.
using Tag = uint32_t;

double weightOfTag(Tag tag) { return 1 + tag * 0x1p-32; }

class Matrix : public ebb_sparse {
public:
  Matrix(Pattern found, size_t firstColumn, size_t ownColumns, size_t allColumns)
      : pattern(std::move(found)), numbers(pattern.columns.size()) {
    static_cast<ebb_sparse &>(*this) = {pattern.rows(), allColumns, pattern.starts.data(),
                                        pattern.columns.data(), numbers.data()};
    Colouring colouring(pattern, firstColumn, firstColumn + ownColumns);
    colours = colouring.count();
    colourBits = std::bit_ceil(colours + 1) - 1;
    auto tagOf = [&](size_t column) {
      Tag random = randomBitsOf(column) >> 32;
      return (random & ~colourBits) | std::min<Tag>(colouring.of(column), colourBits);
    };
    for (size_t column = firstColumn; column < firstColumn + ownColumns; ++column)
      inputTags.push_back(tagOf(column));
    std::ranges::transform(pattern.columns, std::back_inserter(entryTags), tagOf);
  }

  double fill(const Arguments &given) {
    Side inputs(given.vars, EBB_INPUT), outputs(given.vars, EBB_OUTPUT);
    if (inputs.size() != inputTags.size() || outputs.size() != pattern.rows())
      fail("%s: the list has %zu inputs and %zu outputs, but the pattern was found for %zu and "
           "%zu. Call ebb_sparse_pattern again.",
           given.name, inputs.size(), outputs.size(), inputTags.size(), pattern.rows());
    Evaluation evaluation(given, abi::Purpose::Directionals, colours + 1);
    const Mirror &tangents = evaluation.request().tangents;
    bool hasFloats = tangents.planes.size() > tangents.lanes.size();
    return runSweeps(
        evaluation, [&](size_t first, auto lanes) { seed(inputs, first, lanes); },
        [&](size_t first, auto lanes) { read(outputs, first, lanes, hasFloats); });
  }

private:
  void seed(const Side &inputs, size_t firstLane, std::span<const Lane> lanes) const {
    inputs.forParts([&](auto values, size_t first) {
      auto derivatives = derivativesOf(values, lanes);
      auto *check = colours - firstLane < lanes.size() ? derivatives[colours - firstLane] : nullptr;
      for (size_t i = 0; i < values.size(); ++i) {
        // A column that is in no row has no colour's lane.
        const Tag tag = inputTags[first + i], colour = tag & colourBits;
        if (size_t lane = colour - firstLane; lane < lanes.size() && colour < colours)
          derivatives[lane][i] = 1;
        if (check)
          check[i] = weightOfTag(tag);
      }
    });
  }

  void read(const Side &outputs, size_t firstLane, std::span<const Lane> lanes, bool hasFloats) {
    // A row whose slopes all cancel holds only the rounding of terms that others show the size of.
    const double ofRow = hasFloats ? 1e-5 : 1e-11, ofMatrix = hasFloats ? 1e-7 : 1e-15;
    double largest = 0, worst = 0;
    size_t worstRow = 0;
    outputs.forParts([&](auto values, size_t first) {
      auto derivatives = derivativesOf(values, lanes);
      auto *check = colours - firstLane < lanes.size() ? derivatives[colours - firstLane] : nullptr;
      for (size_t i = 0; i < values.size(); ++i) {
        double product = 0, scale = 0;
        for (size_t k = pattern.starts[first + i]; k < pattern.starts[first + i + 1]; ++k) {
          if (size_t lane = (entryTags[k] & colourBits) - firstLane; lane < lanes.size())
            numbers[k] = derivatives[lane][i];
          product += numbers[k] * weightOfTag(entryTags[k]);
          scale += std::abs(numbers[k]);
        }
        if (!check || !std::isfinite(scale))
          continue;
        largest = std::max(largest, scale);
        double excess = std::isfinite(check[i]) ? std::abs(check[i] - product) : INFINITY;
        if ((excess -= ofRow * scale) > worst)
          worst = excess, worstRow = first + i;
      }
    });
    if (worst > ofMatrix * largest)
      fail("ebb_sparse_jacobian: the pattern has changed since it was found: row %zu depends on a "
           "further input. Call ebb_sparse_pattern again at this point.",
           worstRow);
  }

  Pattern pattern;
  size_t colours;
  Tag colourBits;
  std::vector<double> numbers;
  std::vector<Tag> inputTags, entryTags;
};

/// The matrices that exist. Never destroyed, since a static object's destructor may free one.
class Matrices {
public:
  static Matrices &all() {
    static auto *instance = new Matrices;
    return *instance;
  }

  ebb_sparse *add(std::unique_ptr<Matrix> matrix) {
    std::lock_guard lock(mutex);
    ebb_sparse *handle = matrix.get();
    byHandle[handle] = std::move(matrix);
    return handle;
  }

  Matrix &find(const char *name, const ebb_sparse *handle) {
    std::lock_guard lock(mutex);
    auto found = byHandle.find(handle);
    if (found == byHandle.end())
      fail("%s: this matrix has been freed, or did not come from ebb_sparse_pattern.", name);
    return *found->second;
  }

  void remove(const Matrix &matrix) {
    std::lock_guard lock(mutex);
    byHandle.erase(&matrix);
  }

private:
  std::mutex mutex;
  std::map<const ebb_sparse *, std::unique_ptr<Matrix>> byHandle;
};

ebb_sparse *findPattern(const Arguments &given) {
  Side inputs(given.vars, EBB_INPUT), outputs(given.vars, EBB_OUTPUT);
  const size_t ownColumns = inputs.size(), ownRows = outputs.size();
  std::vector<size_t> shares = network().gather({&ownColumns, 1});
  const size_t columns = std::reduce(shares.begin(), shares.end());
  if (!columns || !std::ranges::max(network().gather({&ownRows, 1})))
    fail("%s: the list has no %s. Name the rows with ebb_output and the columns with ebb_wrt.",
         given.name, columns ? "output" : "input");
  const size_t firstColumn = std::reduce(shares.begin(), shares.begin() + network().rank());

  Search search(inputs, outputs, firstColumn, columns);
  // Each sweep decides whether there is another, so the request grows as it goes.
  Evaluation evaluation(given, abi::Purpose::Directionals, abi::MostLanes + 1);
  runSweeps(
      evaluation, [&](size_t, auto lanes) { search.seed(lanes); },
      [&](size_t first, auto lanes) {
        search.read(lanes);
        request().lanes = first + lanes.size() + !search.isDone();
      });
  return Matrices::all().add(
      std::make_unique<Matrix>(search.takePattern(), firstColumn, ownColumns, columns));
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

ebb_sparse *ebb_sparse_pattern(Objective f, void *context, const ebb_var *vars, size_t count) {
  return attempt<ebb_sparse *>(nullptr, [&] {
    return findPattern(checkArguments("ebb_sparse_pattern", f, context, vars, count, /*lanes=*/0));
  });
}

double ebb_sparse_jacobian(Objective f, void *context, const ebb_var *vars, size_t count,
                           ebb_sparse *matrix) {
  return attempt([&, name = __func__] {
    Arguments given = checkArguments(name, f, context, vars, count, /*lanes=*/0);
    checkPointer(name, matrix, "the matrix", "what ebb_sparse_pattern returned");
    return Matrices::all().find(name, matrix).fill(given);
  });
}

void ebb_sparse_free(ebb_sparse *matrix) {
  if (matrix)
    cleanUp([=] { Matrices::all().remove(Matrices::all().find("ebb_sparse_free", matrix)); });
}
