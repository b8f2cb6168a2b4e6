//===- X86Intrinsics.cpp - SSE, AVX and AVX-512 ---------------------------===//
//
// An intrinsic that moves or computes reals is rewritten into generic IR with the same value, which
// the engine differentiates. One whose result is an integer or a mask is passive. The rest, and
// those with an explicit rounding mode, are left for the engine to refuse.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "libraries/pass/Effects.h"
#include "libraries/pass/NameTable.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace ebb {
namespace {

/// Marks a call whose value a rewrite needs without its derivative.
constexpr StringLiteral ValueOnly = "ebb-value-only";

unsigned lanesOf(const Value *V) { return cast<FixedVectorType>(V->getType())->getNumElements(); }

/// One call, and the rewrites. Each returns the call's value, or null to leave the call.
class Rewriter {
public:
  explicit Rewriter(CallBase &Call)
      : Call(Call), B(&Call), Name(Call.getCalledFunction()->getName()) {}

  /// Unlike fmin and fmax, these give the second operand if the comparison fails.
  Value *extreme() {
    Value *Wins = has(".max.") ? B.CreateFCmpOGT(arg(0), arg(1)) : B.CreateFCmpOLT(arg(0), arg(1));
    return lowLaneIfScalar(B.CreateSelect(Wins, arg(0), arg(1)));
  }

  Value *blend() { return B.CreateSelect(laneMask(arg(2), lanes()), arg(1), arg(0)); }

  Value *maskLoad() {
    return B.CreateMaskedLoad(Call.getType(), arg(0), Align(1), laneMask(arg(1), lanes()), zero());
  }

  Value *maskStore() {
    return B.CreateMaskedStore(arg(2), arg(0), Align(1), laneMask(arg(1), lanesOf(arg(2))));
  }

  Value *gather() {
    unsigned Count = std::min(lanes(), lanesOf(arg(2)));
    Value *Old = resize(arg(0), Count);
    return resize(B.CreateMaskedGather(Old->getType(), addresses(arg(1), Count), Align(1),
                                       laneMask(arg(3), Count), Old),
                  lanes());
  }

  Value *scatter() {
    unsigned Count = std::min(lanesOf(arg(2)), lanesOf(arg(3)));
    return B.CreateMaskedScatter(resize(arg(3), Count), addresses(arg(0), Count), Align(1),
                                 laneMask(arg(1), Count));
  }

  Value *horizontal() {
    unsigned Group = groupLanes(), Half = Group / 2;
    auto Members = [&](unsigned Which) {
      return shuffle(arg(0), arg(1), [&](unsigned I) {
        return I % Group / Half * lanes() + I / Group * Group + I % Half * 2 + Which;
      });
    };
    Value *First = Members(0), *Second = Members(1);
    return has(".hadd.") ? B.CreateFAdd(First, Second) : B.CreateFSub(First, Second);
  }

  Value *addSub() { return B.CreateFAdd(arg(0), negateEvenLanes(arg(1))); }

  Value *fusedAddSub() {
    if (!roundsAsUsual(3))
      return nullptr;
    return B.CreateIntrinsic(Intrinsic::fma, Call.getType(),
                             {arg(0), arg(1), negateEvenLanes(arg(2))});
  }

  /// The high bits of the immediate pick the products, and the low bits where their sum goes.
  Value *dot() {
    unsigned Group = groupLanes();
    auto Keep = [&](Value *V, unsigned Bits) {
      return shuffle(V, zero(), [&](unsigned I) { return Bits >> I % Group & 1 ? I : lanes(); });
    };
    Value *Sum = B.CreateFMul(Keep(arg(0), immediate(2) >> 4), Keep(arg(1), immediate(2) >> 4));
    for (unsigned Distance = 1; Distance < Group; Distance *= 2)
      Sum = B.CreateFAdd(Sum, shuffle(Sum, Sum, [&](unsigned I) { return I ^ Distance; }));
    return Keep(Sum, immediate(2));
  }

  Value *permute() { return pick(arg(0), B.CreateAnd(arg(1), lanes() - 1)); }

  Value *permuteTwo() {
    return pick(B.CreateShuffleVector(arg(0), arg(2), createSequentialMask(0, 2 * lanes(), 0)),
                B.CreateAnd(arg(1), 2 * lanes() - 1));
  }

  Value *permuteInGroups() {
    unsigned Group = groupLanes();
    SmallVector<Constant *> Starts;
    for (unsigned I = 0; I < lanes(); ++I)
      Starts.push_back(ConstantInt::get(arg(1)->getType()->getScalarType(), I / Group * Group));
    // A pair of doubles is indexed by the second bit.
    Value *Within = B.CreateAnd(B.CreateLShr(arg(1), Group == 2), Group - 1);
    return pick(arg(0), B.CreateOr(Within, ConstantVector::get(Starts)));
  }

