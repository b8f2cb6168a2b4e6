//===- Blas.cpp - BLAS and LAPACK -----------------------------------------===//
//
// The program's call stays as it is, so its values are the library's own. The runtime looks at the
// arguments before and after it (runtime/libraries/blas). A BLAS that is compiled with ebb is
// differentiated like any other source.
//
//===----------------------------------------------------------------------===//

#include "libraries/blas/Blas.h"

#include "core/normalize/Calls.h"
#include "libraries/Effects.h"
#include "libraries/NameTable.h"
#include "libraries/StandIns.h"
#include "runtime/libraries/blas/routine.h"

#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace ebb::runtime::blas;

namespace ebb {
namespace {

constexpr StringLiteral Stem = "__ebb_blas";

/// The routines without a derivative. The caller of a recording may change what a search looks at.
enum class Passive { Search, Other };
const NameTable<Passive>::Row PassiveRoutines[] = {
    {Passive::Search, "i[sd]am{ax,in}_ cblas_i[sd]am{ax,in} lsame_"},
    {Passive::Other, "{,LAPACKE_}[sd]lamch{,_} ilaenv_ xerbla_ "
                     "{openblas,mkl,MKL}_[gsGS]et_[nN]um_[tT]hreads{,_}"}};

const Passive *passiveRoutineOf(const CallBase &Call) {
  static const NameTable<Passive> Table{PassiveRoutines};
  const Function *Callee = calleeOf(Call);
  return Callee && Callee->isDeclaration() ? Table.find(Callee->getName()) : nullptr;
}

class Blas final : public CallHandler {
public:
  Blas() {
#define EBB_BLAS(Name, Level)                                                                      \
  add(#Name, {{"cblas_", "", Level == 1 ? Interface::CblasVectors : Interface::Cblas}});
#define EBB_LAPACK(Name)                                                                           \
  add(#Name, {{"LAPACKE_", "", Interface::Lapacke}, {"LAPACKE_", "_work", Interface::LapackeWork}});
#include "runtime/libraries/blas/routines.def"
  }

  bool prepare(Function &Model, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Model))
      if (const Routine *Which = routineOf(*Call))
        Changed |= bracket(*Call, Stem, describe(*Model.getParent(), *Which));
      else if (const Passive *Kind = passiveRoutineOf(*Call); Kind && *Kind == Passive::Search)
        Changed |= spellOut(*Call, {/*Once=*/Direction.KeepsReads, {}}, Direction);
      else
        Changed |= dropHiddenLengths(*Call);
    return Changed;
  }

  Function *standIn(Function &Declaration) override { return Sources.standInFor(Declaration); }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const Function *Callee = calleeOf(Call);
    if (!Callee || !Callee->isDeclaration())
      return std::nullopt;
    if (routineOf(Call) || passiveRoutineOf(Call))
      return CallRule::passive();
    return ruleForBracket(Callee->getName(), Stem);
  }

private:
  struct Spelling {
    StringRef Prefix, Suffix;
    Interface Which;
  };

  void add(StringRef Name, SmallVector<Spelling> Spellings) {
    Spellings.push_back({"", "_", Interface::Fortran});
    for (auto [Prefix, Suffix, Which] : Spellings) {
      Routines[(Prefix + "s" + Name + Suffix).str()] = {Rows, sizeof(float), Which};
      Routines[(Prefix + "d" + Name + Suffix).str()] = {Rows, sizeof(double), Which};
    }
    ++Rows;
  }

  /// Fortran passes the length of each option after the other arguments, and C may or may not. The
  /// stand-ins take none.
  bool dropHiddenLengths(CallBase &Call) {
    Function *Callee = calleeOf(Call);
    if (!Callee || !Callee->isDeclaration() || !Callee->getName().ends_with("_"))
      return false;
    Function *StandIn = Sources.import(*Call.getModule(), Callee->getName());
    if (!StandIn || Call.getType() != StandIn->getReturnType())
      return false;
    SmallVector<Value *> Arguments(Call.args());
    while (!Arguments.empty() && Arguments.back()->getType()->isIntegerTy())
      Arguments.pop_back();
    if (Arguments.size() != StandIn->arg_size())
      return false;
    CallBase &Shorter = createCallLike(Call, StandIn, Arguments);
    Call.replaceAllUsesWith(&Shorter);
    Call.eraseFromParent();
    return true;
  }

  const Routine *routineOf(const CallBase &Call) const {
    const Function *Callee = calleeOf(Call);
    if (!Callee || !Callee->isDeclaration())
      return nullptr;
    auto Found = Routines.find(Callee->getName());
    return Found != Routines.end() && hasPlainSignature(Call) ? &Found->second : nullptr;
  }

  char Rows = 0;
  StringMap<Routine> Routines;
  StandIns Sources{blasBitcode(), "blas"};
};

} // namespace

std::unique_ptr<CallHandler> createBlasHandler() { return std::make_unique<Blas>(); }

} // namespace ebb
