#include "mpi/runtime/layout.h"

#include "runtime/support/error.h"

namespace ebb::runtime::mpi {
namespace {

/// Appends `count` elements that start at an offset.
void append(Layout &to, const Layout &element, intptr_t offset, size_t count = 1) {
  auto add = [&](intptr_t at, size_t bytes) {
    if (!bytes)
      return;
    to.size += bytes;
    if (!to.runs.empty() &&
        to.runs.back().offset + static_cast<intptr_t>(to.runs.back().bytes) == at)
      to.runs.back().bytes += bytes;
    else
      to.runs.push_back({at, bytes});
  };
  if (element.dense())
    return add(offset + element.runs[0].offset, count * element.size);
  for (size_t i = 0; i < count; ++i, offset += element.extent)
    for (Run run : element.runs)
      add(offset + run.offset, run.bytes);
}

/// The part of one axis of an array that a type selects: blocks at a regular distance.
struct Axis {
  intptr_t length, first, block, period;
};

Layout selectFromArray(Layout element, std::vector<Axis> axes, int order) {
  if (order == MPI_ORDER_C)
    std::ranges::reverse(axes);
  for (const Axis &axis : axes) {
    Layout line;
    for (intptr_t at = axis.first; at < axis.length; at += axis.period)
      append(line, element, at * element.extent, std::min(axis.block, axis.length - at));
    line.extent = axis.length * element.extent;
    element = std::move(line);
  }
  return element;
}

Layout subarray(const Layout &element, const int *integers) {
  size_t rank = integers[0];
  const int *sizes = integers + 1, *parts = sizes + rank, *starts = parts + rank;
  std::vector<Axis> axes(rank);
  for (size_t i = 0; i < rank; ++i)
    axes[i] = {sizes[i], starts[i], parts[i], sizes[i]};
  return selectFromArray(element, axes, starts[rank]);
}

Layout distributedArray(const Layout &element, const int *integers) {
  int process = integers[1];
  size_t rank = integers[2];
  const int *sizes = integers + 3, *kinds = sizes + rank, *blocks = kinds + rank,
            *grid = blocks + rank;
  std::vector<Axis> axes(rank);
  for (size_t i = rank; i-- > 0; process /= grid[i]) {
    intptr_t block = blocks[i];
    if (kinds[i] == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG)
      block = kinds[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[i] + grid[i] - 1) / grid[i];
    axes[i] = {sizes[i], process % grid[i] * block, block, grid[i] * block};
  }
  return selectFromArray(element, axes, grid[rank]);
}

/// The i-th block of a type that is a list of blocks: its offset and its number of elements.
std::pair<intptr_t, size_t> blockOf(const Recipe &recipe, intptr_t extent, intptr_t i) {
  const std::vector<int> &n = recipe.integers;
  switch (recipe.combiner) {
  case MPI_COMBINER_VECTOR:
    return {i * n[2] * extent, n[1]};
  case MPI_COMBINER_HVECTOR:
    return {i * recipe.addresses[0], n[1]};
  case MPI_COMBINER_INDEXED:
    return {n[1 + n[0] + i] * extent, n[1 + i]};
  case MPI_COMBINER_INDEXED_BLOCK:
    return {n[2 + i] * extent, n[1]};
  case MPI_COMBINER_HINDEXED_BLOCK:
    return {recipe.addresses[i], n[1]};
  case MPI_COMBINER_HINDEXED:
  case MPI_COMBINER_STRUCT:
    return {recipe.addresses[i], n[1 + i]};
  default:
    fail("an MPI datatype was made by a constructor that ebb does not know (combiner %d). Build it "
         "with MPI_Type_create_struct.",
         recipe.combiner);
  }
}

Layout derived(const Recipe &recipe) {
  Layout element = Layout::of(recipe.types[0]), whole;
  switch (recipe.combiner) {
  case MPI_COMBINER_DUP:
  case MPI_COMBINER_RESIZED:
    return element;
  case MPI_COMBINER_CONTIGUOUS:
    append(whole, element, 0, recipe.integers[0]);
    return whole;
  case MPI_COMBINER_SUBARRAY:
    return subarray(element, recipe.integers.data());
  case MPI_COMBINER_DARRAY:
    return distributedArray(element, recipe.integers.data());
  default:
    for (int i = 0; i < recipe.integers[0]; ++i) {
      if (recipe.combiner == MPI_COMBINER_STRUCT && i > 0)
        element = Layout::of(recipe.types[i]);
      auto [offset, count] = blockOf(recipe, element.extent, i);
      append(whole, element, offset, count);
    }
    return whole;
  }
}

} // namespace

bool isBasic(MPI_Datatype type) {
  int integers, addresses, types, combiner;
  check(MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner));
  return types == 0;
}

Recipe::Recipe(MPI_Datatype type) {
  int integerCount, addressCount, typeCount;
  check(MPI_Type_get_envelope(type, &integerCount, &addressCount, &typeCount, &combiner));
  if (combiner == MPI_COMBINER_NAMED)
    return;
  integers.resize(integerCount);
  addresses.resize(addressCount);
  types.resize(typeCount);
  check(MPI_Type_get_contents(type, integerCount, addressCount, typeCount, integers.data(),
                              addresses.data(), types.data()));
}

Recipe::~Recipe() {
  for (MPI_Datatype type : types)
    if (!isBasic(type))
      MPI_Type_free(&type);
}

Layout Layout::of(MPI_Datatype type) {
  Layout layout;
  size_t size = ask<MPI_Count>(MPI_Type_size_x, type);
  if (type == MPI_SHORT_INT) // The one predefined type with a hole.
    layout = {.runs = {{0, sizeof(short)}, {alignof(int), sizeof(int)}}, .size = size};
  else if (size && !isBasic(type))
    layout = derived(Recipe(type));
  else
    append(layout, ofBytes(), 0, size);
  MPI_Aint lowerBound;
  layout.extent = ask<MPI_Aint>(MPI_Type_get_extent, type, &lowerBound);
  if (layout.size != size)
    fail("internal: a datatype of %zu bytes was taken for one of %zu", size, layout.size);
  return layout;
}

const Layout &Layout::ofBytes() {
  static const auto *bytes = new Layout{.runs = {{0, 1}}, .extent = 1, .size = 1};
  return *bytes;
}

} // namespace ebb::runtime::mpi