  /// An index with its sign set gives zero.
  Value *shuffleBytes() { return B.CreateSelect(B.CreateIsNeg(arg(1)), zero(), permuteInGroups()); }

  Value *compressOrExpand() {
    Value *Result = arg(1), *Taken = B.getInt32(0);
    for (unsigned I = 0; I < lanes(); ++I) {
      Value *On = B.CreateExtractElement(arg(2), I), *From = B.getInt32(I), *To = Taken;
      if (has(".expand."))
        std::swap(From, To);
      Value *Moved = B.CreateInsertElement(Result, B.CreateExtractElement(arg(0), From), To);
      Result = B.CreateSelect(On, Moved, Result);
      Taken = B.CreateAdd(Taken, B.CreateZExt(On, B.getInt32Ty()));
    }
    return Result;
  }

  Value *round() {
    unsigned Operand = isScalar(), How = immediate(Operand + 1);
    if (How >> 4)
      return masked(valueOnly(B.Insert(cast<CallBase>(Call.clone()))), 2);
    constexpr Intrinsic::ID Directed[] = {Intrinsic::roundeven, Intrinsic::floor, Intrinsic::ceil,
                                          Intrinsic::trunc};
    Intrinsic::ID Rounding = How & CurrentRounding ? Intrinsic::nearbyint : Directed[How & 3];
    return masked(lowLaneIfScalar(B.CreateUnaryIntrinsic(Rounding, arg(Operand))), 2);
  }

  /// The hardware's estimate of x^p, times (x / x0)^p, which is 1 and has the derivative.
  Value *estimate() {
    Value *Usable = B.createIsFPClass(arg(0), fcNormal);
    Value *X = B.CreateSelect(Usable, arg(0), ConstantFP::get(Call.getType(), 1));
    Value *Ratio = B.CreateFDiv(valueOnly(B.CreateArithmeticFence(X, X->getType())), X);
    if (has(".rsqrt"))
      Ratio = B.CreateUnaryIntrinsic(Intrinsic::sqrt, Ratio);
    Value *Estimate = valueOnly(B.Insert(cast<CallBase>(Call.clone())));
    return masked(lowLaneIfScalar(B.CreateFMul(Estimate, Ratio)), 1);
  }

  Value *exponent() { return masked(valueOnly(B.Insert(cast<CallBase>(Call.clone()))), 1); }

  /// The power comes in two factors, since it may be out of range where the product is not.
  Value *scale() {
    if (!roundsAsUsual(4))
      return nullptr;
    auto Number = [&](double Of) { return ConstantFP::get(Call.getType(), Of); };
    auto Power = [&](Value *Exponent) {
      auto *Made = cast<CallBase>(Call.clone());
      Made->setArgOperand(0, Number(1));
      Made->setArgOperand(1, Exponent);
      return valueOnly(B.Insert(Made));
    };
    int Limit = -APFloat::semanticsMinExponent(Call.getType()->getScalarType()->getFltSemantics());
    Value *Whole = B.CreateUnaryIntrinsic(Intrinsic::floor, arg(1));
    Value *Within = B.CreateMaxNum(B.CreateMinNum(Whole, Number(Limit)), Number(-Limit));
    Value *Excess = B.CreateFMul(arg(0), Power(B.CreateFSub(Whole, Within)));
    return masked(B.CreateFMul(Excess, Power(Within)), 2);
  }

  Value *convert() {
    if (!has("cvtps2pd") && !roundsAsUsual(3))
      return nullptr;
    Value *From = arg(has("cvtsd2ss"));
    Type *To = From->getType()->getWithNewType(Call.getType()->getScalarType());
    Value *Converted = resize(B.CreateFPCast(From, To), lanes());
    return From == arg(0) ? masked(Converted, 1) : lowLane(Converted);
  }

  /// The count is a number, a vector's low 64 bits, or one for each lane. A count beyond the width
  /// shifts every bit out.
  Value *shift() {
    unsigned Width = Call.getType()->getScalarSizeInBits();
    Value *Count = arg(1);
    bool ForEachLane = has(".psllv") || has(".psrlv") || has(".psrav");
    if (Count->getType()->isVectorTy() && !ForEachLane)
      Count = B.CreateExtractElement(
          B.CreateBitCast(Count, FixedVectorType::get(B.getInt64Ty(), 2)), B.getInt32(0));
    if (!ForEachLane)
      Count = B.CreateVectorSplat(lanes(), Count);
    Value *Most = ConstantInt::get(Count->getType(), Width - 1),
          *InRange = B.CreateICmpULE(Count, Most);
    Count = B.CreateZExtOrTrunc(B.CreateSelect(InRange, Count, Most), Call.getType());
    if (has(".psra"))
      return B.CreateAShr(arg(0), Count);
    Value *Shifted = has(".psll") ? B.CreateShl(arg(0), Count) : B.CreateLShr(arg(0), Count);
    return B.CreateSelect(InRange, Shifted, zero());
  }

