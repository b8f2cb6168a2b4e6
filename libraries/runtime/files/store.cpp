#include "libraries/runtime/files/store.h"

#include "runtime/replay/peers.h"
#include "runtime/replay/replay.h"
#include "runtime/support/error.h"
#include "runtime/support/hash.h"

#include <bit>
#include <chrono>
#include <sys/stat.h>
#include <unistd.h>

namespace ebb::runtime::files {
namespace {

uint64_t makeAuthor() {
  static constinit std::atomic<uint64_t> requests = 0;
  return mix(mix(getpid(), ++requests),
             std::chrono::system_clock::now().time_since_epoch().count());
}

/// Whether nothing so far will be replayed.
bool isFinal() { return !anyMemoryIsTracked(); }

} // namespace

Store::Store() : hasPeers(network().joinForFiles()), self(makeAuthor()) {}
Store::~Store() { forwardDone(); }

MediumId Store::mediumIn(Log &log, uint64_t identity, uint64_t file) {
  media.push_back({&log, file});
  return byIdentity[identity] = media.size() - 1;
}

MediumId Store::mediumOf(const struct stat &file, const std::function<std::string()> &path,
                         uint64_t part) {
  // Machines that mount one file system give it different device numbers.
  const uint64_t shared = mix(mix(0, file.st_ino), part), identity = mix(shared, file.st_dev);
  std::lock_guard lock(mutex);
  if (auto known = byIdentity.find(identity); known != byIdentity.end())
    return known->second;
  if (!hasPeers || !file.st_nlink)
    return mediumIn(privateLog, identity, media.size());
  std::string name = path();
  std::string directory = name.substr(0, name.rfind('/'));
  return mediumIn(sharedLogs.try_emplace(directory, directory).first->second, identity, shared);
}

MediumId Store::mediumOf(uint64_t identity) {
  std::lock_guard lock(mutex);
  auto known = byIdentity.find(identity);
  return known != byIdentity.end() ? known->second : mediumIn(privateLog, identity, media.size());
}

void Store::swapIdentities(uint64_t first, uint64_t second) {
  MediumId ofFirst = mediumOf(first), ofSecond = mediumOf(second);
  std::lock_guard lock(mutex);
  byIdentity[first] = ofSecond;
  byIdentity[second] = ofFirst;
}

/// A file that is written again and again must not fill the disk with tangents.
void Store::dispose(Medium &medium, uint64_t offset, uint64_t end) {
  auto &known = medium.disposable;
  if (!isFinal())
    known.clear();
  for (auto each = known.lower_bound({offset, 0});
       each != known.end() && each->first.first + each->first.second <= end;
       each = known.erase(each))
    medium.log->discard(each->second.first, each->second.second);
}

uint64_t Store::deposit(MediumId id, uint64_t offset, size_t bytes, uint16_t planes,
                        std::string_view tangents, bool appends) {
  constexpr size_t LargePayload = 64 << 10;
  if (sweep() == Sweep::Tangent && isFinal() && !planes && !appends) {
    erase(id, offset, offset + bytes);
    return NoDeposit;
  }
  std::lock_guard lock(mutex);
  Medium &medium = media[id];
  written = true;
  medium.extent = std::max(medium.extent, offset + bytes);
  uint64_t position = std::exchange(nextPosition, nextPosition + bytes);
  uint64_t address = medium.log->append({appends ? Notice::Appended : Notice::Written, planes,
                                         round, self, medium.file, offset, position, bytes},
                                        tangents);
  dispose(medium, offset, offset + bytes);
  if (isFinal() && tangents.size() >= LargePayload && !medium.log->isShared())
    medium.disposable[{offset, bytes}] = {address, tangents.size()};
  return position;
}

void Store::redeposit(MediumId id, uint64_t position, size_t bytes, uint16_t planes,
                      std::string_view tangents) {
  std::lock_guard lock(mutex);
  Medium &medium = media[id];
  const Log::Summary *summary = medium.log->summaryOf(medium.file);
  if (medium.wasRead || (summary && summary->wasRead))
    medium.log->append({Notice::Rewritten, planes, round, self, medium.file, 0, position, bytes},
                       tangents);
}

void Store::erase(MediumId id, uint64_t offset, uint64_t end) {
  std::lock_guard lock(mutex);
  Medium &medium = media[id];
  if (!medium.log->isShared() && offset >= medium.extent)
    return;
  dispose(medium, offset, end);
  if (end >= medium.extent)
    medium.extent = std::min(medium.extent, offset);
  if (!medium.extent && !medium.log->isShared() && isFinal()) {
    medium.log->forget(medium.file);
    medium = {medium.log, medium.file};
    return;
  }
  medium.log->append({Notice::Erased, 0, 0, self, medium.file, offset, 0, end - offset});
}

void Store::announce(MediumId id, Notice::Kind kind, uint64_t offset, size_t bytes, bool writable) {
  std::lock_guard lock(mutex);
  Medium &medium = media[id];
  if (!medium.log->isShared())
    return;
  medium.log->append({kind, 0, writable, self, medium.file, offset, 0, bytes});
  catchUp(medium);
  checkRivals(medium);
}

void Store::findRivals(Medium &medium, const Notice &notice) {
  const uint64_t end = notice.offset + notice.bytes;
  auto overlaps = [&](const Notice &view) {
    return view.offset < end && notice.offset < view.offset + view.bytes;
  };
  if (notice.kind == Notice::Appended)
    medium.contents.forEach(notice.offset, end, [&](uint64_t, uint64_t, Origin other) {
      if (other.isAppended && other.author != notice.author)
        medium.rivals.emplace(other.author, notice.author);
    });
  if (notice.kind <= Notice::Appended || notice.kind == Notice::Mapped)
    for (const Notice &view : medium.views)
      if (view.author != notice.author && overlaps(view) &&
          (notice.kind != Notice::Mapped || notice.number || view.number))
        medium.rivals.emplace(view.author, notice.author);
  if (notice.kind == Notice::Mapped)
    medium.views.push_back(notice);
  if (notice.kind == Notice::Unmapped)
    std::erase_if(medium.views, [&](const Notice &view) {
      return view.author == notice.author && overlaps(view);
    });
}

void Store::checkRivals(const Medium &medium) {
  for (auto [first, second] : medium.rivals)
    if (!medium.log->hasFinished(first) && !medium.log->hasFinished(second))
      fail("several ranks append to a file at the same time, or one changes bytes that another has "
           "mapped, so ebb cannot tell whose reals are read. Let the ranks take turns, or give "
           "each its own offsets.");
}

void Store::learn(Medium &medium, const Notice &notice, uint64_t address) const {
  findRivals(medium, notice);
  switch (notice.kind) {
  case Notice::Appended:
  case Notice::Written:
    medium.contents.assign(notice.offset, notice.offset + notice.bytes,
                           {notice.author, notice.position, notice.kind == Notice::Appended});
    if (!notice.planes)
      return;
    [[fallthrough]];
  case Notice::Rewritten:
    return medium.tangents[{notice.number, notice.author}].assign(
        notice.position, notice.position + notice.bytes, {address, notice.bytes, notice.planes});
  case Notice::Erased:
    if (notice.bytes == UINT64_MAX)
      medium.rivals.clear();
    return medium.contents.erase(notice.offset, notice.offset + notice.bytes);
  case Notice::Read:
    if (notice.offset != self)
      return;
    medium.loans.emplace(notice.position, Loan{notice.author, notice.bytes, notice.number});
    medium.longestLoan = std::max(medium.longestLoan, notice.bytes);
    return;
  case Notice::Returned:
    for (auto [loan, end] = medium.loans.equal_range(notice.position); loan != end; ++loan)
      if (loan->second.reader == notice.author && loan->second.number == notice.number)
        loan->second.returns.push_back(notice.payload ? address : 0);
    return;
  case Notice::Mapped:
  case Notice::Unmapped:
  case Notice::Finished:
    return;
  }
}

void Store::catchUp(Medium &medium) {
  medium.log->scan(medium.file, medium.cursor,
                   [&](const Notice &notice, uint64_t address) { learn(medium, notice, address); });
}

void Store::await(std::unique_lock<std::mutex> &lock, Medium &medium,
                  const std::function<bool()> &done) {
  if (done())
    return;
  lock.unlock();
  network().await([&] {
    std::lock_guard again(mutex);
    catchUp(medium);
    return done();
  });
  lock.lock();
}

bool Store::hasDeposits(MediumId id) {
  std::lock_guard lock(mutex);
  return media[id].log->summaryOf(media[id].file);
}

std::vector<Piece> Store::find(MediumId id, uint64_t offset, size_t bytes) {
  std::lock_guard lock(mutex);
  Medium &medium = media[id];
  catchUp(medium);
  checkRivals(medium);
  std::vector<Piece> pieces;
  medium.contents.forEach(offset, offset + bytes, [&](uint64_t begin, uint64_t end, Origin from) {
    // What an earlier request has written is a constant.
    if (medium.log->hasFinished(from.author))
      return;
    Piece *last = pieces.empty() ? nullptr : &pieces.back();
    if (last && last->author == from.author && last->position + last->bytes == from.position &&
        offset + last->at + last->bytes == begin)
      last->bytes += end - begin;
    else
      pieces.push_back({from.author, from.position, begin - offset, end - begin, 0});
  });
  medium.wasRead |= !pieces.empty();
  for (Piece &piece : pieces)
    if (piece.author != self && (sweep() != Sweep::Tangent || !isFinal()))
      medium.log->append({Notice::Read, 0, piece.number = ++foreignReads, self, medium.file,
                          piece.author, piece.position, piece.bytes});
  return pieces;
}

void Store::copyTangents(MediumId id, const Piece &piece,
                         const std::function<char *(size_t)> &destination) {
  std::unique_lock lock(mutex);
  Medium &medium = media[id];
  catchUp(medium);
  auto forEach = [&](auto visit) {
    medium.tangents[{round, piece.author}].forEach(piece.position, piece.position + piece.bytes,
                                                   visit);
  };
  // A replay leaves out the calls by which the program waited for the writer.
  if (round && piece.author != self)
    await(lock, medium, [&] {
      size_t known = 0;
      forEach([&](uint64_t begin, uint64_t end, Tangents) { known += end - begin; });
      return known == piece.bytes;
    });
  forEach([&](uint64_t begin, uint64_t end, Tangents where) {
    for (unsigned planes = where.planes; planes; planes &= planes - 1) {
      char *to = destination(std::countr_zero(planes)) + piece.at + (begin - piece.position);
      medium.log->read(where.address, to, end - begin);
      where.address += where.stride;
    }
  });
}

void Store::giveBack(MediumId id, const Piece &piece, std::optional<Parcel> parcel) {
  std::lock_guard lock(mutex);
  if (piece.author != self)
    media[id].log->append({Notice::Returned, 0, piece.number, self, media[id].file, piece.author,
                           piece.position, piece.bytes},
                          parcel ? std::string_view(parcel->image()) : "");
  else if (parcel)
    adjoints.add(piece.position, *parcel);
}

void Store::awaitLoans(std::unique_lock<std::mutex> &lock, Medium &medium, uint64_t position,
                       size_t bytes) {
  if (const Log::Summary *summary = medium.log->summaryOf(medium.file);
      !summary || !summary->wasRead)
    return;
  catchUp(medium);
  const uint64_t end = position + bytes;
  for (auto each = medium.loans.lower_bound(position - std::min(position, medium.longestLoan));
       each != medium.loans.end() && each->first < end; ++each) {
    const uint64_t begin = each->first;
    Loan &loan = each->second;
    if (begin + loan.bytes <= position)
      continue;
    await(lock, medium, [&] { return loan.left || !loan.returns.empty(); });
    if (!loan.left) {
      if (uint64_t address = loan.returns.front()) {
        Parcel parcel(loan.bytes);
        medium.log->read(address, parcel.image().data(), parcel.image().size());
        adjoints.add(begin, parcel);
      }
      loan.returns.pop_front();
      loan.left = loan.bytes;
    }
    loan.left -= std::min(end, begin + loan.bytes) - std::max(position, begin);
  }
}

std::optional<Parcel> Store::collect(MediumId id, uint64_t position, size_t bytes) {
  std::unique_lock lock(mutex);
  if (media[id].log->isShared())
    awaitLoans(lock, media[id], position, bytes);
  if (!adjoints.touches(position, bytes))
    return std::nullopt;
  return adjoints.take(position, bytes);
}

void Store::forwardDone() {
  if (!std::exchange(finished, true))
    for (auto &[directory, log] : sharedLogs)
      log.finish(self);
}

void Store::replayBegins() {
  ++round;
  for (Medium &medium : media)
    std::erase_if(medium.tangents, [&](const auto &entry) { return entry.first.first < round; });
}

void Store::reverseDone() {
  if (!adjoints.empty())
    fail("a file or a stream passes reals from one iteration of ebb_fixed_point to the next, or "
         "out of the loop. Keep them in memory, or use a checkpoint marker.");
}

} // namespace ebb::runtime::files
