// The settings of settings.def, and how their values are spelt. The plugin and the runtime both
// include this file, so that a build and a run accept the same.
#ifndef EBB_RUNTIME_ABI_SETTINGS_H
#define EBB_RUNTIME_ABI_SETTINGS_H

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <strings.h>

namespace ebb::abi {

struct Settings {
#define EBB_SETTING(name, field, stage, type, initial, help) type field = initial;
#include "runtime/abi/settings.def"
};

inline constexpr std::array<const char *, 5> SizeUnits = {"B", "KiB", "MiB", "GiB", "TiB"};

// Each parser returns null, or advice if the text is bad.

inline const char *parse(const char *text, size_t &bytes) {
  double number = 0;
  const char *given = std::from_chars(text, std::string_view(text).end(), number).ptr;
  given += *given == ' ';
  for (const char *unit : SizeUnits) {
    const char letter[] = {*unit, 0}, plain[] = {*unit, 'B', 0};
    const bool named = !*given || !strcasecmp(given, unit) || !strcasecmp(given, letter) ||
                       !strcasecmp(given, plain);
    if (named && number >= 1 && number < 0x1p62) {
      bytes = static_cast<size_t>(number);
      return nullptr;
    }
    if (named)
      break;
    number *= 1024;
  }
  return "Give a size in bytes, such as 500000, 512M, 512MiB or 0.5g.";
}

inline const char *parse(const char *text, bool &on) {
  for (auto [yes, no] : {std::pair("on", "off"), {"1", "0"}, {"true", "false"}, {"yes", "no"}}) {
    on = !strcasecmp(text, yes);
    if (on || !strcasecmp(text, no))
      return nullptr;
  }
  return "Set it to 'on' or 'off'.";
}

inline const char *parse(const char *text, std::string &value) {
  value = text;
  return nullptr;
}

template <class T> const char *parse(const char *text, std::optional<T> &value) {
  return parse(text, value.emplace());
}

enum class Stage : uint8_t { Build, Run };

struct Setting {
  const char *name;
  Stage stage;
  const char *help;
  const char *(*parseInto)(const char *text, Settings &);
  bool (*isDefaultIn)(const Settings &);

  /// Takes the variable's text, which is null or empty if it is not set. Returns what is wrong.
  std::optional<std::string> read(const char *text, Settings &settings) const {
    if (const char *advice = text && *text ? parseInto(text, settings) : nullptr)
      return std::string(name) + " is '" + text + "'. " + advice;
    return std::nullopt;
  }
};

inline constexpr Setting AllSettings[] = {
#define EBB_SETTING(name, field, stage, type, initial, help)                                       \
  {"EBB_" #name, Stage::stage, help,                                                               \
   [](const char *text, Settings &settings) { return parse(text, settings.field); },               \
   [](const Settings &settings) { return settings.field == Settings().field; }},
#include "runtime/abi/settings.def"
};

/// A set of the rows of AllSettings.
using SettingSet = uint32_t;
static_assert(std::size(AllSettings) <= 8 * sizeof(SettingSet));

inline SettingSet setOf(const Setting &row) { return SettingSet{1} << (&row - AllSettings); }

} // namespace ebb::abi

/// The settings that did not have their defaults in the build. The plugin defines this if there are
/// any, so that a run can tell which of those in its environment have had no effect.
extern "C" [[gnu::weak]] const ebb::abi::SettingSet __ebb_built_with;

#endif