  /// The immediate is a truth table. It becomes an exclusive or of products of the operands.
  Value *ternaryLogic() {
    unsigned Products = immediate(3);
    Products ^= (Products & 0x55) << 1;
    Products ^= (Products & 0x33) << 2;
    Products ^= (Products & 0x0f) << 4;
    Value *Result = zero();
    for (unsigned Factors = 0; Factors < 8; ++Factors) {
      if (!(Products >> Factors & 1))
        continue;
      Value *Product = Constant::getAllOnesValue(Call.getType());
      for (unsigned I = 0; I < 3; ++I)
        if (Factors & 4 >> I)
          Product = B.CreateAnd(Product, arg(I));
      Result = B.CreateXor(Result, Product);
    }
    return Result;
  }

  Value *loadUnaligned() { return B.CreateAlignedLoad(Call.getType(), arg(0), Align(1)); }

private:
  static constexpr unsigned CurrentRounding = 4;

  Value *arg(unsigned I) const { return Call.getArgOperand(I); }
  unsigned immediate(unsigned I) const { return cast<ConstantInt>(arg(I))->getZExtValue(); }
  bool has(StringRef Part) const { return Name.contains(Part); }
  bool isScalar() const { return Name.ends_with(".ss") || Name.ends_with(".sd"); }
  bool roundsAsUsual(unsigned I) const {
    return I >= Call.arg_size() || immediate(I) == CurrentRounding;
  }
  Constant *zero() const { return Constant::getNullValue(Call.getType()); }
  unsigned lanes() const { return lanesOf(&Call); }
  /// Many instructions treat each 128 bits apart.
  unsigned groupLanes() const { return 128 / Call.getType()->getScalarSizeInBits(); }

  static Value *valueOnly(CallBase *Made) {
    Made->addFnAttr(Attribute::get(Made->getContext(), ValueOnly));
    return Made;
  }

  Value *shuffle(Value *First, Value *Second, function_ref<unsigned(unsigned)> SourceOf) {
    SmallVector<int> Mask;
    for (unsigned I = 0; I < lanes(); ++I)
      Mask.push_back(SourceOf(I));
    return B.CreateShuffleVector(First, Second, Mask);
  }

  /// Drops lanes, or adds up to as many again, which are zero.
  Value *resize(Value *V, unsigned Count) {
    if (lanesOf(V) == Count)
      return V;
    return B.CreateShuffleVector(V, Constant::getNullValue(V->getType()),
                                 createSequentialMask(0, Count, 0));
  }

  Value *lowLane(Value *V) {
    return shuffle(V, arg(0), [&](unsigned I) { return I ? lanes() + I : 0; });
  }
  Value *lowLaneIfScalar(Value *V) { return isScalar() ? lowLane(V) : V; }

  Value *negateEvenLanes(Value *V) {
    return shuffle(B.CreateFNeg(V), V, [&](unsigned I) { return I % 2 * lanes() + I; });
  }

  /// One bit per lane, from the bits of an integer or from the signs of a vector.
  Value *laneMask(Value *Mask, unsigned Count) {
    if (auto *Bits = dyn_cast<IntegerType>(Mask->getType()))
      Mask = B.CreateBitCast(Mask, FixedVectorType::get(B.getInt1Ty(), Bits->getBitWidth()));
    else if (Mask->getType()->getScalarSizeInBits() > 1)
      Mask = B.CreateIsNeg(
          B.CreateBitCast(Mask, VectorType::getInteger(cast<VectorType>(Mask->getType()))));
    return resize(Mask, Count);
  }

  /// AVX-512 takes the lanes that its mask turns off from the argument before the mask.
  Value *masked(Value *V, unsigned Others) {
    return has(".avx512.") ? B.CreateSelect(laneMask(arg(Others + 1), lanes()), V, arg(Others)) : V;
  }

  Value *addresses(Value *Base, unsigned Count) {
    return B.CreateGEP(ArrayType::get(B.getInt8Ty(), immediate(4)), Base, resize(arg(2), Count));
  }

  Value *pick(Value *From, Value *Indices) {
    Value *Result = PoisonValue::get(Call.getType());
    for (unsigned I = 0; I < lanes(); ++I)
      Result = B.CreateInsertElement(
          Result, B.CreateExtractElement(From, B.CreateExtractElement(Indices, I)), I);
    return Result;
  }

