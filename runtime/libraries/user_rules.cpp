// Calls of a function with the user's own derivatives. The rules never see the mirror or the
// program's arrays, only copies, so they need not care about aliasing, threads or later writes.
#include "runtime/libraries/user_rules.h"

#include "runtime/derivatives.h"
#include "runtime/journal.h"
#include "runtime/libraries/arguments.h"
#include "runtime/libraries/descriptor.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <cstring>

namespace ebb::runtime {
namespace {

/// Calls a function of the user's. On x86-64, reals fill one set of registers, and integers and
/// pointers another and then the stack. The callee ignores what is left over.
class Invocation {
public:
  explicit Invocation(const Declaration &rule) : rule(rule) {}

  void addWord(const void *word) { place(words, wordCount) = word; }
  void addReal(const void *real, size_t size) { std::memcpy(&place(reals, realCount), real, size); }

  void run(ebb_function *function) const {
    std::apply([&](auto... all) { reinterpret_cast<void (*)(decltype(all)...)>(function)(all...); },
               std::tuple_cat(reals, words));
  }

private:
  template <class Array> Array::reference place(Array &array, size_t &count) {
    if (count == array.size())
      fail("'%s' has too many parameters for a rule. Pass some of them in an array.", rule.name);
    return array[count++];
  }

  const Declaration &rule;
  std::array<double, 8> reals{};
  std::array<const void *, 48> words{};
  size_t realCount = 0, wordCount = 0;
};

struct Parameter {
  ebb_access access;
  /// What the program passed, or for a real the address of its copy.
  void *given;
  size_t bytes, realSize;
  /// The values on entry, or those of an output on exit.
  void *kept = nullptr;

  bool isInput() const { return access & EBB_READS; }
  bool isOutput() const { return access & EBB_WRITES; }
  char *derivatives() const { return planeOf(realSize).of(static_cast<char *>(given)); }
};

/// Gives a rule the derivatives that it starts from, and takes those that it leaves.
void applyRule(const Declaration &rule, std::span<const Parameter> parameters, bool reverse) {
  auto starts = reverse ? &Parameter::isOutput : &Parameter::isInput;
  auto ends = reverse ? &Parameter::isInput : &Parameter::isOutput;
  Invocation invocation(rule);
  std::vector<std::vector<char>> derivatives(parameters.size());
  bool anyDerivative = false;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter &p = parameters[i];
    invocation.addWord(p.kept ? p.kept : p.given);
    if (p.access == EBB_KEEPS)
      continue;
    derivatives[i].resize(p.bytes);
    invocation.addWord(derivatives[i].data());
    if ((p.*starts)())
      std::copy_n(p.derivatives(), p.bytes, derivatives[i].data());
    if (reverse && p.isOutput())
      clearDerivatives(p.given, p.bytes);
    anyDerivative |= std::ranges::any_of(derivatives[i], std::identity());
  }

  ebb_function *function = reverse ? rule.reverse : rule.forward;
  if (anyDerivative && !function)
    fail("the rule for '%s' has no %s derivative. Add one to its declaration.", rule.name,
         reverse ? "reverse" : "forward");
  if (anyDerivative)
    invocation.run(function);

  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter &p = parameters[i];
    if ((p.*ends)() && reverse)
      addAdjoints(planeOf(p.realSize), p.given, derivatives[i].data(), p.bytes);
    else if ((p.*ends)())
      std::ranges::copy(derivatives[i], p.derivatives());
  }
}

class RuledCall {
public:
  /// The call whose `describe` is running on this thread.
  static inline thread_local RuledCall *describing;

  RuledCall(const Declaration &rule, std::string_view kinds, void **words) : rule(rule) {
    Invocation description(rule);
    for (size_t i = 0; i < kinds.size(); ++i) {
      bool isResult = i + 1 == kinds.size();
      if (kinds[i] == FloatArgument || kinds[i] == DoubleArgument) {
        size_t size = kinds[i] == FloatArgument ? sizeof(float) : sizeof(double);
        parameters.push_back({isResult ? EBB_WRITES : EBB_READS, words[i], size, size});
        if (!isResult)
          description.addReal(words[i], size);
      } else if (!isResult) {
        if (kinds[i] == PointerArgument)
          pointers.push_back(i);
        void *word = kinds[i] == PointerArgument ? words[i] : *static_cast<void **>(words[i]);
        parameters.push_back({EBB_KEEPS, word, 0, 0});
        description.addWord(word);
      }
    }
    describing = this;
    if (rule.describe)
      description.run(rule.describe);
    describing = nullptr;
    if (described != pointers.size())
      failToDescribe();
    for (Parameter &p : parameters) {
      if (p.isOutput())
        willWrite(p.given, p.bytes);
      if (p.access != EBB_WRITES)
        keep(p);
    }
  }

  void describe(ebb_access access, const void *array, size_t count, size_t elementSize) {
    if (described == pointers.size() || parameters[pointers[described]].given != array)
      failToDescribe();
    if (access != EBB_KEEPS && elementSize != sizeof(float) && elementSize != sizeof(double))
      fail("the rule for '%s' gives derivatives to an array that is not of floats or doubles. Use "
           "ebb_keeps for it.",
           rule.name);
    Parameter &p = parameters[pointers[described++]];
    p = {access, p.given, array ? count * elementSize : 0, elementSize};
  }

  void finish() {
    for (Parameter &p : parameters)
      if (p.access == EBB_WRITES)
        keep(p);
    if (sweep() == Sweep::Tangent) {
      applyRule(rule, parameters, /*reverse=*/false);
    } else if (sweep() == Sweep::Taping) {
      std::span taped = allocateArrayOnTape<Parameter>(parameters.size());
      std::ranges::copy(parameters, taped.begin());
      onReverse([rule = &rule, taped] { applyRule(*rule, taped, /*reverse=*/true); });
    }
  }

private:
  [[noreturn]] void failToDescribe() const {
    fail("the rule for '%s' must describe each of its %zu pointer parameters once, in their order, "
         "with ebb_reads, ebb_writes, ebb_updates or ebb_keeps.",
         rule.name, pointers.size());
  }

  void keep(Parameter &p) {
    if (!p.bytes || sweep() == Sweep::Untaped)
      return;
    p.kept =
        sweep() == Sweep::Taping ? allocateOnTape(p.bytes) : copies.emplace_back(p.bytes).data();
    std::memcpy(p.kept, p.given, p.bytes);
  }

  const Declaration &rule;
  std::vector<Parameter> parameters;
  /// The indices of the parameters that `describe` must mention, and how many it has.
  std::vector<size_t> pointers;
  size_t described = 0;
  std::vector<std::vector<char>> copies;
};

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

void ebb_describe(int access, const void *array, size_t count, size_t elementSize) {
  if (!RuledCall::describing)
    fail("ebb_reads, ebb_writes, ebb_updates and ebb_keeps belong in the function that describes a "
         "rule's arguments, which only ebb calls.");
  RuledCall::describing->describe(ebb_access(access), array, count, elementSize);
}

extern "C" void __ebb_describe_described(int access, const DescribedVariable *variable) {
  ebb_describe(access, variable->data, variable->count(), variable->elementSize);
}

extern "C" BeforeCall __ebb_rule_before;
extern "C" AfterCall __ebb_rule_after;

void *__ebb_rule_before(const void *rule, const char *kinds, void **words) {
  return new RuledCall(*static_cast<const Declaration *>(rule), kinds, words);
}

void __ebb_rule_after(void *call, void **) {
  std::unique_ptr<RuledCall>(static_cast<RuledCall *>(call))->finish();
}
