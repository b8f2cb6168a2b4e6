// One call of BLAS or LAPACK, as its rule sees it. The rule runs before the routine does. It reads
// the arguments in order, whichever the interface, and says what the routine will assign.
//
// Libraries differ in what they do with a call that the standard forbids, or that has nothing to
// solve for. Some carry it out, and some return at once. Such a call counts only if it changes
// something.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_CALL_H
#define EBB_LIBRARIES_RUNTIME_BLAS_CALL_H

#include "libraries/runtime/blas/linear.h"
#include "libraries/runtime/blas/routine.h"

#include <functional>
#include <optional>
#include <vector>

namespace ebb::runtime::blas {

class AnyCall {
public:
  virtual ~AnyCall() = default;
  /// The routine has run: sets the tangents of what it assigned, or records the reverse.
  virtual void finish() = 0;
};

template <class T> class Call final : public AnyCall {
public:
  Call(const Routine &routine, int level, const char *kinds, void **words);

  /// A size, which is not negative.
  ptrdiff_t size();
  /// Whether an option is this letter, in Fortran's spelling.
  bool is(char letter) { return option() == letter; }
  Form form();
  char option();
  Operand<T> scalar() { return array(1); }
  Operand<T> array(ptrdiff_t count);
  /// An array that is real, whatever the routine's type.
  Operand<T> reals(ptrdiff_t count);
  /// An array of integers that the routine writes. Returns the low half of the first.
  int *integers(ptrdiff_t count);
  /// Passes over arguments that have no derivative, and that the routine does not write.
  void skip(size_t arguments) { taken = std::min(taken + arguments, count); }
  /// Whether all the routine's arrays are real, though its rule's arithmetic is complex.
  bool holdsReals() const { return real; }
  /// An array and its increment. Some routines take a vector that runs backwards for an empty one.
  Operand<T> vector(ptrdiff_t count, bool onlyForwards = false);
  /// An array and its leading dimension, as the matrix of this size once it is transposed.
  Operand<T> matrix(ptrdiff_t rows, ptrdiff_t columns, Form form = {});
  Pivots givenPivots(ptrdiff_t count);
  Pivots foundPivots(ptrdiff_t count);
  /// If the call only asks for the size of a workspace that comes after so many arguments, takes
  /// all that is left, of which the arrays need not exist.
  bool answersQuery(size_t ahead);
  bool hasWorkspaces() const { return interface != Interface::Lapacke; }
  bool isByRows() const { return byRows; }
  /// Take a workspace and its length, if the interface has them. With a length given, no argument
  /// has it.
  void workspace(std::optional<ptrdiff_t> length = {}) { workspaceOf(real, length); }
  void integerWorkspace();
  void realWorkspace(std::optional<ptrdiff_t> length) { workspaceOf(true, length); }
  /// Takes `info`, and any arguments that are left before it.
  void status();
  /// LAPACKE returns one even where Fortran has none.
  void statusOfLapacke();
  Operand<T> result() const { return {{static_cast<T *>(words[count]), 1, 1, 1, 1}}; }

  /// A scalar as it is now.
  Dual<T> valueOf(Operand<T> scalar) const;
  /// A copy of an operand as it is now.
  Known<T> before(Operand<T> operand);
  /// A copy, padded to this order if one is given, that is made when the routine has run.
  Known<T> after(Operand<T> operand, std::optional<ptrdiff_t> order = {});
  /// A matrix like the operand, with the entries `entry(x)` for its entries x as they are now.
  Known<T> mapped(Operand<T> operand, Dual<T> (*entry)(Dual<T>));
  /// A matrix of zeros by columns, which `compute` may fill and `derive` give tangents.
  Known<T> auxiliary(ptrdiff_t rows, ptrdiff_t columns);
  /// Does some work if the routine succeeds, once the copies that `after` has promised are made.
  void compute(std::function<void()> work) { computations.push_back(std::move(work)); }
  /// Gives the tangents of a matrix that is not in the program's memory.
  void derive(Known<T> matrix, Linear<T> tangent);

  /// What becomes of the target if the routine reports a failure.
  enum Failure { Untouched, Undefined };
  /// All assignments happen at once.
  void assign(Operand<T> target, Linear<T> tangent, Failure failure = Untouched);
  /// The routine leaves nothing of use here.
  void destroy(Operand<T> target) { assign(target, {nullptr}, Undefined); }
  /// The routine leaves something here that has no derivative. `what` names it, and the way out.
  void refuse(Operand<T> target, const char *what);

  /// The rule is complete, and the routine is about to run.
  void begin();
  void finish() override;

private:
  struct Assignment {
    Operand<T> target;
    const Node<T> *tangent;
    Failure failure;
  };

  void workspaceOf(bool ofReals, std::optional<ptrdiff_t> length);
  void *next();
  /// The next argument, which the routine reads.
  const void *next(size_t bytes);
  /// The size of the integer that the word at an index points to.
  size_t widthAt(size_t index) const;
  ptrdiff_t integerAt(size_t index) const;
  ptrdiff_t integer();
  /// A null pointer, which the routine is sure not to follow, stands for zeros.
  Operand<T> operand(Matrix<T> m);
  Pivots copyLater(const void *pivots, ptrdiff_t count);
  std::vector<char> contentsOfTargets() const;
  static Known<T> allocate(ptrdiff_t rows, ptrdiff_t columns, bool byRows);
  static Known<T> copyOf(Operand<T> operand);
  static void pushTangents(std::span<const Assignment> assignments, const Lane &lane);
  static void pullAdjoints(std::span<const Assignment> assignments, Route route);
  void recordReverse();

  Interface interface;
  int level;
  const char *kinds;
  size_t count, taken = 0;
  void **words;
  /// The size of the library's integers.
  size_t width;
  bool real, byRows = false, forbidden = false, query = false;
  const int *info = nullptr;
  /// Tells afterwards whether the routine has returned at once, if it might.
  std::function<bool()> didNothing;
  std::vector<Assignment> assignments;
  /// What is to be done when the routine has run, in this order. The last comes when its outputs
  /// have their tangents.
  std::vector<std::function<void()>> afterValues, computations, derivations, afterTangents;
};

} // namespace ebb::runtime::blas

#endif
