//===- Infinities.h - Where a derivative may be infinite ------------------===//
//
// An infinite derivative times a zero factor must be zero. Testing each factor would slow down all
// loops, so this marks the terms that an infinity can reach. It arises in two ways.
//
// A *steep* function, such as sqrt at zero, has an infinite slope at a finite value. That makes the
// tangents after it infinite, and the adjoints before it. In sqrt(k*a*a) at rest, the zero a must
// absorb it.
//
// A value may also *overflow*, as exp(x) and log(0) do, and its tangent with it. No product can
// make the value finite again, so only singular functions, such as 1/x and exp(-x), have to absorb
// that.
//
// Both are followed through all values of all clones. Memory is not told apart by address, so
// through it they are followed only in the patterns that make sense there: a sum of squares or a
// masked value that is stored before its root is taken, a root or a quotient that is stored as it
// is, and whatever is computed from a function like exp. An infinity that takes another way gives
// NaN, and never a wrong number.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_INFINITIES_H
#define EBB_CORE_ANALYSIS_INFINITIES_H

namespace ebb {

class Linearization;
class Program;

/// Sets Term::InfiniteTangent and Term::InfiniteAdjoint. Without analyses it sets them everywhere.
void markInfinities(const Program &P, Linearization &Terms);

} // namespace ebb

#endif
