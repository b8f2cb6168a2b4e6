// Ways in which C++ makes memory active, or overwrites it, and set-ups that are proved not to.
#include "checks.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#define COPY(to, from)                                                                             \
  for (int i = 0; i < SIZE; ++i)                                                                   \
  (to)[i] = (from)[i]

ALIAS(thrown) {
  try {
    throw table;
  } catch (double *caught) {
    return caught;
  }
}

ALIAS(inserted_into_vector) {
  std::vector<double *> list = {table};
  for (int turn = 0; turn < 9; ++turn)
    list.insert(list.begin(), nullptr);
  return list.back();
}

ALIAS(kept_in_tree) {
  std::map<int, double *> tree = {{1, nullptr}, {2, table}, {3, nullptr}};
  return std::next(tree.begin())->second;
}

ALIAS(kept_in_hash_table) {
  std::unordered_map<std::string, double *> fields = {{"pressure", table}};
  return fields.at("pressure");
}

ALIAS(spliced) {
  std::list<double *> one = {table}, other;
  other.splice(other.begin(), one);
  return other.front();
}

ALIAS(serialized_into_string) {
  std::string bytes(40, ' ');
  bytes.append(reinterpret_cast<const char *>(&table), sizeof table);
  double *copy;
  std::copy_n(bytes.data() + 40, sizeof copy, reinterpret_cast<char *>(&copy));
  return copy;
}

ALIAS(serialized_into_short_string) {
  std::string bytes(reinterpret_cast<const char *>(&table), sizeof table), other;
  other = bytes;
  double *copy;
  std::copy_n(other.data(), sizeof copy, reinterpret_cast<char *>(&copy));
  return copy;
}

// The third number lies where a short text would.
static std::variant<std::string, std::array<double, SIZE + 4>> setting;
OPAQUE static void putAt(double *third, const double *values) { COPY(third + 2, values); }
__attribute__((noinline)) static void set(const char *text, const double *values) {
  if (text)
    setting.emplace<0>(text);
  else
    putAt(&std::get<1>(setting)[2], values);
}
OPAQUE static const char *noText() { return nullptr; }
ROUTE_TO(variant_of_text_and_numbers, &setting.emplace<1>()[4]) { set(noText(), values); }

namespace {

struct Sink {
  virtual ~Sink() = default;
  virtual void take(const double *) {}
};

struct TableSink : Sink {
  explicit TableSink(double *table) : table(table) {}
  void take(const double *values) override { COPY(table, values); }
  double *table;
};

Sink idleSink, *sink = &idleSink;
std::function<void(const double *)> closure;

OPAQUE double *makeClosure(double *table) {
  closure = [table, padding = std::array<int, 9>()](const double *values) {
    COPY(table + padding[0], values);
  };
  return table;
}

struct Guard {
  ~Guard() { COPY(table, values); }
  double *table, *values;
};

} // namespace

ROUTE_TO(virtual_call, (sink = new TableSink(storage), storage)) { sink->take(values); }

ROUTE_TO(function_object, makeClosure(storage)) { closure(values); }

ROUTE(destructor_during_unwinding) {
  try {
    Guard guard = {table, values};
    throw 1;
  } catch (int) {
  }
}

static std::vector<double> front(SIZE), back(SIZE);
ROUTE_TO(swapped_vectors, front.data()) {
  front.swap(back);
  COPY(back, values);
  front.swap(back);
}

namespace {

struct Material {
  std::vector<float> stiffness = std::vector<float>(LARGE, 0.5);
  std::unique_ptr<int[]> order = std::make_unique<int[]>(LARGE);
};

std::unique_ptr<Material> material;

} // namespace

PROVED(proved_containers, material = std::make_unique<Material>(),
       material->stiffness[material->order[i] + i])

namespace {

/// Code without source handles its containers, and prints its name.
struct Mesh {
  explicit Mesh(const char *title) : name(title) {
    for (int i = 0; i < 30; ++i) {
      owners[i] = i;
      boundary.push_back(i);
    }
  }
  std::string name;
  std::unordered_map<int, int> owners;
  std::vector<double> volumes = std::vector<double>(LARGE, 0.5);
  std::list<int> boundary;
};

std::unique_ptr<Mesh> mesh;
OPAQUE const char *title() { return "box"; }
OPAQUE void print(const std::string &text) { std::fwrite(text.data(), 1, text.size(), stdout); }

} // namespace

PROVED(proved_beside_containers, (mesh = std::make_unique<Mesh>(title()), print(mesh->name)),
       mesh->volumes[i])
