// An entry is a header and its bytes. The header is the length, doubled, plus one if the entry is
// nested. It is written seven bits to the byte, lowest first.
#include "runtime/replay/replay_log.h"

#include "runtime/replay/rehearsal.h"
#include "runtime/support/error.h"

#include <new>

namespace ebb::runtime {
namespace {

enum Kind : size_t { Plain, Nested };
constexpr unsigned char More = 0x80;

/// A log grows with each call that it holds, however little the program itself allocates.
void makeRoom(std::string &record, size_t bytes) try {
  if (record.size() + bytes > record.capacity())
    record.reserve(2 * record.size() + bytes);
} catch (const std::bad_alloc &) {
  fail("no memory for the log of what a replay must be told again, such as input and the time. "
       "Raise `ulimit -d` or `ulimit -v`, or make fewer such calls in what is replayed.");
}

void writeEntry(std::string &record, Kind kind, std::string_view bytes) {
  constexpr size_t LongestHeader = 10;
  makeRoom(record, LongestHeader + bytes.size());
  size_t header = 2 * bytes.size() + kind;
  for (; header >= More; header /= More)
    record += static_cast<char>(header | More);
  record += static_cast<char>(header);
  record += bytes;
}

std::string_view readEntry(std::string_view &record, Kind kind) {
  if (record.empty())
    failToReplay("it makes more calls");
  size_t header = 0;
  for (size_t weight = 1, digit = More; digit & More; weight *= More) {
    digit = static_cast<unsigned char>(record.front());
    record.remove_prefix(1);
    header += digit % More * weight;
  }
  if (header % 2 != kind)
    failToReplay("it makes other calls");
  std::string_view bytes = record.substr(0, header / 2);
  record.remove_prefix(bytes.size());
  return bytes;
}

} // namespace

void ReplayLog::exchange(void *data, size_t bytes) {
  if (!replay)
    return writeEntry(written, Plain, {static_cast<const char *>(data), bytes});
  std::string_view remembered = readEntry(unread, Plain);
  if (remembered.size() != bytes)
    failToReplay("it makes other calls");
  remembered.copy(static_cast<char *>(data), bytes);
}

ReplayLog &ReplayLog::fork() {
  auto forked = replay ? std::make_unique<ReplayLog>(readNested()) : std::make_unique<ReplayLog>();
  forks.push_back({written.size(), std::move(forked)});
  return *forks.back().replayLog;
}

void ReplayLog::writeNested(std::string_view record) { writeEntry(written, Nested, record); }
std::string_view ReplayLog::readNested() { return readEntry(unread, Nested); }

std::string ReplayLog::flatten() const {
  std::string record;
  makeRoom(record, written.size());
  size_t done = 0;
  for (const Fork &fork : forks) {
    record.append(written, done, fork.position - done);
    writeEntry(record, Nested, fork.replayLog->flatten());
    done = fork.position;
  }
  record.append(written, done);
  return record;
}

void ReplayLog::checkFinished() const {
  if (!unread.empty())
    failToReplay("it makes fewer calls");
  for (const Fork &fork : forks)
    fork.replayLog->checkFinished();
}

void failToReplay(const char *symptom) {
  if (Rehearsal::underWay())
    failAsTooShort("they would make other calls than the program's, or leave the loop");
  fail("the replay of a checkpointed step or of the whole function left the path of its first run: "
       "%s. It depends on something that ebb cannot restore, such as a race between threads or the "
       "hidden state of a function without source. Move that out of what is replayed, remove the "
       "marker, or take tangents by ebb_directionals with a constant number of lanes up to 8.",
       symptom);
}

} // namespace ebb::runtime
