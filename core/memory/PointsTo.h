//===- PointsTo.h - Where each pointer of the program may point -----------===//
//
// This follows the whole program, from `main` through its set-up code into the clones. An object is
// a global, a function, or what one instruction allocates. Addresses are followed through values of
// every type, and through integer arithmetic. An address that code without source may get
// *escapes*: its object is then taken to hold anything, and to change at any time.
//
// A function has an *instance* inside requests and one outside. One that allocates has an instance
// for each call, so that a wrapper of malloc does not make one object of all arrays. So has one
// that is told the length of a message.
//
// The analysis assumes what LLVM does: that an index never leads from one object into another,
// unless it comes from the difference of their addresses.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_MEMORY_POINTSTO_H
#define EBB_CORE_MEMORY_POINTSTO_H

#include "core/memory/PointerGraph.h"
#include "core/program/Program.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/User.h"

namespace llvm {
class LoadInst;
class MemIntrinsic;
class Operator;
} // namespace llvm

namespace ebb {

class PointsTo {
public:
  explicit PointsTo(const Program &P);

  /// Returns false if that would take too long.
  bool solve();

  /// What a load of a clone may find. One that nothing is known of may find anything.
  struct Contents {
    bool HasDerivative = false, Changes = false;
  };
  Contents contentsOf(const llvm::LoadInst &Load);
  /// The same for the last of so many loads in a chain, each from anywhere in the objects that the
  /// one before leads to. With none, that is the operand itself.
  Contents contentsBehind(const llvm::Use &Operand, unsigned Loads);
  /// Whether an input may lead to an operand in a clone.
  bool mayHaveDerivative(const llvm::Use &Operand) {
    return contentsBehind(Operand, 0).HasDerivative;
  }
  /// Where an address in a clone may point, with all escaped objects as the unknown one. Nothing if
  /// the same bytes may go by another name.
  std::optional<llvm::SmallVector<Place>> targetsOf(const llvm::Use &Pointer);
  /// So many bytes at each place. Nothing stands for what is not known.
  using Extents = std::optional<std::vector<std::pair<Place, int64_t>>>;
  /// What a clone's access of this size may reach.
  Extents extentsOf(const llvm::Use &Pointer, int64_t Size);
  /// What a clone's call of foreign code writes, other than what has escaped.
  Extents writesOf(const llvm::CallBase &Call) const;
  /// What such code, and any other that is not the request's, may write at any time.
  Extents writesMeanwhile() const;
  /// The objects that several threads may reach. The unknown one stands for all that have escaped.
  std::set<unsigned> findSharedObjects() const;
  static int64_t lengthOf(const llvm::MemIntrinsic &Bulk);

private:
  using Node = PointerGraph::Node;
  using Cargo = PointerGraph::Cargo;
  static constexpr Cargo Addresses = PointerGraph::Addresses;
  /// A value that may have a derivative, and an integer that comes from an address.
  static constexpr Cargo Varied = PointerGraph::FirstMark, Exposed = 2 * Varied;
  /// A cell that may be written during a request. This mark stays in memory.
  static constexpr Cargo Changed = 2 * Exposed;

  struct Write {
    Node Pointer;
    int64_t Size;
  };
  /// The operands of integer arithmetic.
  struct Combination {
    const llvm::User *By;
    Node First, Second;
  };
  struct Instance {
    const llvm::Function *F = nullptr;
    bool InRequest = false;
    /// The caller and its call, if the instance serves no other.
    Instance *Parent = nullptr;
    const llvm::CallBase *Call = nullptr;
    llvm::DenseMap<const llvm::Value *, Node> Nodes{};
    llvm::SmallPtrSet<Instance *, 4> Callees = {};
    llvm::SmallVector<Write, 0> Writes = {};
    /// Those of them that summaries have.
    llvm::DenseMap<const llvm::CallBase *, llvm::SmallVector<Write, 0>> WritesOfCalls{};
    bool MakesRequest = false;
  };
  /// A call under way.
  struct Site {
    Instance &Caller;
    const llvm::CallBase &Call;
  };

