// The arguments of printf and its kin that can bring a real into the text.
#include "libraries/runtime/files/text.h"

#include <cstdlib>
#include <cstring>

namespace ebb::runtime::files {
namespace {

struct Argument {
  enum Type { Word, Double, LongDouble, String } type = Word;
  /// The most characters that are printed of a string, or the argument that says so.
  size_t precision = SIZE_MAX, precisionArgument = SIZE_MAX;
  /// Where its value lies.
  const void *address = nullptr;
};

class Format {
public:
  explicit Format(const char *format) : at(format) {
    willRead(format, std::strlen(format) + 1);
    while ((at = std::strchr(at, '%')))
      parseConversion();
  }

  void addTo(Printing &printing) const {
    for (const Argument &each : arguments)
      if (!each.address)
        continue;
      else if (each.type == Argument::Double)
        printing.addReals(each.address, sizeof(double), sizeof(double));
      else if (each.type == Argument::LongDouble)
        printing.addReals(each.address, sizeof(long double), sizeof(long double));
      else if (each.type == Argument::String)
        addString(printing, each);
  }

  std::vector<Argument> arguments;

private:
  void addString(Printing &printing, const Argument &string) const {
    const char *text = *static_cast<const char *const *>(string.address);
    size_t limit = string.precision;
    if (string.precisionArgument != SIZE_MAX && arguments[string.precisionArgument].address)
      limit = *static_cast<const int *>(arguments[string.precisionArgument].address);
    printing.addText(text, text && !replaying() ? strnlen(text, limit) : 0);
  }

  /// The argument that a `$` names, if one follows.
  std::optional<size_t> parsePosition() {
    char *end;
    size_t number = std::strtoul(at, &end, 10);
    if (*at < '1' || *at > '9' || *end != '$')
      return std::nullopt;
    at = end + 1;
    return number - 1;
  }

  size_t take(std::optional<size_t> position) {
    size_t index = position ? *position : next++;
    arguments.resize(std::max(arguments.size(), index + 1));
    return index;
  }

  void parseConversion() {
    Argument argument;
    ++at;
    std::optional<size_t> position = parsePosition();
    at += std::strspn(at, "-+ #'I0123456789");
    if (*at == '*')
      ++at, take(parsePosition());
    if (*at == '.' && *++at == '*')
      ++at, argument.precisionArgument = take(parsePosition());
    else if (at[-1] == '.')
      argument.precision = std::strtoul(at, const_cast<char **>(&at), 10);
    std::string_view length(at, std::strspn(at, "hljztLq"));
    at += length.size();
    const char conversion = *at;
    at += conversion != 0;
    if (std::strchr("%m", conversion))
      return;
    if (std::strchr("aefgAEFG", conversion))
      argument.type = length.empty() || length == "l" ? Argument::Double : Argument::LongDouble;
    else if (conversion == 's' && length.empty())
      argument.type = Argument::String;
    size_t index = take(position);
    arguments[index] = argument;
  }

  const char *at;
  size_t next = 0;
};

/// The va_list of x86-64. That of differentiated code has all arguments in memory.
struct List {
  unsigned integers, reals;
  const char *memory, *registers;

  const void *take(Argument::Type type) {
    constexpr unsigned IntegersEnd = 48, RealsEnd = 176;
    if (type == Argument::LongDouble)
      memory += -reinterpret_cast<uintptr_t>(memory) % alignof(long double);
    else if (type == Argument::Double && reals < RealsEnd)
      return registers + std::exchange(reals, reals + 16);
    else if (type != Argument::Double && integers < IntegersEnd)
      return registers + std::exchange(integers, integers + 8);
    return std::exchange(memory, memory + (type == Argument::LongDouble ? 16 : 8));
  }
};
static_assert(sizeof(List) == sizeof(va_list));

} // namespace

void Printing::addArguments(const char *format, void *const *words, size_t count) {
  Format parsed(format);
  for (size_t i = 0; i < std::min(count, parsed.arguments.size()); ++i) {
    Argument &each = parsed.arguments[i];
    each.address = each.type == Argument::String ? &words[i] : words[i];
  }
  parsed.addTo(*this);
}

void Printing::addArguments(const char *format, va_list list) {
  Format parsed(format);
  List copy;
  std::memcpy(&copy, list, sizeof copy);
  for (Argument &each : parsed.arguments)
    each.address = copy.take(each.type);
  parsed.addTo(*this);
}

} // namespace ebb::runtime::files
