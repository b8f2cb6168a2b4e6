//===- Signature.cpp - The parameters of an exported function -------------===//

#include "driver/Signature.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr char Handle = 'P', Nothing = 'x', Unknown = 0;

char letterOf(StringRef Type) {
  return StringSwitch<char>(Type)
      .Case("double", 'd')
      .Case("float", 'f')
      .Case("bool", '?')
      .Case("signed char", 'b')
      .Case("unsigned char", 'B')
      .Case("short", 'h')
      .Case("unsigned short", 'H')
      .Case("int", 'i')
      .Case("unsigned int", 'I')
      .Cases("long", "long long", 'l')
      .Cases("unsigned long", "unsigned long long", 'L')
      .EndsWith("*", Handle)
      .EndsWith("&", Handle)
      .Default(Unknown);
}

/// Splits at the commas that stand in no brackets.
SmallVector<StringRef> splitList(StringRef List) {
  SmallVector<StringRef> Items;
  size_t Start = 0;
  int Depth = 0;
  for (auto [At, Letter] : enumerate(List)) {
    Depth += is_contained("(<[", Letter) - is_contained(")>]", Letter);
    if (Letter == ',' && Depth == 0)
      Items.push_back(List.slice(std::exchange(Start, At + 1), At).trim());
  }
  if (!List.trim().empty())
    Items.push_back(List.drop_front(Start).trim());
  return Items;
}

Error refuse(const Twine &Why) { return createStringError(Why); }

Expected<Signature::Extent> parseExtent(StringRef Text) {
  std::string Packed = Text.str();
  erase_if(Packed, isSpace);
  Signature::Extent Extent;
  if (to_integer(Packed, Extent.Offset, 10) && Extent.Offset >= 0)
    return Extent;
  SmallVector<StringRef> Parts;
  if (!Regex("^(([1-9][0-9]*)\\*)?([A-Za-z_][A-Za-z_0-9]*)(\\+|(-))?([0-9]*)$")
           .match(Packed, &Parts) ||
      Parts[4].empty() != Parts[6].empty())
    return refuse("the extent '" + Text + "' is not like 3, n or 2 * n + 1. Write a product of " +
                  "sizes as [ny][nx]");
  Parts[2].getAsInteger(10, Extent.Factor);
  Extent.Size = Parts[3];
  if (!Parts[6].getAsInteger(10, Extent.Offset) && !Parts[5].empty())
    Extent.Offset = -Extent.Offset;
  return Extent;
}

Expected<Signature::Parameter> parseParameter(StringRef Type, StringRef Text) {
  SmallVector<StringRef> Parts;
  if (!Regex(R"(^((in|out|inout) +)?([A-Za-z_][A-Za-z_0-9]*) *((\[[^][]*\] *)*)$)")
           .match(Text, &Parts))
    return refuse("'" + Text + "' is not like n, x[n] or out y[rows][3]. Give no types");
  Signature::Parameter Parameter = {Parts[3].str(), Parts[2].str(), letterOf(Type), false, {}};
  for (StringRef Rest = Parts[4]; Rest.consume_front("[");) {
    auto [Inner, After] = Rest.split(']');
    if (Error Fault = parseExtent(Inner).moveInto(Parameter.Shape.emplace_back()))
      return Fault;
    Rest = After.ltrim();
  }
  const std::string Subject = formatv("'{0}' has the type {1}", Parameter.Name, Type);
  if (Parameter.Type == Unknown)
    return refuse(Subject + ". Export a function that takes numbers and pointers");

  StringRef Element = Type.drop_back();
  const bool IsConst = Element.consume_back(" const");
  if (Parameter.Type != Handle || is_contained({Unknown, Handle}, letterOf(Element))) {
    if (!Parameter.Shape.empty() || !Parameter.Role.empty())
      return refuse(Subject + ", which does not point to numbers. Give just its name");
    Parameter.Role = "value";
    return Parameter;
  }
  Parameter.Type = letterOf(Element);
  if (Parameter.Role.empty() && !IsConst)
    return refuse(Subject + ". Put `in`, `out` or `inout` before its name");
  if (IsConst && StringRef(Parameter.Role).ends_with("out"))
    return refuse(Subject + ", so it is no output. Remove `" + Parameter.Role + "`");
  if (Parameter.Role.empty())
    Parameter.Role = "in";
  if ((Parameter.ByReference = Parameter.Role == "in" && Parameter.Shape.empty()))
    Parameter.Role = "value";
  return Parameter;
}

Error checkNames(ArrayRef<Signature::Parameter> Parameters) {
  auto Named = [&](StringRef Name) {
    return make_filter_range(Parameters, [=](const auto &Each) { return Each.Name == Name; });
  };
  auto IsSize = [](const Signature::Parameter &Each) {
    return Each.Role == "value" && StringRef("bBhHiIlL").contains(Each.Type);
  };
  for (const Signature::Parameter &Each : Parameters) {
    if (!hasSingleElement(Named(Each.Name)))
      return refuse("two parameters are named '" + Each.Name + "'. Rename one");
    for (const Signature::Extent &Extent : Each.Shape)
      if (!Extent.Size.empty() && none_of(Named(Extent.Size), IsSize))
        return refuse("the extent '" + Extent.Size + "' is no integer parameter. Name one, or " +
                      "give a number");
  }
  return Error::success();
}

} // namespace

Expected<Signature> Signature::parse(StringRef FunctionType, StringRef Listed) {
  auto [Returned, Rest] = FunctionType.split(" (*)(");
  SmallVector<StringRef> Types = splitList(Rest.rsplit(')').first), Texts = splitList(Listed);
  if (Types.size() != Texts.size())
    return refuse(formatv("it has {0} parameters, but the line lists {1}. Name each in turn",
                          Types.size(), Texts.size()));
  Signature Parsed = {{}, Returned == "void" ? Nothing : letterOf(Returned)};
  if (Parsed.Result == Unknown)
    return refuse("it returns a " + Returned + ". Return a number, or fill an `out` array");
  for (auto [Type, Text] : zip(Types, Texts))
    if (Error Fault = parseParameter(Type, Text).moveInto(Parsed.Parameters.emplace_back()))
      return Fault;
  if (Error Fault = checkNames(Parsed.Parameters))
    return Fault;
  return Parsed;
}

std::string Signature::print() const {
  std::string Text = "ebb-export 1\n";
  raw_string_ostream Out(Text);
  for (const Parameter &Each : Parameters) {
    Out << Each.Name << " " << Each.Role << " " << Each.Type;
    for (const auto &[Factor, Size, Offset] : Each.Shape)
      Out << " " << Factor << "," << Size << "," << Offset;
    Out << "\n";
  }
  if (Result != Nothing)
    Out << "result return " << Result << "\n";
  return Text;
}

} // namespace ebb
