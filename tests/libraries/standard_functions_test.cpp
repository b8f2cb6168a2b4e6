// The table of libc and libstdc++, whose globs must tell look-alike mangled names apart.
#include "libraries/pass/StandardFunctions.h"

#include <gtest/gtest.h>

using namespace ebb;

namespace {

/// A row in a word, followed by the arguments that the function writes through.
std::string describe(const std::string &Name) {
  const Treatment *How = findStandardFunction(Name);
  if (!How)
    return "none";
  if (!How->Rule)
    return "stand-in";
  if (!How->Rule->Refusal.empty())
    return "refused";
  std::string Text = How->Rule->HasReverse ? "runtime" : How->Around.Once ? "once" : "repeatable";
  for (const Write &W : How->Around.Writes)
    Text += " " + std::to_string(W.Pointer);
  return Text;
}

TEST(StandardFunctions, Libc) {
  EXPECT_EQ(describe("fputs_unlocked"), "once");
  EXPECT_EQ(describe("clock_gettime"), "once 1");
  EXPECT_EQ(describe("strtoul"), "repeatable 1");
  EXPECT_EQ(describe("__isoc99_sscanf"), "runtime");
  EXPECT_EQ(describe("_longjmp"), "refused");
  EXPECT_EQ(describe("significand"), "none");
}

TEST(StandardFunctions, Streams) {
  const std::string Traits = "IcSt11char_traitsIcE";
  const std::string Extraction = "_ZStrs" + Traits + "ERSt13basic_istreamIT_T0_ES6_";
  EXPECT_EQ(describe("_ZNSolsEd"), "once");
  EXPECT_EQ(describe("_ZNSirsERi"), "once 1");
  EXPECT_EQ(describe("_ZNSirsERd"), "runtime");
  EXPECT_EQ(describe(Extraction + "RS3_"), "once 1");
  EXPECT_EQ(describe(Extraction + "St5_Setw"), "once");
  EXPECT_EQ(describe(Extraction + "PS3_"), "none");
  EXPECT_EQ(describe("_ZNSt14basic_ofstream" + Traits + "EC1EPKcSt13_Ios_Openmode"), "once 0");
  EXPECT_EQ(describe("_ZNKSt7__cxx1119basic_ostringstream" + Traits + "SaIcEE3strEv"), "stand-in");
}

TEST(StandardFunctions, StringsAreNoStreams) {
  EXPECT_TRUE(isStreamFunction("_ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_"));
  EXPECT_FALSE(isStreamFunction("_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4sizeEv"));
}

} // namespace
