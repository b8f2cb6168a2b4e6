//===- Math.cpp - The real functions of libm ------------------------------===//
//
// One row per function, for all precisions, for vectors and for both modes. A partial is written in
// the form that stays accurate at extreme arguments, and decides its own singular points. At a kink
// it takes one side: fabs has slope 1 at +0, and a tie in fmin or fmax goes to the first argument.
// Second derivatives come from applying the same rows to the partials, so a partial must not be cut
// off where it is merely zero.
//
//===----------------------------------------------------------------------===//

#include "core/rules/Math.h"

#include "core/support/LLVMVersions.h"
#include "core/support/Runtime.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>
#include <numbers>

using namespace llvm;

namespace ebb {
namespace {

/// A value with operators that emit IR.
struct Real {
  IRBuilderBase *B = nullptr;
  Value *V = nullptr;

  Real with(Value *Other) const { return {B, Other}; }
  Real constant(double C) const { return with(ConstantFP::get(V->getType(), C)); }
  Real operator-() const { return with(B->CreateFNeg(V)); }
};

#define EBB_OPERATOR(Symbol, Create)                                                               \
  [[maybe_unused]] Real operator Symbol(Real X, Real Y) { return X.with(X.B->Create(X.V, Y.V)); }  \
  [[maybe_unused]] Real operator Symbol(Real X, double Y) { return X Symbol X.constant(Y); }       \
  [[maybe_unused]] Real operator Symbol(double X, Real Y) { return Y.constant(X) Symbol Y; }
EBB_OPERATOR(+, CreateFAdd)
EBB_OPERATOR(-, CreateFSub)
EBB_OPERATOR(*, CreateFMul)
EBB_OPERATOR(/, CreateFDiv)
EBB_OPERATOR(==, CreateFCmpOEQ)
EBB_OPERATOR(>, CreateFCmpOGT)
EBB_OPERATOR(<, CreateFCmpOLT)
#undef EBB_OPERATOR

template <class... Reals> Real fn(StringRef Name, Real First, Reals... Rest) {
  return First.with(emitMathCall(*First.B, Name, {First.V, Rest.V...}));
}

Real choose(Real Condition, Real Then, Real Else) {
  if (const auto *Known = dyn_cast<ConstantInt>(Condition.V))
    return Known->isOne() ? Then : Else;
  return Then.with(Then.B->CreateSelect(Condition.V, Then.V, Else.V));
}
Real zeroIf(Real Condition, Real Else) { return choose(Condition, Else.constant(0), Else); }
Real square(Real X) { return X * X; }
Real sign(Real X) { return fn("copysign", X.constant(1), X); }
Real plus(Real Integer, int N) {
  return Integer.with(
      Integer.B->CreateAdd(Integer.V, ConstantInt::getSigned(Integer.V->getType(), N)));
}
Real order(int N, Real X) { return X.with(X.B->getInt32(N)); }

/// One of the runtime's special functions, which work in double precision.
Real special(RuntimeFunction Which, Real X) {
  Value *Narrow = X.B->CreateFPCast(X.V, X.B->getDoubleTy());
  CallInst *Call = emitRuntimeCall(*X.B, Which, {Narrow});
  makePure(*Call);
  return X.with(X.B->CreateFPCast(Call, X.V->getType()));
}

Real digamma(Real X) { return special(RuntimeFunction::digamma_, X); }
Real trigamma(Real X) { return special(RuntimeFunction::trigamma_, X); }

/// sech(x)^2, with nothing on the way that overflows.
Real tanhSlope(Real X) {
  Real E = fn("exp", -2.0 * fn("fabs", X));
  return 4.0 * E / square(1.0 + E);
}

/// A partial derivative, in one factor or two (see Term::Inner).
struct Slope {
  Slope(Real Outer, Real Inner = {}) : Outer(Outer), Inner(Inner) {}
  Real Outer, Inner;
};

/// Z = f(X, Y).
struct Site {
  Real Z, X, Y;
};

/// The slope of x^y lies between 1/x and x^y in size, unless y is negative.
Slope powerSlope(Real Z, Real X, Real Y, Real Usual) {
  Real Falls = Y < 0.0;
  if (isa<Constant>(Falls.V) && cast<Constant>(Falls.V)->isNullValue())
    return Usual;
  return {choose(Falls, Y * Z, Usual), choose(Falls, 1.0 / X, X.constant(1))};
}

/// x^(y-1). A division gives that from x^y, in all but extreme cases. LLVM does better with the
/// exponents that need no call.
Real lowerPower(Site S) {
  const auto *Known = dyn_cast<ConstantFP>(S.Y.V);
  auto Is = [&](double Exponent) { return Known->isExactlyValue(Exponent); };
  if (!S.X.V->getType()->isDoubleTy() || (Known && any_of(std::array{0., 1., 1.5, 2., 3.}, Is)))
    return fn("pow", S.X, S.Y - 1.0);
  CallInst *Call = emitRuntimeCall(*S.X.B, RuntimeFunction::lower_power_, {S.X.V, S.Y.V, S.Z.V});
  makePure(*Call);
  return S.X.with(Call);
}

/// x^0 is flat in x, even at 0. The factor y stays in sight, for the derivative by both.
Slope powSlope(Site S) {
  Real Lower = lowerPower(S);
  Lower = choose(S.Y == 0.0, zeroIf(fn("fabs", Lower) == HUGE_VAL, Lower), Lower);
  return powerSlope(S.Z, S.X, S.Y, S.Y * Lower);
}

/// 0^y is flat in y. A negative base has integer powers only, so it is flat in y too.
Slope powSlopeByExponent(Site S) {
  return choose(S.X > 0.0, zeroIf(S.Z == 0.0, S.Z * fn("log", S.X)), S.X.constant(0));
}

Slope powiSlope(Site S) {
  IRBuilderBase &B = *S.X.B;
  Value *N = B.CreateSIToFP(S.Y.V, S.X.V->getType()->getScalarType());
  if (auto *Vector = dyn_cast<VectorType>(S.X.V->getType()))
    N = B.CreateVectorSplat(Vector->getElementCount(), N);
  Value *Lower = B.CreateIntrinsic(Intrinsic::powi, {S.X.V->getType(), S.Y.V->getType()},
                                   {S.X.V, plus(S.Y, -1).V});
  Real Y = S.X.with(N);
  return powerSlope(S.Z, S.X, Y, zeroIf(Y == 0.0, Y * S.X.with(Lower)));
}

/// Part / (x^2 + y^2), which is taken to be zero at the origin.
Real overSquaredRadius(Real Part, Real X, Real Y) {
  Real Radius = fn("hypot", X, Y);
  return zeroIf(Radius == 0.0, zeroIf(Radius == HUGE_VAL, Part / Radius / Radius));
}

/// The slope of a function that scales by a power of two, which may itself be too large for a real.
Slope scaling(Site S) {
  IRBuilderBase &B = *S.X.B;
  auto Power = [&](Value *Exponent) {
    auto *Scale = cast<CallInst>(cast<Instruction>(S.Z.V)->clone());
    Scale->setArgOperand(0, S.X.constant(1).V);
    Scale->setArgOperand(1, Exponent);
    makePure(*Scale);
    return S.X.with(B.Insert(Scale));
  };
  Value *Half = B.CreateAShr(S.Y.V, 1);
  return {Power(Half), Power(B.CreateSub(S.Y.V, Half))};
}

enum Category {
  Costly,    ///< Smooth almost everywhere, and dearer to compute than to tape.
  Cheap,     ///< The same, but about as fast as a division.
  Steps,     ///< Piecewise constant.
  Selection, ///< Returns one of its arguments.
  MultiplyAdd
};

struct Row {
  StringLiteral Name;
  /// 'r' for a real and 'i' for an integer: the result, then each argument.
  StringLiteral Signature;
  Category Form;
  Slope (*Partials[2])(Site) = {};
};

using std::numbers::inv_sqrtpi, std::numbers::ln10, std::numbers::ln2;

#define D(Expression)                                                                              \
  [](Site S) -> Slope {                                                                            \
    [[maybe_unused]] Real Z = S.Z, X = S.X, Y = S.Y;                                               \
    return Expression;                                                                             \
  }

// clang-format off
const Row Table[] = {
    {"sqrt",  "rr", Cheap,  {D(isSquaredLength(X.V) ? zeroIf(Z == 0.0, 0.5 / Z) : 0.5 / Z)}},
    {"cbrt",  "rr", Costly, {D(1.0 / (3.0 * square(Z)))}},
    {"exp",   "rr", Costly, {D(Z)}},
    {"exp2",  "rr", Costly, {D(ln2 * Z)}},
    {"exp10", "rr", Costly, {D(ln10 * Z)}},
    {"expm1", "rr", Costly, {D(fn("exp", X))}},
    {"log",   "rr", Costly, {D(1.0 / X)}},
    {"log2",  "rr", Costly, {D((1 / ln2) / X)}},
    {"log10", "rr", Costly, {D((1 / ln10) / X)}},
    {"log1p", "rr", Costly, {D(1.0 / (1.0 + X))}},
    {"sin",   "rr", Costly, {D(fn("cos", X))}},
    {"cos",   "rr", Costly, {D(-fn("sin", X))}},
    {"tan",   "rr", Costly, {D(1.0 + square(Z))}},
    {"asin",  "rr", Costly, {D(1.0 / fn("sqrt", (1.0 - X) * (1.0 + X)))}},
    {"acos",  "rr", Costly, {D(-1.0 / fn("sqrt", (1.0 - X) * (1.0 + X)))}},
    {"atan",  "rr", Costly, {D(1.0 / (1.0 + square(X)))}},
    {"sinh",  "rr", Costly, {D(fn("cosh", X))}},
    {"cosh",  "rr", Costly, {D(fn("sinh", X))}},
    {"tanh",  "rr", Costly, {D(tanhSlope(X))}},
    {"asinh", "rr", Costly, {D(1.0 / fn("hypot", X, X.constant(1)))}},
    {"acosh", "rr", Costly, {D(1.0 / (fn("sqrt", X - 1.0) * fn("sqrt", X + 1.0)))}},
    {"atanh", "rr", Costly, {D(1.0 / ((1.0 - X) * (1.0 + X)))}},
    {"erf",   "rr", Costly, {D(2 * inv_sqrtpi * fn("exp", -square(X)))}},
    {"erfc",  "rr", Costly, {D(-2 * inv_sqrtpi * fn("exp", -square(X)))}},
    {"lgamma", "rr", Costly, {D(digamma(X))}},
    {"gamma",  "rr", Costly, {D(digamma(X))}},
    {"tgamma", "rr", Costly, {D(Z * digamma(X))}},
    {"ebb_digamma", "rr", Costly, {D(trigamma(X))}},
    {"j0", "rr",  Costly, {D(-fn("j1", X))}},
    {"y0", "rr",  Costly, {D(-fn("y1", X))}},
    {"j1", "rr",  Costly, {D(0.5 * (fn("j0", X) - fn("jn", order(2, X), X)))}},
    {"y1", "rr",  Costly, {D(0.5 * (fn("y0", X) - fn("yn", order(2, X), X)))}},
    {"jn", "rir", Costly, {nullptr, D(0.5 * (fn("jn", plus(X, -1), Y) - fn("jn", plus(X, 1), Y)))}},
    {"yn", "rir", Costly, {nullptr, D(0.5 * (fn("yn", plus(X, -1), Y) - fn("yn", plus(X, 1), Y)))}},

    {"pow",   "rrr", Costly, {powSlope, powSlopeByExponent}},
    {"ebb_lower_power", "rrrr", Costly, {D(powSlope({Z, X, Y - 1.0})), powSlopeByExponent}},
    {"powi",  "rri", Cheap,  {powiSlope}},
    {"atan2", "rrr", Costly, {D(overSquaredRadius(Y, X, Y)), D(overSquaredRadius(-X, X, Y))}},
    {"hypot", "rrr", Costly, {D(zeroIf(Z == 0.0, X / Z)), D(zeroIf(Z == 0.0, Y / Z))}},
    {"fmod",      "rrr", Costly, {D(X.constant(1)), D(fn("round", (Z - X) / Y))}},
    {"remainder", "rrr", Costly, {D(X.constant(1)), D(fn("round", (Z - X) / Y))}},
    {"drem",      "rrr", Costly, {D(X.constant(1)), D(fn("round", (Z - X) / Y))}},
    {"fdim",  "rrr", Cheap, {D(choose(X > Y, X.constant(1), X.constant(0))),
                             D(choose(X > Y, X.constant(-1), X.constant(0)))}},
    {"fabs",     "rr",  Cheap, {D(sign(X))}},
    {"copysign", "rrr", Cheap, {D(sign(X) * sign(Y))}},
    {"ldexp",   "rri", Costly, {scaling}},
    {"scalbn",  "rri", Costly, {scaling}},
    {"scalbln", "rri", Costly, {scaling}},
    {"nextafter",  "rrr", Costly, {D(X.constant(1))}},
    {"nexttoward", "rrr", Costly, {D(X.constant(1))}},
    {"nextup",     "rr",  Costly, {D(X.constant(1))}},
    {"nextdown",   "rr",  Costly, {D(X.constant(1))}},
    {"arithmetic",   "rr", Cheap, {D(X.constant(1))}}, // llvm.arithmetic.fence

    {"fma", "rrrr", MultiplyAdd}, {"fmuladd", "rrrr", MultiplyAdd},

    {"fmin", "rrr", Selection}, {"minnum", "rrr", Selection}, {"minimum", "rrr", Selection},
    {"fmax", "rrr", Selection}, {"maxnum", "rrr", Selection}, {"maximum", "rrr", Selection},
    {"minimumnum", "rrr", Selection}, {"maximumnum", "rrr", Selection},

    {"floor", "rr", Steps}, {"ceil", "rr", Steps}, {"trunc", "rr", Steps}, {"round", "rr", Steps},
    {"roundeven", "rr", Steps}, {"rint", "rr", Steps}, {"nearbyint", "rr", Steps},
    {"logb", "rr", Steps}, {"ilogb", "ir", Steps}, {"lround", "ir", Steps},
    {"llround", "ir", Steps}, {"lrint", "ir", Steps}, {"llrint", "ir", Steps},
    {"isnan", "ir", Steps}, {"isinf", "ir", Steps}, {"finite", "ir", Steps},
    {"signbit", "ir", Steps}, {"fpclassify", "ir", Steps},
};
// clang-format on
#undef D

const Row *lookUp(StringRef Name) {
  static const StringMap<const Row *> Index = [] {
    StringMap<const Row *> Rows;
    for (const Row &Each : Table)
      Rows[Each.Name] = &Each;
    return Rows;
  }();
  return Index.lookup(Name);
}

bool hasSignature(const CallBase &Call, StringRef Signature) {
  auto Fits = [](Type *T, char Letter) {
    return Letter == 'r' ? planeOf(T).has_value() : T->isIntOrIntVectorTy();
  };
  return Call.arg_size() + 1 == Signature.size() && Fits(Call.getType(), Signature[0]) &&
         all_of(Call.args(), [&](const Use &Argument) {
           return Fits(Argument->getType(), Signature[Argument.getOperandNo() + 1]);
         });
}

const Row *rowOf(const CallBase &Call) {
  const Row *Found = lookUp(mathName(Call));
  return Found && hasSignature(Call, Found->Signature) ? Found : nullptr;
}

StringRef suffixOf(const Type *T) { return T->isFloatTy() ? "f" : T->isX86_FP80Ty() ? "l" : ""; }

} // namespace

StringRef mathName(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return "";
  StringRef Name = Callee->getName();
  if (Name.consume_front("llvm."))
    return Name.split('.').first;
  Name.consume_front("__");
  Name.consume_back("_finite");
  for (const Value *Argument : Call.args())
    if (planeOf(Argument->getType())) {
      Name.consume_back(suffixOf(Argument->getType()));
      break;
    }
  return Name;
}

bool isMathCall(const CallBase &Call) { return rowOf(Call); }

bool isCheapMathCall(const CallBase &Call) {
  const Row *Found = rowOf(Call);
  return Found && Found->Form != Costly;
}

bool isCostlyCall(const Instruction &I) {
  const Row *Found = isa<CallBase>(I) ? rowOf(cast<CallBase>(I)) : nullptr;
  return Found && Found->Form == Costly;
}

bool isSquaredLength(const Value *V) {
  using namespace PatternMatch;
  SmallSetVector<const Value *, 8> Parts;
  Parts.insert(V);
  for (size_t Next = 0; Next != Parts.size(); ++Next) {
    const Value *Part = Parts[Next];
    const auto *I = dyn_cast<Instruction>(Part);
    if (!I && !match(Part, m_AnyZeroFP()))
      return false;
    if (!I)
      continue;
    const auto *Call = dyn_cast<CallBase>(I);
    StringRef Name = Call && isMathCall(*Call) ? mathName(*Call) : "";
    bool Fuses = Name == "fma" || Name == "fmuladd";
    if (Fuses)
      Parts.insert(I->getOperand(2));
    if (Fuses || I->getOpcode() == Instruction::FMul) {
      if (I->getOperand(0) == I->getOperand(1))
        continue;
      if (const auto *Weight = dyn_cast<ConstantFP>(I->getOperand(1));
          !Weight || Weight->isNegative())
        return false;
      Parts.insert(I->getOperand(0));
    } else if (isa<SelectInst>(I) || Name == "maxnum" || Name == "minnum") {
      Parts.insert(I->getOperand(1));
      Parts.insert(I->getOperand(Call ? 0 : 2));
    } else if (isa<PHINode, FPExtInst>(I) || I->getOpcode() == Instruction::FAdd) {
      Parts.insert(I->op_begin(), I->op_end());
    } else {
      return false;
    }
  }
  return true;
}

bool isDivisionOrRoot(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call ? Call->getIntrinsicID() == Intrinsic::sqrt : I.getOpcode() == Instruction::FDiv;
}

void makePure(CallBase &Call) {
  Call.setDoesNotAccessMemory();
  Call.setDoesNotThrow();
  Call.addFnAttr(Attribute::WillReturn);
}

Value *emitMathCall(IRBuilderBase &B, StringRef Name, ArrayRef<Value *> Arguments) {
  Type *T = Arguments.back()->getType();
  if (Intrinsic::ID ID = intrinsicNamed(("llvm." + Name).str()))
    return B.CreateIntrinsic(ID, {T}, Arguments);
  if (auto *Vector = dyn_cast<FixedVectorType>(T)) {
    Value *Result = PoisonValue::get(T);
    for (unsigned Lane = 0; Lane != Vector->getNumElements(); ++Lane) {
      SmallVector<Value *> Scalars;
      for (Value *Argument : Arguments)
        Scalars.push_back(B.CreateExtractElement(Argument, Lane));
      Result = B.CreateInsertElement(Result, emitMathCall(B, Name, Scalars), Lane);
    }
    return Result;
  }
  SmallVector<Type *> Parameters;
  for (Value *Argument : Arguments)
    Parameters.push_back(Argument->getType());
  CallInst *Call = B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          (Name + suffixOf(T)).str(), FunctionType::get(T, Parameters, /*isVarArg=*/false)),
      Arguments);
  makePure(*Call);
  return Call;
}

Terms linearizeMathCall(IRBuilderBase &B, CallInst &Call) {
  const Row &Rule = *rowOf(Call);
  Value *X = Call.getArgOperand(0), *Y = Call.arg_size() > 1 ? Call.getArgOperand(1) : nullptr;
  if (Rule.Form == MultiplyAdd)
    return {arithmeticTerm(Term::Product, X, Call, Y), arithmeticTerm(Term::Product, Y, Call, X),
            arithmeticTerm(Term::Plain, Call.getArgOperand(2), Call)};
  if (Rule.Form == Selection) {
    Value *IsFirst = B.CreateFCmpOEQ(&Call, X);
    return {{Term::When, X, IsFirst}, {Term::Unless, Y, IsFirst}};
  }
  Terms Result;
  Site Here = {{&B, &Call}, {&B, X}, {&B, Y}};
  for (auto [Partial, Argument] : zip(Rule.Partials, Call.args()))
    if (Partial && !isa<Constant>(Argument)) {
      auto [Outer, Inner] = Partial(Here);
      Result.emplace_back(arithmeticTerm(Term::Partial, Argument, Call, Outer.V)).Inner = Inner.V;
    }
  return Result;
}

} // namespace ebb
