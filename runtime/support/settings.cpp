#include "runtime/settings.h"

#include "runtime/error.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <strings.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace ebb::runtime {
namespace {

constexpr std::array<const char *, 5> Units = {"B", "KiB", "MiB", "GiB", "TiB"};

// Each parser returns null, or advice if the text is bad.

const char *parse(const char *text, std::optional<size_t> &bytes) {
  double number = 0;
  const char *given = std::from_chars(text, std::string_view(text).end(), number).ptr;
  given += *given == ' ';
  for (const char *unit : Units) {
    const char letter[] = {*unit, 0}, plain[] = {*unit, 'B', 0};
    if (!*given || !strcasecmp(given, unit) || !strcasecmp(given, letter) ||
        !strcasecmp(given, plain)) {
      if (number >= 1 && number < 0x1p62)
        bytes = static_cast<size_t>(number);
      break;
    }
    number *= 1024;
  }
  return bytes ? nullptr : "Give a size in bytes, such as 500000, 512M, 512MiB or 0.5g.";
}

const char *parse(std::string_view text, std::optional<bool> &on) {
  on = text == "1" || text == "on";
  return *on || text == "0" || text == "off" ? nullptr : "Set it to 1 or 0.";
}

const char *parse(const char *text, std::string &value) {
  value = text;
  return nullptr;
}

template <auto Member> const char *into(const char *text, Settings &settings) {
  return parse(text, settings.*Member);
}

struct Variable {
  std::string_view name;
  /// Null for a setting of the build, which a program may inherit.
  const char *(*read)(const char *text, Settings &);
};

constexpr Variable Variables[] = {{"EBB_ANALYSES", nullptr},
                                  {"EBB_CHECKPOINT_BUDGET", into<&Settings::budget>},
                                  {"EBB_CHECKPOINT_DIR", into<&Settings::directory>},
                                  {"EBB_EXPLAIN", nullptr},
                                  {"EBB_FIND_NAN", nullptr},
                                  {"EBB_MPI_COUPLED", into<&Settings::coupled>},
                                  {"EBB_PRINT_PLANS", nullptr},
                                  {"EBB_PROGRESS", into<&Settings::progress>},
                                  {"EBB_REPRODUCIBLE", into<&Settings::reproducible>},
                                  {"EBB_TAPE_LIMIT", into<&Settings::tapeLimit>}};

/// How many letters must be added, dropped or changed to turn one name into the other.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t changed = diagonal + (std::toupper(letter) != b[j - 1]);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// Other names that start with EBB_, such as a site's EBB_ROOT, are none of ebb's business.
void checkUnknown(std::string_view name) {
  auto distance = [&](const Variable &each) { return editDistance(name, each.name); };
  const Variable &nearest = *std::ranges::min_element(Variables, {}, distance);
  if (distance(nearest) <= nearest.name.size() / 4)
    fail("%s is no setting of ebb's. Did you mean %s?", std::string(name).c_str(),
         nearest.name.data());
}

} // namespace

Settings Settings::fromEnvironment() {
  Settings settings;
  for (char **entry = environ; entry && *entry; ++entry) {
    if (std::strncmp(*entry, "EBB_", 4) != 0)
      continue;
    std::string_view line = *entry, name = line.substr(0, line.find('='));
    if (name.size() + 1 >= line.size())
      continue;
    const char *text = *entry + name.size() + 1;
    const Variable *known = std::ranges::find(Variables, name, &Variable::name);
    if (known == std::end(Variables))
      checkUnknown(name);
    else if (const char *advice = known->read ? known->read(text, settings) : nullptr)
      fail("%s is '%s'. %s", known->name.data(), text, advice);
  }
  return settings;
}

std::string describeBytes(size_t bytes) {
  double number = static_cast<double>(bytes);
  size_t unit = 0;
  for (; number >= 1024 && unit + 1 < Units.size(); ++unit)
    number /= 1024;
  char text[32];
  std::snprintf(text, sizeof text, "%g %s", std::ceil(10 * number) / 10, Units[unit]);
  return text;
}

} // namespace ebb::runtime
