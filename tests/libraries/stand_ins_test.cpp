// Importing stand-ins into a program.
#include "libraries/pass/Handlers.h"
#include "libraries/pass/StandIns.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

#include <gtest/gtest.h>

using namespace llvm;

namespace {

constexpr StringLiteral Reserve = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE7reserveEm";

struct StandInsTest : testing::Test {
  Function &declare(StringRef Name, ArrayRef<Type *> Parameters) {
    auto *Signature = FunctionType::get(Type::getVoidTy(Context), Parameters, false);
    return *Function::Create(Signature, Function::ExternalLinkage, Name, Program);
  }

  LLVMContext Context;
  Module Program{"program", Context};
  ebb::StandIns Set{ebb::standardBitcode(), "test"};
  Type *Pointer = PointerType::getUnqual(Context), *Size = Type::getInt64Ty(Context);
};

TEST_F(StandInsTest, CopyIsInternalAndLeavesTheDeclaration) {
  Function &Declaration = declare(Reserve, {Pointer, Size});
  Function *Copy = Set.standInFor(Declaration);
  ASSERT_NE(Copy, nullptr);
  EXPECT_TRUE(Copy->hasInternalLinkage());
  EXPECT_FALSE(Copy->isDeclaration());
  EXPECT_TRUE(Declaration.isDeclaration());
  EXPECT_FALSE(verifyModule(Program, &errs()));
}

TEST_F(StandInsTest, ProgramGetsOneCopy) {
  Function *First = Set.import(Program, Reserve);
  size_t Functions = Program.size();
  EXPECT_EQ(ebb::StandIns(ebb::standardBitcode(), "test").import(Program, Reserve), First);
  EXPECT_EQ(Program.size(), Functions);
}

TEST_F(StandInsTest, OtherNameOrTypeHasNone) {
  EXPECT_EQ(Set.standInFor(declare("unheard_of", {})), nullptr);
  EXPECT_EQ(Set.standInFor(declare(Reserve, {Pointer})), nullptr);
}

TEST_F(StandInsTest, UsersStaticOfTheSameNameIsNotCalled) {
  Function &Static = declare("_Znwm", {});
  Static.setLinkage(Function::InternalLinkage);
  ASSERT_NE(Set.import(Program, Reserve), nullptr);
  EXPECT_TRUE(Static.use_empty());
  EXPECT_FALSE(Program.getFunction("_Znwm")->use_empty());
}

} // namespace
