// The brackets of the calls that make up a READ or a WRITE (libraries/runtime/files/abi.h). The
// items of an unformatted statement are bytes, one after the other. A formatted statement is one
// piece of text, whose extent is known when it ends.
#include "fortran/runtime/input.h"
#include "fortran/runtime/repeated.h"
#include "fortran/runtime/runs.h"
#include "fortran/runtime/units.h"
#include "libraries/runtime/files/abi.h"
#include "libraries/runtime/files/bytes.h"
#include "libraries/runtime/files/text.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

#include <cstring>

using namespace ebb::fortran;
using namespace ebb::runtime;
using namespace ebb::runtime::files;

namespace {

struct Call {
  const Transfer *how;
  void **words;
  void *result;

  template <class T = char> T *pointer(int index) const { return static_cast<T *>(words[index]); }
  int64_t integer(int index) const { return *pointer<int64_t>(index); }
  bool isExternal() const {
    return how->handleKind == Handle::FormattedUnit || how->handleKind == Handle::UnformattedUnit;
  }
};

/// Threads that share a unit take turns, so that each knows where it stood.
using Turn = std::unique_lock<std::recursive_mutex>;

Turn awaitTurn(int unit) {
  static std::mutex mutex;
  static auto *units = new std::map<int, std::recursive_mutex>;
  std::unique_lock lock(mutex);
  std::recursive_mutex &own = (*units)[unit];
  lock.unlock();
  return Turn(own);
}

[[noreturn]] void refuseDefinedOutput() {
  fail("an unformatted WRITE may call a user-defined output procedure, whose reals ebb cannot "
       "follow into the file. Write the components one by one.");
}

class Statement {
public:
  Statement(const Call &begin, const Connection &before, Turn turn)
      : cookie(*static_cast<void **>(begin.result)), writing(begin.how->verb == Verb::BeginWrite),
        formatted(begin.how->handleKind != Handle::UnformattedUnit),
        recordLength(before.recordLength), turn(std::move(turn)) {
    constexpr size_t RecordHeader = 4;
    if (formatted && !writing)
      parsing.emplace();
    if (begin.how->handleKind == Handle::Memory) {
      text = {Place::inMemory(begin.pointer(0)), static_cast<size_t>(begin.integer(1))};
    } else if (begin.how->handleKind == Handle::InternalArray) {
      const Descriptor &lines = *begin.pointer<Descriptor>(0);
      char *first = lines.base, *last = lines.element(std::max<Index>(lines.size(), 1) - 1);
      text = {Place::inMemory(std::min(first, last)),
              static_cast<size_t>(lines.size() ? std::abs(last - first) + lines.elementBytes : 0)};
    } else {
      unit = begin.integer(begin.how->handle);
      if (!replaying())
        text.place =
            before.place(*unit, writing)
                .after(before.position + (!formatted && before.isSequential) * RecordHeader);
    }
  }

  void add(const Call &item) {
    const Transfer &how = *item.how;
    if (!formatted) {
      const bool succeeded = *static_cast<bool *>(item.result);
      text.place = loggedStretch([&] { return Stretch{text.place, succeeded}; }).place;
    }
    if (how.datum == Datum::Array) {
      const auto *table = how.count == Transfer::Absent ? nullptr : item.pointer<DefinedIoTable>(2);
      if (!formatted && table && table->count)
        refuseDefinedOutput();
      addArray(item.pointer<Descriptor>(how.data));
    } else if (how.datum == Datum::Namelist) {
      const auto &group = *item.pointer<Namelist>(how.data);
      for (const Namelist::Item &each : std::span(group.items, group.count))
        addArray(each.variable);
    } else if (how.datum == Datum::Bytes) {
      addRun({item.pointer(how.data), static_cast<size_t>(item.integer(how.count)), 0, true});
    } else {
      auto [real, all] = sizesOf(how.datum);
      addRun({item.pointer(how.data), all, real});
      // The imaginary part, which is passed on its own.
      if (how.count != Transfer::Absent)
        addRun({item.pointer(how.count), all, real});
    }
  }

