#include "libraries/runtime/files/bytes.h"

#include "libraries/runtime/files/losses.h"
#include "libraries/runtime/files/marks.h"
#include "runtime/shadow/derivatives.h"

namespace ebb::runtime::files {
namespace {

Numerals keepNumerals(const char *bytes, size_t count, Content content) {
  return content == Content::Binary ? Numerals() : keepOnTape(loggedNumerals(bytes, count));
}

void reverseWrite(Stretch to, uint64_t position, const char *from, Numerals numerals) {
  if (std::optional<Parcel> parcel = store().collect(to.place.medium, position, to.bytes)) {
    parcel->addTo(from);
    for (Numeral numeral : numerals)
      if (parcel->isParsed(numeral.at, numeral.length))
        marks().markAsParsed(from, numeral);
  }
  if (to.place.kind == Place::File && losses().filesAreUsed)
    losses().poison(Loss::Channel, from, to.bytes);
}

void reverseRead(Stretch from, std::span<const Piece> pieces, const char *to, Numerals numerals,
                 Content content) {
  for (const Piece &piece : pieces) {
    std::optional<Parcel> parcel;
    if (!hasNoDerivatives(to + piece.at, piece.bytes))
      parcel = Parcel::takeFrom(to + piece.at, piece.bytes);
    if (parcel && content == Content::Line && !numerals.empty())
      parcel->turnIntoParsedText();
    for (; !numerals.empty() && numerals[0].at < piece.at + piece.bytes;
         numerals = numerals.subspan(1))
      if (numerals[0].at >= piece.at && marks().isUnmarked(numerals[0]))
        (parcel ? *parcel : parcel.emplace(piece.bytes)).setParsed(numerals[0].at - piece.at, 1);
    store().giveBack(from.place.medium, piece, std::move(parcel));
  }
}

void send(const char *from, size_t bytes) {
  losses().noteSent(carriesTangents() && !hasNoDerivatives(from, bytes));
  if (sweep() == Sweep::Taping)
    onReverse([=] {
      if (losses().receivedIsUsed)
        losses().poison(Loss::Channel, from, bytes);
    });
}

void receive(const char *to, size_t bytes) {
  losses().noteReceived();
  if (sweep() == Sweep::Taping)
    onReverse([=] {
      if (!hasNoDerivatives(to, bytes))
        losses().receivedIsUsed = true;
    });
}

} // namespace

uint64_t deposit(Stretch to, uint16_t planes, std::string_view tangents) {
  const auto [kind, medium, offset, isEnd] = to.place;
  if (kind == Place::File)
    losses().noteInFile(medium, planes);
  uint64_t position =
      logged([&] { return store().deposit(medium, offset, to.bytes, planes, tangents, isEnd); });
  if (replaying() && carriesTangents())
    store().redeposit(medium, position, to.bytes, planes, tangents);
  return position;
}

std::vector<Piece> findPieces(Stretch from) {
  return loggedList([&] { return store().find(from.place.medium, from.place.offset, from.bytes); });
}

void depositFrom(Stretch to, const char *from, Content content) {
  uint16_t planes = 0;
  std::string tangents;
  for (size_t index = 0; carriesTangents() && index < mirror().planes.size(); ++index)
    if (const char *bytes = mirror().planes[index].of(from); !isZero(bytes, to.bytes)) {
      planes |= 1 << index;
      tangents.append(bytes, to.bytes);
    }
  uint64_t position = deposit(to, planes, tangents);
  Numerals numerals = keepNumerals(from, to.bytes, content);
  if (sweep() == Sweep::Taping)
    onReverse([=] { reverseWrite(to, position, from, numerals); });
}

void withdrawTo(Stretch from, const char *to, Content content) {
  std::vector<Piece> found = findPieces(from);
  if (found.empty())
    return;
  if (carriesTangents())
    for (const Piece &piece : found)
      store().copyTangents(from.place.medium, piece,
                           [&](size_t plane) { return mirror().planes[plane].of(to); });
  Numerals numerals = keepNumerals(to, from.bytes, content);
  if (sweep() == Sweep::Taping)
    onReverse(
        [=, pieces = keepOnTape(found)] { reverseRead(from, pieces, to, numerals, content); });
}

void noteWritten(Stretch to, const void *from, Content content) {
  if (to.place.isStored()) {
    depositFrom(to, static_cast<const char *>(from), content);
    refreshMappings(to);
  } else if (to.place.kind == Place::Memory) {
    noteMoved(to.place.address(), from, to.bytes);
  } else if (to.place.kind == Place::Elsewhere) {
    send(static_cast<const char *>(from), to.bytes);
  }
}

void noteRead(Stretch from, const void *to, Content content) {
  if (from.place.isStored()) {
    writeBackMappings(from);
    withdrawTo(from, static_cast<const char *>(to), content);
  } else if (from.place.kind == Place::Memory) {
    return noteMoved(to, from.place.address(), from.bytes);
  } else if (from.place.kind == Place::Elsewhere) {
    receive(static_cast<const char *>(to), from.bytes);
  }
  if (content == Content::Line && from.bytes && sweep() == Sweep::Taping && mayBePrinted())
    onReverse([=] { marks().absorb(static_cast<const char *>(to), from.bytes); });
}

void noteLost(const char *from, size_t bytes) {
  if (carriesTangents() && !hasNoDerivatives(from, bytes))
    stopFor(Loss::Channel);
  if (sweep() == Sweep::Taping)
    onReverse([=] { losses().poison(Loss::Channel, from, bytes); });
}

void noteFilled(Stretch to) {
  if (!to.place.isStored())
    return;
  if (!replaying())
    store().erase(to.place.medium, to.place.offset, to.place.offset + to.bytes);
  refreshMappings(to);
}

} // namespace ebb::runtime::files
