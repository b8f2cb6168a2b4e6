// Calls of a function with the user's own derivatives. The rules never see the mirror or the
// program's arrays, only copies, so they need not care about aliasing, threads or later writes.
// A rule may communicate, so under MPI it is called even if this rank has only zeros for it.
#include "libraries/runtime/user_rules.h"

#include "libraries/runtime/arguments.h"
#include "libraries/runtime/descriptor.h"
#include "libraries/runtime/listener.h"
#include "runtime/api/rounding.h"
#include "runtime/replay/constants.h"
#include "runtime/replay/peers.h"
#include "runtime/replay/replay.h"
#include "runtime/shadow/derivatives.h"

#include <algorithm>
#include <cmath>
#include <cstring>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int MPI_Initialized(int *);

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
  std::array<const void *, 72> words{};
  size_t realCount = 0, wordCount = 0;
};

struct Parameter {
  ebb_access access;
  /// What the program passed, or for a real the address of its copy.
  void *given;
  size_t bytes, realSize;
  /// The values on entry, or those of an output on exit. For second order, their tangents too.
  char *kept = nullptr, *keptTangents = nullptr;
  /// For the rounding error, the values of an output on exit.
  char *left = nullptr;

  bool isInput() const { return access & EBB_READS; }
  bool isOutput() const { return access & EBB_WRITES; }
  char *derivativesIn(const Lane &lane) const {
    return lane.plane(realSize).of(static_cast<char *>(given));
  }
};

bool anyNonZero(std::span<const char> bytes) { return std::ranges::any_of(bytes, std::identity()); }

template <class Real> void replaceNaNs(std::span<char> bytes) {
  for (Real &real : std::span(reinterpret_cast<Real *>(bytes.data()), bytes.size() / sizeof(Real)))
    real = std::isnan(real) ? 0 : real;
}

/// A call of a function with a rule, once it has run.
struct Application {
  const Declaration *rule;
  std::span<const Parameter> parameters;

  /// A private array for each parameter that has derivatives.
  using Derivatives = std::vector<std::vector<char>>;

  void pushTangents(const Lane &lane) const {
    Derivatives tangents = gather(lane, &Parameter::isInput);
    apply(rule->forward, "forward", tangents);
    for (size_t i = 0; i < parameters.size(); ++i)
      if (parameters[i].isOutput())
        std::ranges::copy(tangents[i], parameters[i].derivativesIn(lane));
  }

  void pullAdjoints() const {
    const std::vector<Lane> &lanes = mirror().lanes;
    std::vector<Derivatives> adjoints;
    adjoints.reserve(lanes.size());
    for (const Lane &lane : lanes)
      adjoints.push_back(gather(lane, &Parameter::isOutput));
    for (const Parameter &p : parameters)
      if (p.isOutput())
        clearDerivatives(p.given, p.bytes);
    if (boundsRounding())
      reportRounding(adjoints[0]);
    if (request().secondOrder() &&
        (std::ranges::any_of(parameters, hasTangents) || (rule->second && othersMayWait()))) {
      Derivatives bent = adjoints[0];
      apply(rule->second, "second", bent, /*withTangents=*/true);
      addToInputs(lanes[1], bent);
    }
    for (size_t i = 0; i < lanes.size(); ++i) {
      apply(rule->reverse, "reverse", adjoints[i]);
      addToInputs(lanes[i], adjoints[i]);
    }
  }

private:
  static bool hasTangents(const Parameter &p) {
    return p.keptTangents && anyNonZero({p.keptTangents, p.bytes});
  }

  /// The derivatives of one side, and zeros for the other.
  Derivatives gather(const Lane &lane, bool (Parameter::*side)() const) const {
    Derivatives all;
    for (const Parameter &p : parameters) {
      std::vector<char> &each = all.emplace_back(p.access == EBB_KEEPS ? 0 : p.bytes);
      if ((p.*side)())
        std::copy_n(p.derivativesIn(lane), p.bytes, each.data());
    }
    return all;
  }

