//===- Process.cpp - Running the compiler ---------------------------------===//
//
// The launcher replaces itself with the compiler, unless that reads Fortran. Given a module file of
// gfortran's, which is compressed, flang reports each byte as a bad character. So the launcher
// stays to relay flang's messages, and puts one of its own in place of those.
//
//===----------------------------------------------------------------------===//

#include "driver/launcher/Process.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <string_view>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace ebb::launcher {
namespace {

[[noreturn]] void replaceProcess(Command Cmd) {
  for (const auto &[Name, Value] : Cmd.Environment)
    setenv(Name.c_str(), Value.c_str(), /*replace=*/1);
  // With its heap on huge pages, a large link takes a sixth less time, and less still with
  // jemalloc.
  setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", /*replace=*/0);
  setenv("MALLOC_CONF", "thp:always", /*replace=*/0);
  if (access(EBB_JEMALLOC, R_OK) == 0)
    setenv("LD_PRELOAD", EBB_JEMALLOC, /*replace=*/0);
  std::vector<char *> Argv;
  for (std::string &Word : Cmd.Words)
    Argv.push_back(Word.data());
  Argv.push_back(nullptr);
  execvp(Argv[0], Argv.data());
  throw UsageError("cannot run '" + Cmd.Words[0] + "': " + std::strerror(errno) +
                   "; install it, or put its folder on the PATH. `ebb doctor` names the package");
}

/// The module that a line of flang's complains of, if its file starts as a gzip file does.
std::optional<std::string> gfortranModuleIn(std::string_view Line) {
  constexpr std::string_view Before = "Cannot read module file for module '";
  size_t Begin = Line.find(Before), End = Line.find("': bad character (0x1f)");
  if (Begin == std::string_view::npos || End == std::string_view::npos)
    return std::nullopt;
  Begin += Before.size();
  return std::string(Line.substr(Begin, End - Begin));
}

/// Copies the compiler's messages up to the first about a module of gfortran's, which it returns.
std::optional<std::string> relay(FILE *Messages) {
  std::optional<std::string> Module;
  char *Line = nullptr;
  size_t Capacity = 0;
  for (ssize_t Length; (Length = getline(&Line, &Capacity, Messages)) > 0;) {
    if (!Module)
      Module = gfortranModuleIn({Line, static_cast<size_t>(Length)});
    if (!Module)
      std::fwrite(Line, 1, Length, stderr);
  }
  std::free(Line);
  return Module;
}

} // namespace

std::string findProgram(const std::string &Name) {
  const char *Path = std::getenv("PATH");
  std::istringstream Folders(Path && Name.find('/') == std::string::npos ? Path : "");
  std::error_code Ignored;
  for (std::string Folder; std::getline(Folders, Folder, ':');)
    if (fs::is_regular_file(fs::path(Folder) / Name, Ignored))
      return fs::path(Folder) / Name;
  return Name;
}

std::optional<std::string> failureOf(const Command &Cmd) {
  FILE *Pipe = popen((Cmd.str() + " 2>&1 </dev/null").c_str(), "r");
  if (!Pipe)
    throw UsageError(std::string("cannot start a shell: ") + std::strerror(errno));
  std::string Report = "This failed: " + Cmd.str() + "\n";
  for (int C; (C = std::fgetc(Pipe)) != EOF;)
    Report += static_cast<char>(C);
  return pclose(Pipe) == 0 ? std::nullopt : std::optional(Report);
}

void execute(const Command &Cmd) {
  int Pipe[2];
  pid_t Child = Cmd.ReadsFortran && pipe(Pipe) == 0 ? fork() : -1;
  if (Child < 0)
    replaceProcess(Cmd);
  if (Child == 0) {
    dup2(Pipe[1], STDERR_FILENO);
    close(Pipe[0]);
    close(Pipe[1]);
    replaceProcess(Cmd);
  }
  close(Pipe[1]);
  std::optional<std::string> Module = relay(fdopen(Pipe[0], "r"));
  int Status = 0;
  if (waitpid(Child, &Status, 0) < 0)
    throw UsageError(std::string("cannot wait for the compiler: ") + std::strerror(errno));
  if (Module)
    throw UsageError(*Module +
                     ".mod was written by gfortran, and flang cannot read it; rebuild the "
                     "library that it belongs to with FC=\"ebb fc\" (or \"ebb mpifort\"), "
                     "and point -I at the new module files");
  std::exit(WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status));
}

} // namespace ebb::launcher
