// libstdc++: containers, strings, streams and exceptions, also in steps that are replayed.
#include "objectives.h"

#include <chrono>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <unordered_map>
#include <valarray>
#include <vector>

namespace {

void require(bool condition) {
  if (!condition)
    std::abort();
}

/// The number of black nodes on each path down, which must be the same for all.
int blackHeight(const std::_Rb_tree_node_base *node) {
  if (!node)
    return 0;
  bool red = node->_M_color == std::_S_red;
  for (const auto *child : {node->_M_left, node->_M_right})
    require(!child || (child->_M_parent == node && !(red && child->_M_color == std::_S_red)));
  int height = blackHeight(node->_M_left);
  require(height == blackHeight(node->_M_right));
  return height + !red;
}

struct Rejected : std::runtime_error {
  std::vector<double> evidence;
  explicit Rejected(double value) : runtime_error("rejected"), evidence(2, value * value) {}
};

[[gnu::noinline]] void reject(double value) { throw Rejected(value); }

std::unique_ptr<std::stringstream> forcing;
std::unique_ptr<std::ostringstream> report;
constexpr int Steps = 10;

void openStreams() {
  require(!report || report->str().size() == 7 * Steps);
  report = std::make_unique<std::ostringstream>();
  forcing = std::make_unique<std::stringstream>();
  for (int step = 0; step < Steps; ++step)
    *forcing << std::string(5 * step + 1, 'w') << ' ' << 0.1 * step << " 1 2 " << step << '\n';
}

} // namespace

OBJECTIVE(tree_stays_balanced) {
  std::map<unsigned, double> map;
  unsigned state = 1;
  double sum = 0;
  for (int i = 0; i < 1500; ++i) {
    state = state * 1664525 + 1013904223;
    unsigned key = (state >> 16) % 50;
    if (state >> 30 & (i / 300 % 2 ? 3 : 1))
      map.erase(key);
    else
      map[key] += x[i % INPUTS] * x[key % INPUTS];
    blackHeight(map.end()._M_node->_M_parent);
    if (!map.empty())
      sum += map.begin()->second + 2 * map.rbegin()->second;
  }
  map.erase(map.begin(), std::prev(map.end()));
  map.erase(map.begin());
  require(map.begin() == map.end());
  return sum;
}

OBJECTIVE(lists) {
  std::list<double> a, b, empty;
  for (int i = 0; i < 9; ++i)
    (i % 3 ? a : b).push_back(4 * i % 9 + 0.2 * x[i]);
  a.swap(empty);
  empty.swap(b);
  b.splice(std::next(b.begin()), empty);
  b.sort();
  b.reverse();
  b.pop_front();
  double sum = a.size();
  for (double value : b)
    sum = 0.5 * sum + value * value;
  return sum;
}

OBJECTIVE(general_slices) {
  std::valarray<double> u(x, INPUTS), picked = u[std::gslice(1, {2, 3}, {10, 2})];
  return (picked * picked.cshift(1)).sum();
}

OBJECTIVE(failed_extraction_keeps_the_derivative) {
  std::istringstream in("2.5 word");
  std::string word;
  in >> x[0] >> word >> x[1];
  return x[0] * x[1] * x[2] * word.size() * in.fail();
}

OBJECTIVE(binary_file) {
  std::fstream file("libstdcxx.scratch", std::ios::in | std::ios::out | std::ios::trunc);
  std::remove("libstdcxx.scratch");
  double stored = 3;
  file.write(reinterpret_cast<char *>(&stored), sizeof stored);
  file.seekg(0);
  file.read(reinterpret_cast<char *>(x), 2 * sizeof *x);
  return x[0] * x[1] * x[2];
}

OBJECTIVE(exception_pointers) {
  std::exception_ptr kept;
  try {
    reject(x[0]);
  } catch (...) {
    kept = std::current_exception();
  }
  try {
    std::rethrow_exception(kept);
  } catch (const Rejected &rejected) {
    return rejected.evidence[1] * x[1] * std::string(rejected.what()).size();
  }
}

OBJECTIVE(thrown_by_the_library) {
  try {
    return std::vector<double>(x, x + 2).at(2);
  } catch (const std::exception &error) {
    return x[0] * x[1] * (error.what()[0] != 0);
  }
}

OBJECTIVE(stream_on_the_heap) {
  auto text = std::make_unique<std::ostringstream>();
  *text << "done" << std::endl;
  return x[0] * x[1] * text->str().size();
}

OBJECTIVE(called_once) {
  std::once_flag flag;
  double product = 1;
  for (int i = 0; i < 3; ++i)
    std::call_once(flag, [&] { product *= x[i] * x[5]; });
  return product;
}

OBJECTIVE(replayed_streams, .setup = openStreams) {
  std::string word, rest;
  for (int step = 0; step < Steps; ++step) {
    ebb_checkpoint_binomial(2);
    auto start = std::chrono::steady_clock::now();
    std::getline(*forcing >> word >> x[4], rest);
    std::istringstream fields(rest);
    int sum = 0;
    for (int field; fields >> field;)
      sum += field;
    for (int i = 0; i < 4; ++i)
      x[i] += 0.001 * (word.size() + sum) * std::sin(x[i + 1]);
    report->precision(3);
    *report << std::fixed << std::setw(6) << x[0] << std::endl;
    require(std::chrono::steady_clock::now() >= start);
  }
  return x[0] * x[1] + x[2] * x[3];
}

OBJECTIVE(replayed_containers_and_exceptions) {
  std::map<std::string, double> named;
  std::unordered_map<int, double> hashed;
  double u = x[0];
  for (int step = 0; step < 20; ++step) {
    ebb_checkpoint_binomial(3);
    static const std::vector<double> table{0.1, 0.2, 0.3};
    named["a name that needs the heap " + std::to_string(7 * step % 9)] += u * x[step];
    hashed[step] = named.begin()->second;
    try {
      if (step % 3 == 0)
        reject(std::cos(u));
      u += table[step % 3] * std::sin(hashed[step / 2]);
    } catch (const Rejected &rejected) {
      u -= 0.1 * rejected.evidence[0];
    }
  }
  return u;
}
