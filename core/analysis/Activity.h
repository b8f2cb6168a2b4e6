//===- Activity.h - Which values have derivatives -------------------------===//
//
// A value is active in a plane if it may depend on a real in memory (it is varied) and a real in
// memory may depend on it (it is useful). Memory itself counts as active unless it is known to be
// passive (memory/Facts.h). Its declared type proves nothing, since programs copy reals through
// buffers of any type. A store leaves a plane alone only if its value is seen to be no real of that
// plane in transit. The analysis spans all clones, with one answer for each parameter and result.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_ACTIVITY_H
#define EBB_CORE_ANALYSIS_ACTIVITY_H

#include "core/shadow/Planes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Instruction.h"

namespace ebb {

class Linearization;
class Program;
struct Term;

/// Visits each value that a phi, a return or a call of a clone hands on unchanged, with the value
/// that receives it. A function stands for its result.
void forEachHandover(const llvm::Instruction &I, const Program &P,
                     llvm::function_ref<void(const llvm::Value *, const llvm::Value *)> Visit);

/// What a store or an atomic update writes or adds.
const llvm::Value *storedValue(const llvm::Instruction &Store);

class Activity {
public:
  /// With `AllReals`, every real is taken to be active.
  Activity(const Program &P, const Linearization &Terms, bool AllReals);

  /// What needs a tangent in a second-order program: the factors of the active terms too.
  Activity withFactors(const Linearization &Terms) const;

  PlaneSet of(const llvm::Value *V) const;
  PlaneSet ofResult(const llvm::Function &F) const;

  /// The planes of the result to which a term contributes.
  PlaneSet through(const Term &T, const llvm::Instruction &I) const;

  /// The planes of the mirror that a store or an atomic update changes.
  PlaneSet overwrittenBy(const llvm::Instruction &Store) const {
    return Overwritten.lookup(&Store);
  }

  /// Whether a derivative would pass through an opaque instruction, if it had a rule.
  bool wouldBeActive(const llvm::Instruction &Opaque) const;

  /// Lists the active values, and the stores that change the mirror.
  void print(llvm::raw_ostream &Out) const;

private:
  /// A function stands for its result.
  using Node = const llvm::Value *;
  struct Edge {
    Node Other;
    const Term *Map; ///< Null for a plain move.
  };
  using Graph = llvm::DenseMap<Node, llvm::SmallVector<Edge, 2>>;
  using Facts = llvm::DenseMap<Node, PlaneSet>;

  void connect(const llvm::Instruction &I, const Linearization &Terms);
  void addEdge(Node From, Node To, const Term *Map = nullptr);
  void propagate(Facts &Known, const Graph &Edges, bool Backwards) const;
  PlaneSet planesInMemory(const llvm::Instruction &Access) const;
  PlaneSet planesStoredBy(const llvm::Instruction &Store) const;

  const Program &P;
  bool AllReals;
  Graph Users, Sources;
  Facts Varied, Useful, Overwritten;
};

struct ActiveParameter {
  llvm::Argument *Parameter;
  Plane In;
};
llvm::SmallVector<ActiveParameter> activeParameters(llvm::Function &F, const Activity &Active);

} // namespace ebb

#endif