  void moveTo(const Call &call) {
    text.place.offset =
        (call.integer(1) - 1) * (call.how->verb == Verb::SetRecord ? recordLength : 1);
  }

  void end() {
    if (!formatted)
      return;
    if (unit)
      text = loggedStretch([&] {
        if (!text.place.isStored())
          return Stretch{text.place, 1};
        uint64_t now = Connection::of(*unit).position;
        return Stretch{text.place, now - std::min(now, text.place.offset)};
      });
    writing ? printing.finish(text) : parsing->finish(text);
  }

  const void *const cookie;

private:
  void addRun(Run run) {
    if (!run.bytes)
      return;
    if (!formatted) {
      (writing ? noteWritten : noteRead)({text.place, run.bytes}, run.memory, Content::Binary);
      text.place.offset += run.bytes;
    } else if (run.realBytes) {
      writing ? printing.addReals(run.memory, run.bytes, run.realBytes)
              : parsing->addReals(run.memory, run.bytes);
    } else if (run.isText) {
      writing ? printing.addText(run.memory, run.bytes) : parsing->addText(run.memory, run.bytes);
    }
  }

  void addArray(const Descriptor *array) {
    __ebb_fortran_will_read_descriptor(array);
    forEachRun(
        array, [&](Run run) { addRun(run); },
        [&](const DerivedType &type) {
          if (writing && !formatted && type.special(SpecialBinding::WriteUnformatted))
            refuseDefinedOutput();
        });
  }

  const bool writing, formatted;
  std::optional<int> unit;
  uint64_t recordLength;
  /// All of an internal file. For a unit, the place of the next item in a first run.
  Stretch text;
  Printing printing;
  std::optional<Parsing> parsing;
  Turn turn;
};

thread_local Call current;
thread_local Connection connectionBefore;
thread_local Turn turnBefore;
/// They nest if an item calls a function that does I/O itself.
thread_local std::vector<Statement> statements;

/// What an intrinsic has just made a copy of.
thread_local const Descriptor *rearranged;

/// Moves the marks of what lies between the blanks (libraries/runtime/files/marks.h).
void followCharacters(const Descriptor &to, const Descriptor &from) {
  for (Index number = 0; number < to.size(); ++number) {
    std::string_view source(from.element(number), from.elementBytes),
        copy(to.element(number), to.elementBytes);
    source = source.substr(0, source.find_last_not_of(' ') + 1);
    source.remove_prefix(std::min(source.find_first_not_of(' '), source.size()));
    for (size_t at = 0; (at = copy.find_first_not_of(' ', at)) != copy.npos; at += source.size())
      noteMoved(&copy[at], source.data(), source.size());
  }
}

} // namespace

extern "C" void *__ebb_statement_before(const void *routine, const char *kinds, void **words) {
  current = {static_cast<const Transfer *>(routine), words, words[std::strlen(kinds) - 1]};
  if (!current.isExternal() || replaying())
    return nullptr;
  const int unit = current.integer(current.how->handle);
  if (context().concurrent)
    turnBefore = awaitTurn(unit);
  connectionBefore = Connection::of(unit);
  return nullptr;
}

extern "C" void __ebb_statement_after(void *, void **) {
  const Verb verb = current.how->verb;
  if (verb == Verb::BeginRead || verb == Verb::BeginWrite) {
    Attempt::commit();
    statements.emplace_back(current, connectionBefore, std::move(turnBefore));
  } else if (verb == Verb::Rearrange) {
    rearranged = current.pointer<Descriptor>(1);
  } else if (verb == Verb::Adopt) {
    if (const Descriptor *source = std::exchange(rearranged, nullptr))
      followCharacters(*current.pointer<Descriptor>(0), *source);
  } else if (statements.empty() || statements.back().cookie != current.pointer(0)) {
    return;
  } else if (verb == Verb::EndStatement) {
    statements.back().end();
    statements.pop_back();
    Attempt::fulfil();
  } else if (verb == Verb::SetRecord || verb == Verb::SetPosition) {
    statements.back().moveTo(current);
  } else {
    statements.back().add(current);
  }
}