  CallBase &Call;
  IRBuilder<> B;
  StringRef Name;
};

/// Null for a passive intrinsic.
using Rewrite = Value *(Rewriter::*)();

// clang-format off
const NameTable<Rewrite>::Row Intrinsics[] = {
    {&Rewriter::extreme, "{sse,sse2,avx,avx512}.{min,max}.[ps][sd]*"},
    {&Rewriter::blend, "{sse41,avx}.blendv* {sse41,avx2}.pblendvb"},
    {&Rewriter::maskLoad, "{avx,avx2}.maskload.*"},
    {&Rewriter::maskStore, "{avx,avx2}.maskstore.*"},
    {&Rewriter::gather, "avx2.gather.* avx512.mask.gather*"},
    {&Rewriter::scatter, "avx512.mask.scatter*"},
    {&Rewriter::horizontal, "{sse3,avx}.{hadd,hsub}.*"},
    {&Rewriter::addSub, "{sse3,avx}.addsub.*"},
    {&Rewriter::fusedAddSub, "{fma,avx512}.vfmaddsub.*"},
    {&Rewriter::dot, "sse41.dpp[sd] avx.dp.ps.256"},
    {&Rewriter::permute, "avx2.permps avx2.permd avx512.permvar.*"},
    {&Rewriter::permuteTwo, "avx512.vpermi2var.*"},
    {&Rewriter::permuteInGroups, "{avx,avx512}.vpermilvar.*"},
    {&Rewriter::shuffleBytes, "ssse3.pshuf.b.128 avx2.pshuf.b avx512.pshuf.b.512"},
    {&Rewriter::compressOrExpand, "avx512.mask.{compress,expand}.*"},
    {&Rewriter::round, "{sse41,avx}.round.* avx512.mask.rndscale.p*"},
    {&Rewriter::estimate, "{sse,avx}.{rcp,rsqrt}.* avx512.{rcp,rsqrt}14.p*"},
    {&Rewriter::exponent, "avx512.mask.getexp.p*"},
    {&Rewriter::scale, "avx512.mask.scalef.p*"},
    {&Rewriter::convert, "sse2.cvtpd2ps sse2.cvtsd2ss avx.cvt.pd2.ps.256 "
                         "avx512.mask.cvt{pd2ps,ps2pd}.512"},
    {&Rewriter::shift, "{sse2,avx2,avx512}.{psll,psrl,psra}*"},
    {&Rewriter::ternaryLogic, "avx512.pternlog.*"},
    {&Rewriter::loadUnaligned, "sse3.ldu.dq avx.ldu.dq.256"},
    {nullptr, "{sse,sse2,avx}.cmp.p* avx512.mask.cmp.* *.{comi,ucomi,vcomi}* *.{movmsk,pmovmskb}* "
              "*.{ptest,vtest}* *.fpclass.* *.cvt*2{si,usi,dq,udq,qq,uqq}* "
              "avx512.vcvt*2{si,usi}*"},
    {nullptr, "*.{pack,padd,pavg,phadd,phsub,phmin,pmadd,pmul,psad,psign,mpsadbw,crc32}*"},
    {nullptr, "sse.{ld,st}mxcsr sse.sfence sse2.{lfence,mfence,pause,clflush} avx.vzero* rdtsc rdtscp"},
};
// clang-format on

class X86 final : public CallHandler {
public:
  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone)) {
      if (Call->isInlineAsm()) {
        Changed |= maybeRewriteAssembly(*Call);
        continue;
      }
      const Rewrite *How = find(*Call);
      if (!How || Call->hasFnAttr(ValueOnly))
        continue;
      if (calleeOf(*Call)->getName().contains(".rdtsc"))
        Changed |= spellOut(*Call, {/*Once=*/true, {}}, Direction);
      if (Value *Generic = *How ? (Rewriter(*Call).**How)() : nullptr) {
        if (!Call->use_empty())
          Call->replaceAllUsesWith(Generic);
        Call->eraseFromParent();
        Changed = true;
      }
    }
    return Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    const Rewrite *How = find(Call);
    if (Call.hasFnAttr(ValueOnly) || (How && !*How))
      return CallRule::passive();
    return std::nullopt;
  }

private:
  static const Rewrite *find(const CallBase &Call) {
    static const NameTable<Rewrite> Table{Intrinsics};
    StringRef Name = declaredName(Call);
    return Name.consume_front("llvm.x86.") ? Table.find(Name) : nullptr;
  }
};

} // namespace

std::unique_ptr<CallHandler> createX86Handler() { return std::make_unique<X86>(); }

} // namespace ebb
