//===- Blas.cpp - BLAS and LAPACK -----------------------------------------===//
//
// The program's call stays as it is, so its values are the library's own. The runtime looks at the
// arguments before and after it (libraries/runtime/blas). A BLAS that is compiled with ebb is
// differentiated like any other source.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "libraries/pass/Effects.h"
#include "libraries/pass/NameTable.h"
#include "libraries/pass/StandIns.h"
#include "libraries/runtime/blas/routine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ebb::runtime::blas;

namespace ebb {
namespace {

constexpr StringLiteral Stem = "__ebb_blas";

/// The routines without a derivative. The caller of a recording may change what a search looks at.
enum class Passive { Search, Other };
const NameTable<Passive>::Row PassiveRoutines[] = {
    {Passive::Search, "i[sdcz]am{ax,in}_{,64_} cblas_i[sdcz]am{ax,in}{,64_,_64} lsame_{,64_}"},
    {Passive::Other,
     "{,LAPACKE_}[sd]lamch{,_,_64_} ilaenv_{,64_} xerbla_ __ebb_blas_{is_wide,narrow} "
     "{openblas,mkl,MKL}_[gsGS]et_[nN]um_[tT]hreads{,_}"}};

const Passive *passiveRoutineOf(const CallBase &Call) {
  static const NameTable<Passive> Table{PassiveRoutines};
  return Table.find(declaredName(Call));
}

class Blas final : public CallHandler {
public:
  Blas() {
#define EBB_BLAS(Name, Types, Level)                                                               \
  add(#Name, Types, {{"cblas_", "", Level == 1 ? Interface::CblasVectors : Interface::Cblas}});
#define EBB_SPECTRAL EBB_LAPACK
#define EBB_HERMITIAN EBB_LAPACK
#define EBB_LAPACK(Name, Types)                                                                    \
  add(#Name, Types,                                                                                \
      {{"LAPACKE_", "", Interface::Lapacke}, {"LAPACKE_", "_work", Interface::LapackeWork}});
#include "libraries/runtime/blas/routines.def"
  }

  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone))
      if (const Routine *Which = routineOf(*Call))
        Changed |= bracket(*Call, Stem, describe(*Clone.getParent(), *Which));
      else if (const Passive *Kind = passiveRoutineOf(*Call); Kind && *Kind == Passive::Search)
        Changed |= spellOut(*Call, {/*Once=*/Direction.KeepsReads, {}}, Direction);
      else
        Changed |= fitToStandIn(*Call);
    return Changed;
  }

  Function *standIn(Function &Declaration) override { return Sources.standInFor(Declaration); }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    return routineOf(Call) || passiveRoutineOf(Call) ? CallRule::passive()
                                                     : ruleForBracket(declaredName(Call), Stem);
  }

private:
  struct Spelling {
    StringRef Prefix, Suffix;
    Interface Which;
  };

  void add(StringRef Name, StringRef Types, SmallVector<Spelling> Spellings) {
    Spellings.push_back({"", "_", Interface::Fortran});
    for (auto [Prefix, Suffix, Which] : Spellings)
      for (StringRef Mark : {"", "64_", "_64"})
        for (char Type : Types)
          Routines[(Prefix + Twine(toLower(Type)) + Name + Suffix + Mark).str()] = {
              Rows, Type, Which, /*wideByName=*/!Mark.empty()};
    ++Rows;
  }

  /// Fortran passes the length of each option after the other arguments, and C may or may not. The
  /// stand-ins take none, and their integers have 32 bits.
  bool fitToStandIn(CallBase &Call) {
    StringRef Name = declaredName(Call);
    Function *StandIn = Name.empty() ? nullptr : Sources.import(*Call.getModule(), Name);
    if (!StandIn ||
        (Call.getCalledFunction() && Call.getFunctionType() == StandIn->getFunctionType()))
      return false;
    SmallVector<Value *> Arguments(Call.args());
    while (Arguments.size() > StandIn->arg_size() && Arguments.back()->getType()->isIntegerTy())
      Arguments.pop_back();
    auto Fits = [](Type *A, Type *B) { return A == B || (A->isIntegerTy() && B->isIntegerTy()); };
    if (Arguments.size() != StandIn->arg_size() ||
        !Fits(Call.getType(), StandIn->getReturnType()) ||
        !all_of(StandIn->args(), [&](Argument &Parameter) {
          return Fits(Parameter.getType(), Arguments[Parameter.getArgNo()]->getType());
        }))
      return false;
    IRBuilder<> B(&Call);
    auto Convert = [&](Value *V, Type *To) {
      return V->getType() == To ? V : B.CreateSExtOrTrunc(V, To);
    };
    for (auto [Passed, Parameter] : zip(Arguments, StandIn->args()))
      Passed = Passed->getType()->isIntegerTy(64) && Parameter.getType()->isIntegerTy(32)
                   ? EBB_EMIT(B, __ebb_blas_narrow, Passed)
                   : Convert(Passed, Parameter.getType());
    // No stand-in throws.
    CallInst *Plain =
        isa<InvokeInst>(Call) ? changeToCall(cast<InvokeInst>(&Call)) : cast<CallInst>(&Call);
    B.SetInsertPoint(Plain);
    Plain->replaceAllUsesWith(
        Convert(&createCallLike(*Plain, StandIn, Arguments), Plain->getType()));
    Plain->eraseFromParent();
    return true;
  }

  const Routine *routineOf(const CallBase &Call) const {
    auto Found = Routines.find(declaredName(Call));
    return Found != Routines.end() && hasPlainSignature(Call) ? &Found->second : nullptr;
  }

  char Rows = 0;
  StringMap<Routine> Routines;
  StandIns Sources{blasBitcode(), "blas"};
};

} // namespace

std::unique_ptr<CallHandler> createBlasHandler() { return std::make_unique<Blas>(); }

} // namespace ebb