  void apply(ebb_function *function, const char *kind, Derivatives &derivatives,
             bool withTangents = false) const {
    bool idle = std::ranges::none_of(derivatives, anyNonZero);
    if (idle && !(function && othersMayWait()))
      return;
    if (!function)
      fail("the rule for '%s' has no %s derivative. Add one to its declaration%s.", rule->name,
           kind, withTangents ? ", with EBB_SECOND_ORDER_RULE or ebb_second_order_rule" : "");
    Invocation invocation(*rule);
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Parameter &p = parameters[i];
      invocation.addWord(p.kept ? p.kept : p.given);
      if (p.access == EBB_KEEPS)
        continue;
      if (withTangents)
        invocation.addWord(p.keptTangents);
      invocation.addWord(derivatives[i].data());
    }
    invocation.run(function);
    // Zero times an infinite slope is zero, as it is where the rule is left out.
    for (size_t i = 0; idle && i < parameters.size(); ++i)
      (parameters[i].realSize == sizeof(float) ? replaceNaNs<float>
                                               : replaceNaNs<double>)(derivatives[i]);
  }

  void addToInputs(const Lane &lane, const Derivatives &adjoints) const {
    for (size_t i = 0; i < parameters.size(); ++i)
      if (const Parameter &p = parameters[i]; p.isInput())
        addAdjoints(lane.plane(p.realSize), p.given, adjoints[i].data(), p.bytes);
  }

  template <class Real> static double felt(const char *values, std::span<const char> adjoints) {
    double sum = 0;
    for (size_t at = 0; at < adjoints.size(); at += sizeof(Real))
      if (Real adjoint = *reinterpret_cast<const Real *>(&adjoints[at]); adjoint != 0)
        sum += std::abs(adjoint * *reinterpret_cast<const Real *>(values + at));
    return UnitRoundoff<Real> * sum;
  }

  /// Nothing is known of how the function rounds, so each output counts as rounded once.
  void reportRounding(const Derivatives &adjoints) const {
    for (size_t i = 0; i < parameters.size(); ++i)
      if (const Parameter &p = parameters[i]; p.isOutput())
        addRounding(
            (p.realSize == sizeof(float) ? felt<float> : felt<double>)(p.left, adjoints[i]));
  }
};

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
      if (p.access != EBB_WRITES) {
        willRead(p.given, p.bytes);
        p.kept = copyOf(p.given, p.bytes);
      }
      if (p.isInput())
        keepTangents(p);
    }
    if (context().replayLog && Listener::start && othersMayWait()) {
      Attempt::commit();
      listener = Listener::start();
    }
  }

  void describe(ebb_access access, const void *array, size_t count, size_t elementSize) {
    if (described == pointers.size() || parameters[pointers[described]].given != array)
      failToDescribe();
    if (access != EBB_KEEPS && elementSize != sizeof(float) && elementSize != sizeof(double))
      fail("the rule for '%s' gives derivatives to an array that is not of floats or doubles. Use "
           "ebb_keeps for it.",
           rule.name);
    if (elementSize == 0 && sweep() == Sweep::Taping)
      requireLasting(array, "a handle in the rule for", rule.name);
    Parameter &p = parameters[pointers[described++]];
    p = {access, p.given, array ? count * elementSize : 0, elementSize};
  }

  void finish() {
    // A replay calls the function again, so the ranks that it talks to must replay with this one.
    if (listener) {
      listener->stop();
      listener->joinCollectives();
      listener->joinOutsiders(rule.name);
    }
    for (Parameter &p : parameters)
      if (p.access == EBB_WRITES)
        p.kept = copyOf(p.given, p.bytes);
    if (carriesTangents())
      for (const Lane &lane : mirror().lanes)
        Application{&rule, parameters}.pushTangents(lane);
    if (sweep() != Sweep::Taping)
      return;
    for (Parameter &p : parameters) {
      if (p.access == EBB_WRITES)
        keepTangents(p);
      if (p.isOutput() && boundsRounding())
        p.left = copyOf(p.given, p.bytes);
    }
    std::span taped = allocateArrayOnTape<Parameter>(parameters.size());
    std::ranges::copy(parameters, taped.begin());
    onReverse([call = Application{&rule, taped}] { call.pullAdjoints(); });
  }

private:
  [[noreturn]] void failToDescribe() const {
    fail("the rule for '%s' must describe each of its %zu pointer parameters once, in their order, "
         "with ebb_reads, ebb_writes, ebb_updates or ebb_keeps.",
         rule.name, pointers.size());
  }

  /// A copy that lasts as long as a rule may ask for it. Null if none will.
  char *copyOf(const void *data, size_t bytes) {
    bool taping = sweep() == Sweep::Taping;
    if (!bytes || !(taping || carriesTangents()))
      return nullptr;
    void *copy = taping ? allocateOnTape(bytes) : copies.emplace_back(bytes).data();
    return static_cast<char *>(std::memcpy(copy, data, bytes));
  }

  void keepTangents(Parameter &p) {
    if (sweep() == Sweep::Taping && carriesTangents())
      p.keptTangents = copyOf(p.derivativesIn(mirror().lanes.front()), p.bytes);
  }

  const Declaration &rule;
  std::vector<Parameter> parameters;
  /// The indices of the parameters that `describe` must mention, and how many it has.
  std::vector<size_t> pointers;
  size_t described = 0;
  std::vector<std::vector<char>> copies;
  std::unique_ptr<Listener> listener;
};

} // namespace

bool othersMayWait() {
  int running = 0;
  if (MPI_Initialized && !request().solitary)
    MPI_Initialized(&running);
  return running && !network().isAlone();
}

void requireLasting(const void *handle, const char *what, const char *function) {
  if (handle && request().recorded && !watchHandle(handle))
    fail("a recording cannot copy %s '%s'. Keep that memory as it is until ebb_release, and "
         "promise so by listing it, or its first byte, with ebb_const.",
         what, function);
}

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
