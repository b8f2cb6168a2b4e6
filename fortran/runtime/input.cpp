// To see which reals a call leaves alone, they are swapped for a NaN that no read produces.
#include "fortran/runtime/input.h"

#include "fortran/runtime/runs.h"
#include "runtime/replay/replay.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

#include <cstring>
#include <vector>

using namespace ebb::fortran;
using namespace ebb::runtime;

namespace {

/// A quiet NaN of any size is a prefix of this.
constexpr char Untouched[] = "\xEB\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";

struct List {
  std::vector<Run> runs;
  /// The former values of the runs of reals, one after the other.
  std::vector<char> saved;
};

thread_local std::vector<List> openLists;

void expect(Run run) {
  if (!run.memory || run.bytes == 0)
    return;
  List &list = openLists.back();
  willWrite(run.memory, run.bytes);
  list.runs.push_back(run);
  if (run.realBytes == 0)
    return;
  list.saved.insert(list.saved.end(), run.memory, run.memory + run.bytes);
  for (size_t at = 0; at < run.bytes; at += run.realBytes)
    std::memcpy(run.memory + at, Untouched, run.realBytes);
}

void settleReals(Run run, const char *saved) {
  size_t writtenFrom = 0;
  for (size_t at = 0; at <= run.bytes; at += run.realBytes) {
    if (at < run.bytes && std::memcmp(run.memory + at, Untouched, run.realBytes) != 0)
      continue;
    if (at > writtenFrom)
      noteOverwritten(run.memory + writtenFrom, at - writtenFrom);
    if (at < run.bytes)
      std::memcpy(run.memory + at, saved + at, run.realBytes);
    writtenFrom = at + run.realBytes;
  }
}

[[noreturn]] void refuseDefinedInput() {
  fail("a READ inside a request may call a user-defined input procedure, whose effects ebb cannot "
       "see. Read the components one by one, or read the object before the request.");
}

} // namespace

void __ebb_fortran_open_input() { openLists.emplace_back(); }

void __ebb_fortran_expect(char *memory, size_t bytes, size_t realBytes) {
  expect({memory, bytes, realBytes});
}

void __ebb_fortran_expect_array(const Descriptor *array) {
  forEachRun(array, expect, [](const DerivedType &type) {
    if (type.special(SpecialBinding::ReadFormatted) ||
        type.special(SpecialBinding::ReadUnformatted))
      refuseDefinedInput();
  });
}

void __ebb_fortran_expect_namelist(const Namelist *group) {
  __ebb_fortran_expect_no_defined_input(group->definedIo);
  for (size_t i = 0; i < group->count; ++i)
    __ebb_fortran_expect_array(group->items[i].variable);
}

void __ebb_fortran_expect_no_defined_input(const DefinedIoTable *table) {
  if (table && table->count > 0)
    refuseDefinedInput();
}

void __ebb_fortran_close_input() {
  const List list = std::move(openLists.back());
  openLists.pop_back();
  for (const Run &run : list.runs)
    logOrReplay(run.memory, run.bytes);
  // Backwards, so that a real that was named twice gets its first value back.
  const char *saved = list.saved.data() + list.saved.size();
  for (auto run = list.runs.rbegin(); run != list.runs.rend(); ++run) {
    if (run->realBytes == 0)
      noteOverwritten(run->memory, run->bytes);
    else
      settleReals(*run, saved -= run->bytes);
  }
}
