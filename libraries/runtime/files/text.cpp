#include "libraries/runtime/files/text.h"

#include "libraries/runtime/files/bytes.h"
#include "libraries/runtime/files/marks.h"

namespace ebb::runtime::files {
namespace {

Loss judgeMemory(const char *text, size_t bytes, Numerals numerals) {
  bool isParsed = !hasNoDerivatives(text, bytes) || std::ranges::any_of(numerals, [](Numeral each) {
    return marks().isUnmarked(each);
  });
  marks().absorb(text, bytes);
  return isParsed ? Loss::Text : Loss::None;
}

Loss judgeDeposit(Stretch text, uint64_t position) {
  std::optional<Parcel> parcel = store().collect(text.place.medium, position, text.bytes);
  if (parcel && !parcel->isZero())
    return Loss::Text;
  return text.place.kind == Place::File && losses().filesAreUsed ? Loss::Channel : Loss::None;
}

} // namespace

Loss *Printing::verdictOnTape() {
  return verdict ? verdict : verdict = new (allocateOnTape(sizeof(Loss))) Loss(Loss::None);
}

void Printing::addReals(const void *reals, size_t bytes, size_t realSize) {
  hasReals = true;
  if (carriesTangents())
    for (const Lane &lane : mirror().lanes)
      hasTangents |= !isZero(lane.plane(realSize).of(reals), bytes);
  if (sweep() == Sweep::Taping)
    onReverse([=, loss = verdictOnTape()] {
      if (*loss != Loss::None)
        losses().poison(*loss, reals, bytes, realSize);
    });
}

void Printing::addText(const char *text, size_t bytes) {
  std::vector<Numeral> found = loggedNumerals(text, bytes);
  if (found.empty())
    return;
  hasNumerals = true;
  for (Numeral numeral : found)
    hasTangents |= carriesTangents() && isMarkedAsPrinted(text + numeral.at, numeral.length);
  if (sweep() == Sweep::Taping)
    onReverse([text, numerals = keepOnTape(found), loss = verdictOnTape()] {
      if (*loss != Loss::None)
        for (Numeral numeral : numerals)
          marks().markAsParsed(text, numeral);
    });
}

void Printing::finish(Stretch to) {
  if (to.place.kind == Place::Nowhere || (!hasReals && !hasNumerals))
    return noteFilled(to);
  marks().printed = true;
  auto judge = [loss = verdict](auto function) {
    if (loss)
      onReverse([=] { *loss = function(); });
  };
  if (to.place.isStored()) {
    uint64_t position = deposit(to, hasTangents, std::string(hasTangents * to.bytes, TangentMark));
    judge([=] { return judgeDeposit(to, position); });
    refreshMappings(to);
  } else if (const char *text = to.place.address(); to.place.kind == Place::Memory) {
    if (hasTangents)
      markAsPrinted(text, to.bytes);
    Numerals numerals = keepOnTape(loggedNumerals(text, to.bytes));
    judge([=] { return judgeMemory(text, to.bytes, numerals); });
  } else {
    losses().noteSent(hasTangents);
    judge([] { return losses().receivedIsUsed ? Loss::Channel : Loss::None; });
  }
}

/// Comes last in the reverse of a statement, when all that it has assigned has been looked at.
struct Parsing::Source final : Action {
  void reverse() override {
    const bool isUsed = std::exchange(used, false);
    for (const Piece &piece : pieces) {
      std::optional<Parcel> parcel;
      if (isUsed)
        parcel.emplace(piece.bytes).setParsed(0, piece.bytes);
      store().giveBack(from.place.medium, piece, std::move(parcel));
    }
    if (!isUsed)
      return;
    for (Numeral numeral : numerals)
      marks().markAsParsed(from.place.address(), numeral);
    if (from.place.kind == Place::Elsewhere)
      losses().receivedIsUsed = true;
  }

  Stretch from;
  std::span<const Piece> pieces;
  Numerals numerals;
  bool used = false;
};

Parsing::Parsing() : source(sweep() == Sweep::Taping ? &record<Source>() : nullptr) {}

void Parsing::addReals(const void *reals, size_t bytes) {
  hasReals = true;
  if (source)
    onReverse([=, source = source] { source->used |= !hasNoDerivatives(reals, bytes); });
}

void Parsing::addText(const char *text, size_t bytes) {
  texts.emplace_back(text, bytes);
  Numerals numerals = keepOnTape(loggedNumerals(text, bytes));
  if (source)
    onReverse(
        [=, source = source] { source->used |= judgeMemory(text, bytes, numerals) != Loss::None; });
}

void Parsing::checkTangents(bool isPrinted) const {
  if (!isPrinted)
    return;
  if (hasReals)
    stopFor(Loss::Text);
  for (std::string_view text : texts)
    markAsPrinted(text.data(), text.size());
}

void Parsing::finish(Stretch from) {
  if (!hasReals && texts.empty())
    return;
  std::vector<Piece> pieces;
  std::vector<Numeral> numerals;
  if (from.place.isStored())
    pieces = findPieces(from);
  else if (from.place.kind == Place::Memory)
    numerals = loggedNumerals(from.place.address(), from.bytes);
  else if (from.place.kind == Place::Elsewhere)
    losses().noteReceived();
  if (source) {
    source->from = from;
    source->pieces = keepOnTape(pieces);
    source->numerals = keepOnTape(numerals);
  }
  if (!carriesTangents())
    return;
  for (Numeral numeral : numerals)
    checkTangents(isMarkedAsPrinted(from.place.address() + numeral.at, numeral.length));
  if (pieces.empty())
    return;
  std::string tangents(2 * from.bytes, 0);
  for (const Piece &piece : pieces)
    store().copyTangents(from.place.medium, piece,
                         [&](size_t plane) { return &tangents[plane ? from.bytes : 0]; });
  checkTangents(tangents.find(TangentMark) < from.bytes);
}

} // namespace ebb::runtime::files
