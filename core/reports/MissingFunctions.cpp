//===- MissingFunctions.cpp - Callees with neither source nor a rule ------===//
//
// A pointer has no type, so what it may point to is judged by its object, where that is in sight,
// and by the mangled name of a C++ function. In doubt it points to reals.
//
//===----------------------------------------------------------------------===//

#include "core/reports/MissingFunctions.h"

#include "core/support/Diagnostics.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace ebb {
namespace {

/// Marks a declaration that the user has been told of.
constexpr StringLiteral Listed = "ebb-listed";

template <typename Predicate> bool hasPart(Type *Whole, Predicate Is) {
  return Is(Whole) || any_of(Whole->subtypes(), [&](Type *Part) { return hasPart(Part, Is); });
}

bool holdsReals(Type *T) {
  return hasPart(T, [](Type *Part) { return Part->isFloatingPointTy(); });
}

bool holdsPointers(Type *T) {
  return hasPart(T, [](Type *Part) { return Part->isPointerTy(); });
}

/// What the mangled name of a C++ function tells.
struct Signature {
  /// The type of each argument of the call, as the source spells it. Empty where it is not known.
  SmallVector<std::string> Types;
  bool Constructs = false, Destroys = false;
};

SmallVector<std::string> splitParameters(StringRef List) {
  SmallVector<std::string> Types(List.empty() ? 0 : 1);
  int Depth = 0;
  for (char C : List) {
    Depth += int(C == '<' || C == '(') - int(C == '>' || C == ')');
    if (C == ',' && Depth == 0)
      Types.emplace_back();
    else if (C != ' ' || !Types.back().empty())
      Types.back() += C;
  }
  return Types;
}

Signature signatureOf(const CallBase &Call) {
  Signature Result{SmallVector<std::string>(Call.arg_size())};
  std::string Symbol = Call.getCalledOperand()->getName().str();
  ItaniumPartialDemangler Name;
  if (Name.partialDemangle(Symbol.c_str()) || !Name.isFunction())
    return Result;
  auto Take = [](char *Text) {
    return std::string(std::unique_ptr<char, decltype(&std::free)>(Text, std::free).get());
  };
  Result.Destroys = Take(Name.getFunctionBaseName(nullptr, nullptr)).starts_with('~');
  Result.Constructs = Name.isCtorOrDtor() && !Result.Destroys;

  // `this` and the place of a result come first. A class that is passed by value may take any
  // number of arguments, so none before it can be told.
  static const Regex TakesOne("[*&]$|^((un)?signed )?(bool|char|short|int|long|long long|float|"
                              "double)$");
  std::string List = Take(Name.getFunctionParameters(nullptr, nullptr));
  SmallVector<std::string> Declared = splitParameters(StringRef(List).drop_front().drop_back());
  for (auto [Type, Spelling] : zip(reverse(Result.Types), reverse(Declared))) {
    if (!TakesOne.match(Spelling))
      break;
    Type = Spelling;
  }
  return Result;
}

bool mayPointToReals(const CallBase &Call, unsigned Index, StringRef Spelling) {
  // Writable characters are no proof: they may be a buffer of anything.
  static const Regex OfTextOrIntegers(
      "^(char const|(unsigned )?(bool|short|int|long|long long)( const)?|_IO_FILE|std::ostream|"
      "std::__cxx11::basic_string<char, [^*&]*)[*&]$");
  const Value *Object = getUnderlyingObject(Call.getArgOperand(Index));
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  if (isa<ConstantData>(Object) ||
      (Global && Global->isConstant() && !holdsPointers(Global->getValueType())))
    return false;
  Type *Contents = Global ? Global->getValueType() : nullptr;
  if (const auto *Slot = dyn_cast<AllocaInst>(Object))
    Contents = Slot->getAllocatedType();
  if (Contents && holdsReals(Contents))
    return true;
  if (OfTextOrIntegers.match(Spelling))
    return false;
  if (Spelling.contains("double") || Spelling.contains("float"))
    return true;
  if (!Contents)
    return Call.getParamDereferenceableBytes(Index) != 1; // the size of an empty class
  bool IsBytes = Contents->isArrayTy() && Contents->getArrayElementType()->isIntegerTy(8);
  return IsBytes || !Contents->isSized() || holdsPointers(Contents);
}

RealTraffic trafficOf(const CallBase &Call) {
  Signature Declared = signatureOf(Call);
  if (Declared.Destroys)
    return {};
  RealTraffic Result;
  Result.Out = !Call.use_empty() && (holdsReals(Call.getType()) || holdsPointers(Call.getType()));
  for (auto [Index, Argument, Spelling] : enumerate(Call.args(), Declared.Types)) {
    if (!Argument->getType()->isPointerTy()) {
      Result.In |= holdsReals(Argument->getType()) && !isa<Constant>(Argument);
    } else if (mayPointToReals(Call, Index, Spelling)) {
      bool IsFresh =
          (Index == 0 && Declared.Constructs) || Call.paramHasAttr(Index, Attribute::StructRet);
      Result.In |= !IsFresh;
      // A constant object may still point to reals that are not.
      Result.Out |= !is_contained(
          {"double const*", "double const&", "float const*", "float const&"}, StringRef(Spelling));
    }
  }
  return Result;
}

/// Whether the caller may still return, or else is bound for an abort or an exception.
bool mayReturnAfter(const CallBase &Call) {
  return any_of(depth_first(Call.getParent()),
                [](const BasicBlock *Block) { return isa<ReturnInst>(Block->getTerminator()); });
}

/// Whether the declaration is best made in Fortran. Only flang's names start with _Q.
bool suitsFortran(const Function &Callee) {
  return !Callee.getName().starts_with("_Z") && any_of(*Callee.getParent(), [](const Function &F) {
    return F.getName().starts_with("_Q");
  });
}

} // namespace

