#include "libraries/runtime/blas/call.h"

#include "libraries/runtime/arguments.h"
#include "runtime/replay/replay.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <cctype>
#include <cmath>
#include <cstring>

namespace ebb::runtime::blas {
namespace {

/// What the call under way has allocated, outside the taping sweep.
thread_local std::vector<std::unique_ptr<char[]>> untaped;

/// An untaped step without tangents has no use for a routine's derivative.
bool differentiates() { return sweep() == Sweep::Taping || carriesTangents(); }

/// The lane whose tangents are kept with the values, or null.
const Lane *keptTangents() {
  return sweep() == Sweep::Taping && carriesTangents() ? &mirror().lanes.front() : nullptr;
}

/// Tapes a matrix, unless the last few that were taped hold the same. An iterative solver then
/// keeps its operator once.
void *tapeOnce(const void *entries, size_t bytes) {
  struct Copy {
    uint64_t tape;
    std::span<char> entries;
  };
  thread_local std::array<Copy, 8> recent{};
  uint64_t tape = context().tape->identity();
  auto found = std::ranges::find_if(recent, [&](const Copy &copy) {
    return copy.tape == tape && copy.entries.size() == bytes &&
           std::memcmp(copy.entries.data(), entries, bytes) == 0;
  });
  if (found == recent.end()) {
    *--found = {tape, allocateArrayOnTape<char>(bytes)};
    std::memcpy(found->entries.data(), entries, bytes);
  }
  std::rotate(recent.begin(), found, found + 1);
  return recent.front().entries.data();
}

template <class T> Operand<T> mayBeRead(Matrix<T> m, bool real) {
  Operand<T> operand = {.stored = m, .real = real};
  if (request().recorded)
    operand.forEachRun(
        [&](ptrdiff_t i, ptrdiff_t j, size_t bytes) { willRead(operand.address(i, j), bytes); });
  return operand;
}

template <class T> Matrix<T> tapeOnce(Operand<T> operand, T one) {
  const Matrix<T> &m = operand.stored;
  Temporary<T> expanded(m.rows, m.columns, m.byRows());
  operand.expandInto(expanded, one);
  return Matrix<T>::packed(static_cast<T *>(tapeOnce(expanded.data, m.size() * sizeof(T))), m.rows,
                           m.columns, m.byRows());
}

template <class T> Linear<T> undefinedLike(Matrix<T> target, const char *what) {
  const T nan = T(NAN) * (1 + imaginaryUnit<T>());
  return linear<T>(
      target.byRows(),
      [=](const Lane &) { return Temporary<T>(target, [=](ptrdiff_t, ptrdiff_t) { return nan; }); },
      [=](Temporary<T>, Route) { fail("the result depends on %s.", what); });
}

} // namespace

void *allocateForCall(size_t bytes) {
  return sweep() == Sweep::Taping ? allocateOnTape(bytes)
                                  : untaped.emplace_back(new char[bytes]).get();
}

template <class T>
Call<T>::Call(const Routine &routine, int level, const char *kinds, void **words)
    : interface(routine.interface), level(level), kinds(kinds), count(std::strlen(kinds) - 1),
      words(words),
      width(routine.wideByName || __ebb_blas_is_wide() ? sizeof(int64_t) : sizeof(int)),
      real(std::isupper(routine.type)) {
  constexpr int RowMajor = 101;
  if (interface != Interface::Fortran && interface != Interface::CblasVectors)
    byRows = integer() == RowMajor;
}

template <class T> void *Call<T>::next() {
  if (taken == count)
    fail("a routine of BLAS or LAPACK is called with too few arguments. Check its declaration.");
  return words[taken++];
}

template <class T> const void *Call<T>::next(size_t bytes) {
  const void *argument = next();
  willRead(argument, bytes);
  return argument;
}

template <class T> size_t Call<T>::widthAt(size_t index) const {
  return kinds[index] == IntegerArgument ? sizeof(int64_t) : width;
}

template <class T> ptrdiff_t Call<T>::integerAt(size_t index) const {
  return widthAt(index) == sizeof(int) ? *static_cast<const int *>(words[index])
                                       : *static_cast<const int64_t *>(words[index]);
}

template <class T> ptrdiff_t Call<T>::integer() {
  next(widthAt(taken));
  return integerAt(taken - 1);
}

template <class T> ptrdiff_t Call<T>::size() {
  ptrdiff_t given = integer();
  forbidden |= given < 0 && level > 1;
  return std::max<ptrdiff_t>(given, 0);
}

template <class T> Form Call<T>::form() {
  char letter = option();
  return {letter == 'T' || letter == 'C', letter == 'C' || letter == 'R'};
}

template <class T> Operand<T> Call<T>::operand(Matrix<T> m) {
  static T zero;
  return m.data ? mayBeRead(m, real) : Operand<T>{{&zero, m.rows, m.columns, 0, 0}};
}

template <class T> char Call<T>::option() {
  if (interface != Interface::Cblas)
    return std::toupper(*static_cast<const unsigned char *>(next(1)));
  // CBLAS numbers the transposes from 111, the triangles from 121, and so on.
  constexpr char Letters[][5] = {"NTCR", "UL", "NU", "LR"};
  unsigned code = integer() - 111;
  return code < 40 && code % 10 < 4 ? Letters[code / 10][code % 10] : 0;
}

template <class T> Operand<T> Call<T>::array(ptrdiff_t count) {
  return mayBeRead<T>({static_cast<T *>(next()), count, 1, 1, count}, real);
}

template <class T> Operand<T> Call<T>::reals(ptrdiff_t count) {
  return mayBeRead<T>({static_cast<T *>(next()), count, 1, 1, count}, /*real=*/true);
}

template <class T> int *Call<T>::integers(ptrdiff_t count) {
  auto *found = static_cast<int *>(next());
  willWrite(found, count * width);
  afterValues.push_back([found, bytes = count * width] { noteOverwritten(found, bytes); });
  return found;
}

template <class T> Operand<T> Call<T>::vector(ptrdiff_t count, bool onlyForwards) {
  Matrix<T> x = {static_cast<T *>(next()), count, 1, 1, count};
  x.rowStep = integer();
  if (x.rowStep <= 0 && onlyForwards)
    x.rows = 0;
  if (x.rowStep < 0 && x.rows && x.data)
    x.data -= (count - 1) * x.rowStep;
  forbidden |= x.rowStep == 0 && level > 1;
  return operand(x);
}

template <class T> Operand<T> Call<T>::matrix(ptrdiff_t rows, ptrdiff_t columns, Form form) {
  const bool transposed = form.transposed;
  T *data = static_cast<T *>(next());
  ptrdiff_t lead = integer();
  forbidden |= lead < std::max<ptrdiff_t>(byRows != transposed ? columns : rows, 1);
  return operand(byRows != transposed ? Matrix<T>{data, rows, columns, lead, 1}
                                      : Matrix<T>{data, rows, columns, 1, lead})
      .as({.conjugated = form.conjugated});
}

/// No pivot is zero, so a second one that seems to be is the high half of the first.
template <class T> Pivots Call<T>::copyLater(const void *pivots, ptrdiff_t count) {
  auto *copy = static_cast<int *>(allocateForCall(count * sizeof(int)));
  afterValues.push_back([=, halves = static_cast<const int *>(pivots)] {
    for (ptrdiff_t i = 0, step = count > 1 && halves[1] == 0 ? 2 : 1; i < count; ++i)
      copy[i] = halves[i * step];
  });
  return {copy, count};
}

template <class T> Pivots Call<T>::givenPivots(ptrdiff_t count) {
  return copyLater(next(count * width), count);
}

/// A zero in place of the first pivot shows whether the matrix has been factored.
template <class T> Pivots Call<T>::foundPivots(ptrdiff_t count) {
  int *found = integers(count);
  if (count && found)
    didNothing = [found, before = std::exchange(*found, 0)] {
      bool untouched = *found == 0;
      *found = untouched ? before : *found;
      return untouched;
    };
  return copyLater(found, count);
}

template <class T> bool Call<T>::answersQuery(size_t ahead) {
  size_t length = taken + ahead + 1;
  if (interface == Interface::Lapacke || length >= count || integerAt(length) != -1)
    return false;
  taken += ahead;
  destroy(scalar());
  status();
  return true;
}

template <class T> void Call<T>::workspaceOf(bool ofReals, std::optional<ptrdiff_t> length) {
  if (!hasWorkspaces() || length == 0)
    return;
  Operand<T> work = ofReals ? reals(1) : scalar();
  const ptrdiff_t count = length ? *length : integer();
  query |= !length && count == -1;
  destroy(work.block(std::max<ptrdiff_t>(count, length ? 0 : 1), 1));
}

template <class T> void Call<T>::integerWorkspace() {
  if (!hasWorkspaces() || taken + 1 >= count)
    return;
  const ptrdiff_t length = integerAt(taken + 1);
  query |= length == -1;
  integers(std::max<ptrdiff_t>(length, 1));
  skip(1);
}

template <class T> void Call<T>::status() {
  // Only the lengths of the options come after it.
  while (taken + 1 < count && std::memchr(kinds + taken + 1, PointerArgument, count - taken - 1))
    ++taken;
  info = static_cast<int *>(interface == Interface::Fortran ? next() : words[count]);
  willWrite(info, interface == Interface::Fortran ? width : sizeof *info);
}

template <class T> void Call<T>::statusOfLapacke() {
  if (interface != Interface::Fortran)
    status();
}

template <class T> Known<T> Call<T>::allocate(ptrdiff_t rows, ptrdiff_t columns, bool byRows) {
  auto room = [&] { return static_cast<T *>(allocateForCall(rows * columns * sizeof(T))); };
  return {Matrix<T>::packed(room(), rows, columns, byRows), keptTangents() ? room() : nullptr};
}

template <class T> Known<T> Call<T>::copyOf(Operand<T> operand) {
  const Matrix<T> &m = operand.stored;
  Known<T> copy = allocate(m.rows, m.columns, m.byRows());
  operand.expandInto(copy.values, 1);
  if (const Lane *lane = keptTangents())
    operand.derivativesIn(*lane).expandInto(copy.tangents(), 0);
  return copy;
}

template <class T> Dual<T> Call<T>::valueOf(Operand<T> scalar) const {
  const Lane *lane = keptTangents();
  return {scalar.get(0, 0), lane ? scalar.derivativesIn(*lane).get(0, 0) : 0};
}

template <class T> Known<T> Call<T>::before(Operand<T> operand) {
  const Matrix<T> &m = operand.stored;
  if (!differentiates())
    return {m};
  if (sweep() != Sweep::Taping || m.rows < 2 || m.columns < 2)
    return copyOf(operand);
  const Lane *lane = keptTangents();
  return {tapeOnce<T>(operand, 1),
          lane ? tapeOnce<T>(operand.derivativesIn(*lane), 0).data : nullptr};
}

template <class T> Known<T> Call<T>::after(Operand<T> operand, std::optional<ptrdiff_t> order) {
  const Matrix<T> &m = operand.stored;
  Known<T> copy = allocate(order.value_or(m.rows), order.value_or(m.columns), m.byRows());
  afterValues.push_back([=] { operand.expandInto(copy.values, 1); });
  if (const Lane *lane = keptTangents())
    afterTangents.push_back([=] { operand.derivativesIn(*lane).expandInto(copy.tangents(), 0); });
  return copy;
}

template <class T> Known<T> Call<T>::mapped(Operand<T> operand, Dual<T> (*entry)(Dual<T>)) {
  if (!differentiates())
    return {operand.stored};
  Known<T> copy = copyOf(operand);
  copy.values.forEach([&](ptrdiff_t i, ptrdiff_t j) {
    Dual<T> image = entry(copy(i, j));
    copy.values(i, j) = image.value;
    if (copy.tangentData)
      copy.tangents()(i, j) = image.tangent;
  });
  return copy;
}

template <class T> Known<T> Call<T>::auxiliary(ptrdiff_t rows, ptrdiff_t columns) {
  Known<T> matrix = allocate(rows, columns, /*byRows=*/false);
  for (T *entries : {matrix.values.data, matrix.tangentData})
    if (entries && differentiates())
      std::fill_n(entries, rows * columns, 0);
  return matrix;
}

template <class T> void Call<T>::derive(Known<T> matrix, Linear<T> tangent) {
  if (const Lane *lane = keptTangents())
    derivations.push_back(
        [=] { Operand<T>{tangent.node->tangent(*lane)}.expandInto(matrix.tangents(), 0); });
}

template <class T> void Call<T>::assign(Operand<T> target, Linear<T> tangent, Failure failure) {
  const Matrix<T> &m = target.stored;
  if (m.empty())
    return;
  if ((m.rows > 1 && m.rowStep == 0) || (m.columns > 1 && m.columnStep == 0))
    fail("a routine of BLAS writes a vector whose increment is zero. Write that loop out.");
  target.forEachRun(
      [&](ptrdiff_t i, ptrdiff_t j, size_t bytes) { willWrite(target.address(i, j), bytes); });
  target.symmetric = target.hermitian = false;
  assignments.push_back({target, tangent.node, failure});
}

template <class T> void Call<T>::refuse(Operand<T> target, const char *what) {
  assign(target, undefinedLike(target.stored, what), Undefined);
}

template <class T>
void Call<T>::pushTangents(std::span<const Assignment> assignments, const Lane &lane) {
  std::vector<std::optional<Temporary<T>>> tangents;
  for (const Assignment &each : assignments)
    tangents.push_back(each.tangent ? std::optional(each.tangent->tangent(lane)) : std::nullopt);
  for (size_t k = 0; k < assignments.size(); ++k) {
    Operand<T> target = assignments[k].target.derivativesIn(lane);
    target.stored.forEach([&](ptrdiff_t i, ptrdiff_t j) {
      if (target.stores(i, j))
        target.set(i, j, tangents[k] ? (*tangents[k])(i, j) : 0);
    });
  }
}

template <class T>
void Call<T>::pullAdjoints(std::span<const Assignment> assignments, Route route) {
  // Where targets overlap, the last assignment counts.
  std::vector<Temporary<T>> adjoints;
  for (size_t k = assignments.size(); k--;) {
    Operand<T> target = assignments[k].target.derivativesIn(*route.lane).as({.conjugated = true});
    const Matrix<T> &m = target.stored;
    target.expandInto(adjoints.emplace_back(m.rows, m.columns, m.byRows()), 0);
    target.forEachRun([&](ptrdiff_t i, ptrdiff_t j, size_t bytes) {
      std::memset(target.address(i, j), 0, bytes);
    });
  }
  std::ranges::reverse(adjoints);
  for (size_t k = 0; k < assignments.size(); ++k)
    if (assignments[k].tangent && !adjoints[k].isZero())
      assignments[k].tangent->pull(std::move(adjoints[k]), route);
}

template <class T> void Call<T>::recordReverse() {
  std::span kept = allocateArrayOnTape<Assignment>(assignments.size());
  std::ranges::copy(assignments, kept.begin());
  onReverse([kept] {
    // Last first: lane 0 may add to lane 1, whose outputs must have been cleared by then.
    const std::vector<Lane> &lanes = mirror().lanes;
    for (size_t i = lanes.size(); i--;)
      pullAdjoints(kept, {&lanes[i], i == 0 && request().secondOrder() ? &lanes[1] : nullptr});
  });
}

template <class T> std::vector<char> Call<T>::contentsOfTargets() const {
  std::vector<char> contents;
  for (const Assignment &each : assignments)
    each.target.forEachRun([&](ptrdiff_t i, ptrdiff_t j, size_t bytes) {
      contents.insert(contents.end(), each.target.address(i, j), each.target.address(i, j) + bytes);
    });
  return contents;
}

template <class T> void Call<T>::begin() {
  if (forbidden && !info && differentiates())
    didNothing = [this, before = contentsOfTargets()] { return before == contentsOfTargets(); };
}

template <class T> void Call<T>::finish() {
  static constexpr char Failed[] = "the output of a LAPACK routine that failed. Check its `info`";
  // A negative `info` is a bad argument, upon which nothing is written.
  bool idle = (didNothing && didNothing()) || (info && *info < 0) || query || assignments.empty();
  if (differentiates() && !idle) {
    for (auto &step : afterValues)
      step();
    if (info && *info) {
      std::erase_if(assignments, [](const Assignment &each) { return each.failure == Untouched; });
      for (Assignment &each : assignments)
        each.tangent = each.tangent ? undefinedLike(each.target.stored, Failed).node : nullptr;
    } else {
      for (const auto *steps : {&computations, &derivations})
        for (auto &step : *steps)
          step();
    }
    if (carriesTangents())
      for (const Lane &lane : mirror().lanes)
        pushTangents(assignments, lane);
    for (auto &step : afterTangents)
      step();
    if (sweep() == Sweep::Taping)
      recordReverse();
  }
  untaped.clear();
}

template class Call<float>;
template class Call<double>;
template class Call<ComplexFloat>;
template class Call<ComplexDouble>;

} // namespace ebb::runtime::blas

int __ebb_blas_narrow(long long integer) {
  if (integer != static_cast<int>(integer))
    ebb::runtime::fail(
        "a routine of BLAS or LAPACK that ebb computes itself is given %lld, and takes only sizes "
        "and increments that fit in 32 bits. Split the call.",
        integer);
  return static_cast<int>(integer);
}
