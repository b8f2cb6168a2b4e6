//===- Gnu.cpp - Command lines that were written for GCC ------------------===//
//
// First the options that GCC would not act on are taken out. The rest can then be translated one by
// one, by the table in GnuOptions.cpp.
//
//===----------------------------------------------------------------------===//

#include "driver/launcher/Gnu.h"

#include "driver/launcher/GnuOptions.h"

#include <algorithm>
#include <map>
#include <sstream>

namespace ebb::launcher {
namespace {

/// A file or an option, with the word that follows if that is its value.
struct Item {
  std::string Word;
  std::optional<std::string> Value = {};
};

std::vector<Item> itemsOf(const Arguments &Args) {
  std::vector<Item> Items;
  for (size_t I = 0; I < Args.size(); ++I) {
    Items.push_back({Args[I]});
    if (takesNextArgument(Args[I]) && I + 1 < Args.size())
      Items.back().Value = Args[++I];
  }
  return Items;
}

bool isLevel(const Item &Option) { return Option.Word.starts_with("-O"); }

/// Of -fx and -fno-x only the last counts, and so does only the last level. -Ofast yields to each
/// other option, wherever that stands.
void removeOverridden(std::vector<Item> &Items) {
  auto SettingOf = [](const Item &Option) -> std::string {
    if (Option.Word.starts_with("-f"))
      return Option.Word.substr(Option.Word.starts_with("-fno-") ? 5 : 2);
    return isLevel(Option) ? "-O" : "";
  };
  std::map<std::string, std::string> Last;
  for (const Item &Each : Items)
    Last[SettingOf(Each)] = Each.Word;
  std::erase_if(Items, [&](const Item &Each) {
    return !SettingOf(Each).empty() && Last[SettingOf(Each)] != Each.Word;
  });
  if (Last["-O"] == "-Ofast") {
    std::erase_if(Items, isLevel);
    Items.insert(Items.begin(), {"-Ofast"});
  }
}

void removeNeedlessLinkerOptions(std::vector<Item> &Items) {
  for (Item &Each : Items) {
    if (!Each.Word.starts_with("-Wl,"))
      continue;
    std::istringstream Options(Each.Word);
    Each.Word.clear();
    for (std::string Option; std::getline(Options, Option, ',');)
      if (!isNeedlessInLld(Option))
        Each.Word += (Each.Word.empty() ? "" : ",") + Option;
  }
  std::erase_if(Items, [](const Item &Each) {
    return Each.Word == "-Wl" || (Each.Word == "-Xlinker" && isNeedlessInLld(*Each.Value));
  });
}

void appendResolved(Arguments &To, const std::string &Word, const Toolchain &Tools) {
  if (Word == FlangRuntimeWord)
    To.insert(To.end(), Tools.FlangRuntime.begin(), Tools.FlangRuntime.end());
  else if (Word != ZeroLocalsWord)
    To.push_back(Word);
  else if (std::string Option = "-fpass-plugin=" + Tools.ZeroLocalsPlugin;
           std::ranges::find(To, Option) == To.end())
    To.push_back(Option);
}

} // namespace

Translation translateFromGnu(const Arguments &Args, Language Lang, const Toolchain &Tools) {
  std::vector<Item> Items = itemsOf(Args);
  removeOverridden(Items);
  removeNeedlessLinkerOptions(Items);

  Translation Result;
  for (const auto &[Word, Value] : Items) {
    // The table is not worth asking about each of a thousand objects.
    std::optional<Treatment> Found = Word.starts_with('-') || Word.ends_with(".so")
                                         ? treatmentOf(Word + Value.value_or(""), Lang)
                                         : std::nullopt;
    if (!Found) {
      Result.Words.push_back(Word);
      if (Value)
        Result.Words.push_back(*Value);
    } else if (Found->What == Action::Refuse) {
      throw UsageError("cannot build with '" + Word + "': " + Found->Text);
    } else if (Found->What == Action::Warn) {
      Result.Warnings.push_back("building without '" + Word + "': " + Found->Text);
    } else {
      for (const std::string &Each : Found->Words)
        appendResolved(Result.Words, Each, Tools);
    }
  }
  return Result;
}

Arguments gnuLeniency(Language Lang, const Invocation &Steps) {
  if (Lang == Language::Fortran || !(Steps.ReadsSources || Steps.Compiles || Steps.Links))
    return {};
  // GCC is silent about options for another step, and has many warnings that clang lacks.
  Arguments Args = {"-Qunused-arguments", "-Wno-unknown-warning-option"};
  // It only warns of these in old code.
  if (Steps.ReadsSources)
    for (std::string Warning : {"implicit-function-declaration", "implicit-int", "int-conversion",
                                "incompatible-function-pointer-types", "register"})
      Args.push_back("-Wno-error=" + Warning);
  return Args;
}

} // namespace ebb::launcher