  // PointsTo.cpp: objects and instructions.
  Node nodeOf(Instance &In, const llvm::Value *V);
  /// The same for an address, which may reach beyond an inner array that it starts in.
  Node addressOf(Instance &In, const llvm::Use &Pointer);
  Node placeInContainer(Instance &In, const llvm::Instruction &Array);
  Node pointerTo(Place Target);
  void separate(Instance &In, const llvm::Instruction &Array, int64_t Size);
  unsigned objectOf(const llvm::GlobalObject &Global);
  void initialize(Place At, const llvm::Constant &Value);
  Node allocate(const Instance &In);
  void escape(Node Pointer) { Graph.connect(Pointer, Sink, Addresses); }
  void onEscape(unsigned Object);
  std::string describe(unsigned Object) const;
  /// Under EBB_DEBUG, names the objects that an instruction lets escape.
  void blame(Node Pointer, const llvm::User &Cause);
  void letOut(Node Pointer, const llvm::User &Cause);
  void forfeit(Place At, int64_t Size);
  Cargo cargoIn(const Instance &In) const;
  void load(const Instance &In, Node Pointer, int64_t Size, Node Into);
  void store(Instance &In, Node Pointer, int64_t Size, Node Value);
  void copy(Instance &In, Node From, Node To, int64_t Size);
  void visit(Instance &In, const llvm::Instruction &I);
  void compute(Instance &In, const llvm::Operator &Op, Node Result);
  bool propagate();
  bool escapeDifferences();
  bool markChanges();

  // Callees.cpp: calls.
  Instance &instanceOf(const llvm::Function &F, bool InRequest);
  Instance &instanceFor(const Site &At, const llvm::Function &F);
  Instance &addInstance(Instance New);
  bool isWrapper(const llvm::Function &F);
  static int64_t bytesOfMessage(const Instance &In, const PointerEffect &Effect);
  std::optional<Summary> summaryOf(const llvm::Function &Callee, const llvm::CallBase &Call) const;
  void callFromOutside(Instance &Callee);
  void forEachTarget(Node Pointer, std::function<void(const llvm::Function *)> Visit);
  void visitCall(const Site &At);
  bool visitIntrinsic(const Site &At);
  void passOver(const llvm::Function &StandIn);
  void call(const Site &At, const llvm::Function *Callee);
  llvm::SmallVector<Node> select(const Site &At, Pointers Which);
  Node reachableFrom(const Site &At, Node Pointer);
  void apply(const Site &At, const PointerEffect &Effect, Node Pointer);
  void assign(const Site &At, Pointers Which, Node Value);
  void callBack(const Site &At, Node Function, llvm::ArrayRef<Node> Arguments,
                PointerEffect::Kind How);
  void callEntry(Instance &Caller, const llvm::Function &Entry, const llvm::Function &Target,
                 llvm::ArrayRef<Node> Arguments);
  void markInputs(Node Pointer);
  void readVariables(const Site &At, unsigned Argument, bool All);

  // Queries.cpp: the answers.
  /// Those of an instruction's function. None, unless they stand for all its calls.
  llvm::SmallVector<Instance *, 1> instancesAround(const llvm::User &I) const;
  std::optional<llvm::SmallVector<Place>> targetsOf(Node Pointer) const;
  Extents extentsOf(llvm::ArrayRef<Write> Writes) const;

  const Program &P;
  const llvm::DataLayout &DL;
  PointerGraph Graph;
  /// What goes to the first escapes. The second may be anything, and the third is any number.
  Node Sink, Anything, AnyNumber;

  std::deque<Instance> Instances;
  /// Holds the nodes of constants.
  Instance Constants;
  size_t Visited = 0, Instructions = 0, Duplicated = 0;
  llvm::DenseMap<std::pair<const llvm::Function *, unsigned>, Instance *> Shared;
  llvm::DenseMap<const llvm::Function *, llvm::SmallVector<Instance *, 1>> ByFunction;
  llvm::DenseMap<const llvm::Function *, const llvm::Function *> Entries;
  llvm::DenseMap<const llvm::Function *, bool> Wrappers;
  /// The stand-ins that may run within a call which is known by its summary.
  llvm::SmallPtrSet<const llvm::Function *, 16> PassedOver;
  /// The instances that may run at any time, and those that a team of threads runs.
  llvm::SmallVector<Instance *> Unscheduled, Regions;
  /// What such teams are given.
  llvm::SmallVector<Node> RegionArguments;

  /// For each object, the global that it is, or else the function that allocates it.
  llvm::DenseMap<unsigned, const llvm::GlobalObject *> GlobalOf, Origins;
  llvm::SmallVector<std::pair<Place, const llvm::Constant *>> Uninitialized;
  llvm::DenseSet<unsigned> Escaped, Separated;
  /// Those of the functions that have been visited. See InnerArrays.h.
  llvm::DenseMap<const llvm::Value *, int64_t> InnerArrays;
  llvm::SmallVector<Combination, 0> Combined;
  /// The arrays that requests leave their derivatives in.
  llvm::SmallVector<Write> Results;
  /// See writesMeanwhile.
  llvm::SmallVector<Write> Meanwhile;
  llvm::SmallPtrSet<const llvm::CallBase *, 8> CallingBack;
  bool GaveUpCrowds = false, AllChanges = false;
};

} // namespace ebb

#endif
