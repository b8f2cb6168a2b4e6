//===- Handlers.cpp - The handlers of the libraries that a command links --===//

#include "driver/launcher/Handlers.h"

#include <algorithm>
#include <filesystem>

namespace fs = std::filesystem;

namespace ebb::launcher {

void addHandlers(Command &Cmd, const Arguments &Args, const Toolchain &Tools) {
  Arguments Line = expandResponseFiles(Args), Names;
  if (!classify(Line).Links)
    return;
  std::vector<fs::path> Folders, Found;
  for (size_t I = 0; I < Line.size(); ++I) {
    std::string Arg = Line[I], File = fs::path(Arg).filename();
    if ((Arg == "-l" || Arg == "-L") && I + 1 < Line.size())
      Arg += Line[++I];
    if (Arg.starts_with("-L")) {
      Folders.emplace_back(Arg.substr(2));
    } else if (Arg.starts_with("-l")) {
      Names.push_back(Arg.substr(2));
    } else if (File.starts_with("lib") && (File.ends_with(".a") || File.find(".so") != File.npos)) {
      Names.push_back(File.substr(3, File.find('.') - 3));
      Folders.push_back(fs::path(Arg).parent_path());
    }
  }
  Folders.push_back(fs::path(Tools.Plugin).parent_path() / "handlers");
  for (const std::string &Name : Names)
    for (const fs::path &Folder : Folders)
      if (std::error_code Error; fs::exists(Folder / (Name + ".ebb.o"), Error)) {
        // A library may have several names, and a line may repeat them.
        if (fs::path Handler = fs::canonical(Folder / (Name + ".ebb.o"));
            !std::ranges::count(Found, Handler))
          Found.push_back(Handler);
        break;
      }
  for (const fs::path &Handler : Found)
    Cmd.Words.push_back("-Wl," + Handler.string());
}

} // namespace ebb::launcher
