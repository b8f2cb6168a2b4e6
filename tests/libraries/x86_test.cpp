// The rewrites of AVX-512, which the machine may lack, folded on constants.
#include "libraries/pass/Handlers.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/SourceMgr.h"

#include <gmock/gmock.h>

using namespace llvm;
using testing::ElementsAre;

namespace {

const std::string A = "<4 x double> <double 1.0, double 2.0, double 3.0, double 4.0>";
const std::string B = "<4 x double> <double 5.0, double 6.0, double 7.0, double 8.0>";
const std::string Mask = "<4 x i1> <i1 0, i1 1, i1 0, i1 1>";
const std::string Indices = "<4 x i64> <i64 7, i64 0, i64 10, i64 5>";

/// The lanes of the rewritten call. Empty if it does not fold.
std::vector<double> lanesOf(const std::string &Intrinsic, const std::string &Arguments) {
  LLVMContext Context;
  SMDiagnostic Error;
  std::unique_ptr<Module> M = parseAssemblyString(
      "define <4 x double> @f(ptr %p) {\n%v = call <4 x double> @llvm.x86.avx512." + Intrinsic +
          "(" + Arguments + ")\nret <4 x double> %v\n}",
      Error, Context);
  if (!M)
    throw std::invalid_argument(Error.getMessage().str());
  Function &F = *M->getFunction("f");
  EXPECT_TRUE(ebb::createX86Handler()->prepare(F, {}));
  EXPECT_FALSE(verifyModule(*M, &errs()));
  std::vector<double> Lanes;
  if (auto *Folded = dyn_cast<ConstantDataVector>(F.back().getTerminator()->getOperand(0)))
    for (unsigned I = 0; I < Folded->getNumElements(); ++I)
      Lanes.push_back(Folded->getElementAsDouble(I));
  return Lanes;
}

TEST(Avx512, Permutations) {
  EXPECT_THAT(lanesOf("permvar.df.256", A + "," + Indices), ElementsAre(4, 1, 3, 2));
  EXPECT_THAT(lanesOf("vpermi2var.pd.256", A + "," + Indices + "," + B), ElementsAre(8, 1, 3, 6));
}

TEST(Avx512, CompressAndExpand) {
  std::string Arguments = A + "," + B + "," + Mask;
  EXPECT_THAT(lanesOf("mask.compress.v4f64", Arguments), ElementsAre(2, 4, 7, 8));
  EXPECT_THAT(lanesOf("mask.expand.v4f64", Arguments), ElementsAre(5, 1, 7, 2));
}

} // namespace
