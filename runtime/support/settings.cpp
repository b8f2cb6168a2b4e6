#include "runtime/support/settings.h"

#include "runtime/support/error.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <unistd.h>
#include <utility>
#include <vector>

namespace ebb::runtime {
namespace {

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
  auto distance = [&](const abi::Setting &each) { return editDistance(name, each.name); };
  const abi::Setting &nearest = *std::ranges::min_element(abi::AllSettings, {}, distance);
  if (distance(nearest) <= std::strlen(nearest.name) / 4)
    fail("%s is no setting of ebb's. Did you mean %s?", std::string(name).c_str(), nearest.name);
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
    const abi::Setting *row = std::ranges::find(abi::AllSettings, name, &abi::Setting::name);
    if (row == std::end(abi::AllSettings))
      checkUnknown(name);
    else if (std::optional<std::string> mistake = row->read(*entry + name.size() + 1, settings))
      fail("%s", mistake->c_str());
  }
  return settings;
}

void checkSettings() {
  const Settings given = Settings::fromEnvironment();
  const abi::SettingSet built = &__ebb_built_with ? __ebb_built_with : 0;
  for (const abi::Setting &row : abi::AllSettings) {
    const char *text = std::getenv(row.name);
    const bool builtWithDefault = !(built & abi::setOf(row));
    if (row.stage == abi::Stage::Build && text && *text &&
        row.isDefaultIn(given) != builtWithDefault)
      inform("%s=%s has no effect here, since it is a setting of the build. Set it when you link "
             "the program.",
             row.name, text);
  }
}

std::string describeBytes(size_t bytes) {
  double number = static_cast<double>(bytes);
  size_t unit = 0;
  for (; number >= 1024 && unit + 1 < abi::SizeUnits.size(); ++unit)
    number /= 1024;
  char text[32];
  std::snprintf(text, sizeof text, "%g %s", std::ceil(10 * number) / 10, abi::SizeUnits[unit]);
  return text;
}

} // namespace ebb::runtime
