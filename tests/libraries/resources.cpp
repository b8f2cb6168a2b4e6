// Memory resources and paths, made before the request and within its steps.
#include "objectives.h"

#include <cmath>
#include <filesystem>
#include <list>
#include <memory_resource>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;

namespace {

/// Shows that all memory goes back as it was taken.
struct Counting : std::pmr::memory_resource {
  void *do_allocate(size_t bytes, size_t alignment) override {
    held += bytes * alignment;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void *block, size_t bytes, size_t alignment) override {
    held -= bytes * alignment;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
  size_t held = 0;
};

double work(std::pmr::memory_resource &resource, const double *x, double state) {
  std::pmr::vector<double> cells(&resource);
  std::pmr::list<double> nodes(&resource);
  for (int i = 0; i < 700; ++i)
    cells.push_back(std::sin(state + x[i % 8]));
  nodes.assign(cells.begin(), cells.begin() + 99);
  void *aligned = resource.allocate(24, 512);
  state += reinterpret_cast<uintptr_t>(aligned) % 512 ? NAN : 0;
  resource.deallocate(aligned, 24, 512);
  for (double value : nodes)
    state += 0.01 * value * cells.back();
  return state;
}

std::pmr::synchronized_pool_resource *older;
fs::path output;

void prepare() {
  delete older;
  older = new std::pmr::synchronized_pool_resource;
  output = fs::temp_directory_path() / ("ebb-resources-" + std::to_string(getpid()));
}

} // namespace

OBJECTIVE(resources, .setup = prepare) {
  Counting upstream;
  double state = x[20];
  {
    std::pmr::unsynchronized_pool_resource pool(&upstream);
    for (int step = 0; step < 6; ++step) {
      ebb_checkpoint_binomial(2);
      std::pmr::monotonic_buffer_resource arena(&pool);
      state = work(*older, x + step, work(pool, x, work(arena, x + 1, state)));
    }
  }
  return upstream.held ? NAN : state;
}

/// Each answer of the library is a factor, so a wrong one changes the value.
OBJECTIVE(paths, .setup = prepare) {
  double state = x[0];
  fs::path folder = output;
  for (int step = 1; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    folder /= "a rather long name of step " + std::to_string(step);
    std::error_code error;
    int answers = fs::create_directories(folder) + fs::exists(folder / "none");
    answers += fs::canonical(folder / "none", error).empty() + error.value();
    fs::path file = folder / "u.txt";
    file.replace_extension(".dat") += "a";
    answers += (file.extension() == ".data") + (file.parent_path() == folder);
    answers += fs::relative(file, output).native().size();
    for (fs::path odd : {"", "/", "//", "a", "a/", "/a//b/", "../a/./b"})
      for (const fs::path &part : fs::path(odd))
        answers += 1 + part.native().size() + part.is_absolute() + odd.has_filename();
    state = std::sin(state * answers / 200) + x[step];
  }
  state *= fs::remove_all(output);
  try {
    return fs::file_size(output);
  } catch (const fs::filesystem_error &error) {
    return state * (error.path1() == output) * (*error.what() != 0);
  }
}

OBJECTIVE(listing, .by_name = true) {
  return x[0] * (fs::directory_iterator(".") != fs::directory_iterator());
}
