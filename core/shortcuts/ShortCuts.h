//===- ShortCuts.h - Slopes that a short cut would lose -------------------===//
//
// Numerical code often skips work when a number has a special value:
//
//   if (a != 0)
//     for (i = 0; i < n; ++i) y[i] += a * x[i];
//
// At a = 0 the *short way* leaves y as it is, which is right, but also without its slope by a,
// which is x. The *long way* has that slope. So a derivative takes the long way even at the
// special value, wherever it can be shown that the long way then gives the same values.
//
//   Equalities.h  finds the equalities that lead a branch or a select to its short way;
//   Ways.h        copies each of the two ways into a function of its own;
//   Proof.h       has LLVM's optimiser show that the two are the same under those equalities;
//   Search.h      takes those three steps for each choice of the program;
//   Guards.h      makes the long way safe to run where the program itself would not have.
//
// PassiveTests.h takes back the long ways of tests that no input leads to.
// What cannot be shown keeps the derivative of the branch that is taken, and ebb_check names it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHORTCUTS_SHORTCUTS_H
#define EBB_CORE_SHORTCUTS_SHORTCUTS_H

namespace ebb {

class Optimizer;
class Program;

/// The clones' comparisons must still be hidden (see Comparisons.h). This may add clones.
void takeLongWays(Program &P, Optimizer &Opt);

} // namespace ebb

#endif
