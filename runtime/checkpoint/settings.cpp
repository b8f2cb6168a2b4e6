#include "runtime/checkpoint/settings.h"

#include "runtime/error.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace ebb::runtime {
namespace {

constexpr std::array<std::string_view, 5> Units = {"B", "KiB", "MiB", "GiB", "TiB"};

std::optional<size_t> parseBytes(std::string_view text) {
  double number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  for (std::string_view unit : Units) {
    if (text.empty() || text == unit || text == unit.substr(0, 1))
      return number >= 1 && number < 0x1p62 ? std::optional<size_t>(number) : std::nullopt;
    number *= 1024;
  }
  return std::nullopt;
}

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

} // namespace

Settings Settings::fromEnvironment() {
  Settings settings;
  settings.directory = variable("EBB_CHECKPOINT_DIR");
  if (std::string text = variable("EBB_CHECKPOINT_BUDGET"); !text.empty()) {
    settings.budget = parseBytes(text);
    if (!settings.budget)
      fail("EBB_CHECKPOINT_BUDGET is '%s'. Give a size in bytes, such as 500000, 256M or 1.5G.",
           text.c_str());
  }
  if (std::string text = variable("EBB_PROGRESS"); !text.empty()) {
    if (text != "0" && text != "1")
      fail("EBB_PROGRESS is '%s'. Give 1 to show progress, or 0 not to.", text.c_str());
    settings.progress = text == "1";
  }
  return settings;
}

std::string describeBytes(size_t bytes) {
  double number = static_cast<double>(bytes);
  size_t unit = 0;
  for (; number >= 1024 && unit + 1 < Units.size(); ++unit)
    number /= 1024;
  char text[32];
  std::snprintf(text, sizeof text, "%g %s", std::ceil(10 * number) / 10, Units[unit].data());
  return text;
}

} // namespace ebb::runtime