MissingFunctions::MissingFunctions(ArrayRef<CallBase *> Calls) {
  for (CallBase *Call : Calls) {
    Uses &Known = Callees[Call->getCalledFunction()];
    RealTraffic Traffic = trafficOf(*Call);
    Known.Traffic |= Traffic;
    if (!mayReturnAfter(*Call))
      continue;
    OfOrdinaryCalls |= Traffic;
    if (!Known.Ordinary)
      Known.Ordinary = Call;
  }
}

std::string MissingFunctions::offerFor(const CallBase &Call) const {
  // What one function of a library takes, another may give back.
  RealTraffic Own = Callees.lookup(Call.getCalledFunction()).Traffic;
  if ((Own.In && (Own.Out || OfOrdinaryCalls.Out)) || (Own.Out && OfOrdinaryCalls.In))
    return "";
  std::string Symbol = '"' + Call.getCalledFunction()->getName().str() + '"';
  return suitsFortran(*Call.getCalledFunction()) ? "call ebb_inactive(" + Symbol + ")"
                                                 : "EBB_INACTIVE(" + Symbol + ");";
}

std::string MissingFunctions::explain(const CallBase &Call) const {
  std::string Text = "cannot differentiate '" + displayName(*Call.getCalledFunction()) +
                     "', which has neither source nor a rule. Compile and link it with ebb; ";
  if (std::string Offer = offerFor(Call); !Offer.empty())
    return Text + "or, if no derivative passes through it, declare that with " + Offer + " from " +
           (suitsFortran(*Call.getCalledFunction()) ? "the module ebb_rules." : "<ebb/rules.h>.");
  return Text + "or give it a rule, since it may move reals (see docs/guide/rules.md).";
}

void MissingFunctions::list() const {
  std::string Lines;
  for (const auto &[Callee, Known] : Callees) {
    if (!Known.Ordinary || Callee->hasFnAttribute(Listed))
      continue;
    Callee->addFnAttr(Listed);
    std::string Offer = offerFor(*Known.Ordinary);
    Lines +=
        "ebb:   '" + displayName(*Callee) + "', " + describePlace(*Known.Ordinary) + ": " +
        (Offer.empty() ? "may move reals, and its symbol is " + Callee->getName().str() : Offer) +
        "\n";
  }
  // This is no diagnostic of LLVM's, since a linker may make errors of those.
  if (!Lines.empty())
    errs() << "ebb: note: a request stops if it gets to one of these functions, which have neither "
              "source nor a rule. Compile them with ebb, or declare them (see "
              "docs/guide/rules.md).\n"
           << Lines;
}

} // namespace ebb
