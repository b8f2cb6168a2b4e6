// A JIT host, on the C interfaces of ORC and of ebb.
#include <ebb/llvm.h>

#include <cmath>
#include <gmock/gmock.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <mpi.h>

using namespace testing;

namespace {

using Objective = double (*)(void *);

std::string text(LLVMErrorRef error) {
  if (!error)
    return "";
  char *message = LLVMGetErrorMessage(error);
  std::string copy = message;
  LLVMDisposeErrorMessage(message);
  return copy;
}

LLVMTargetMachineRef hostMachine() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  const char *triple = LLVMGetDefaultTargetTriple();
  LLVMTargetRef target;
  LLVMGetTargetFromTriple(triple, &target, nullptr);
  return LLVMCreateTargetMachine(target, triple, LLVMGetHostCPUName(), LLVMGetHostCPUFeatures(),
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelJITDefault);
}

class Jit : public Test {
protected:
  void parse(LLVMMemoryBufferRef source) {
    char *message = nullptr;
    ASSERT_FALSE(LLVMParseIRInContext(LLVMContextCreate(), source, &module, &message)) << message;
  }

  void SetUp() override { read(KERNELS); }

  void read(const char *path) {
    LLVMMemoryBufferRef source;
    char *message = nullptr;
    ASSERT_FALSE(LLVMCreateMemoryBufferWithContentsOfFile(path, &source, &message)) << message;
    parse(source);
  }

  std::string add(const char *function, const char *name = "objective") {
    return text(ebb_llvm_add_objective(LLVMGetNamedFunction(module, function), name));
  }

  std::string differentiate(std::vector<const char *> requests) {
    return text(ebb_llvm_differentiate(module, machine, requests.data(), requests.size(), "start"));
  }

  /// Each test has a JIT of its own, which lives on, as differentiated code must.
  Objective compile(const char *function, std::vector<const char *> requests) {
    LLVMValueRef constructors = LLVMGetNamedGlobal(module, "llvm.global_ctors");
    EXPECT_EQ(add(function), "");
    EXPECT_EQ(differentiate(requests), "");
    EXPECT_EQ(LLVMGetNamedGlobal(module, "llvm.global_ctors"), constructors);
    LLVMOrcLLJITRef jit;
    EXPECT_EQ(text(LLVMOrcCreateLLJIT(&jit, nullptr)), "");
    auto safe = LLVMOrcCreateNewThreadSafeModule(module, LLVMOrcCreateNewThreadSafeContext());
    EXPECT_EQ(text(LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), safe)), "");
    LLVMOrcExecutorAddress start = 0, objective = 0;
    EXPECT_EQ(text(LLVMOrcLLJITLookup(jit, &start, "start")), "");
    EXPECT_EQ(text(LLVMOrcLLJITLookup(jit, &objective, "objective")), "");
    reinterpret_cast<void (*)()>(start)();
    return reinterpret_cast<Objective>(objective);
  }

  LLVMTargetMachineRef machine = hostMachine();
  LLVMModuleRef module = nullptr;
};

TEST_F(Jit, DifferentiatesByValueArguments) {
  Objective f = compile("scalar", {"ebb_gradient", "ebb_directionals", "ebb_hessian_vector"});
  double x[2] = {3, 0.5}, dx[2] = {}, product[2] = {}, slopes[2];
  void *arguments[] = {&x[0], &x[1]};
  ebb_var input = ebb_wrt(x, dx, 2);
  EXPECT_DOUBLE_EQ(ebb_gradient(f, arguments, &input, 1), 3 * std::sin(0.5));
  EXPECT_THAT(dx, ElementsAre(DoubleEq(std::sin(0.5)), DoubleEq(3 * std::cos(0.5))));

  double identity[4] = {1, 0, 0, 1};
  ebb_var directions = ebb_wrt(x, identity, 2), products = ebb_wrt(x, product, 2);
  ebb_directionals(2, f, arguments, &directions, 1, slopes);
  EXPECT_THAT(slopes, Pointwise(DoubleEq(), dx));
  ebb_hessian_vector(f, arguments, &directions, 1, &products);
  EXPECT_THAT(product, ElementsAre(0, DoubleEq(std::cos(0.5))));
}

TEST_F(Jit, DifferentiatesACheckpointedLoop) {
  Objective f = compile("product", {"ebb_gradient"});
  float x[5] = {1, 2, 3, 4, 5}, dx[5] = {}, *array = x;
  int count = 5;
  void *arguments[] = {&array, &count};
  ebb_var input = ebb_wrt(x, dx, 5);
  EXPECT_EQ(ebb_gradient(f, arguments, &input, 1), 120);
  EXPECT_THAT(dx, ElementsAre(120, 60, 40, 30, 24));
}

TEST_F(Jit, DifferentiatesAResultThroughSret) {
  Objective f = compile("through_sret", {"ebb_gradient", "ebb_directional"});
  struct {
    double a;
    float b;
    double c;
  } in = {2, 3, 5}, out = {}, dIn = {}, dOut = {1, 10, 100};
  double s = 7, ds = 0, slope;
  void *arguments[] = {&out, &in, &s};
  ebb_var vars[] = {ebb_wrt(&in.a, &dIn.a, 1),      ebb_wrt(&in.b, &dIn.b, 1),
                    ebb_wrt(&in.c, &dIn.c, 1),      ebb_wrt(&s, &ds, 1),
                    ebb_output(&out.a, &dOut.a, 1), ebb_output(&out.b, &dOut.b, 1),
                    ebb_output(&out.c, &dOut.c, 1)};
  EXPECT_EQ(ebb_gradient(f, arguments, vars, std::size(vars)), 0);
  EXPECT_THAT(out, FieldsAre(10, 9, 14));
  EXPECT_THAT(dIn, FieldsAre(5 + 700, 60, 2));
  EXPECT_EQ(ds, 200);

  dIn = {1, 1, 1};
  ds = 1;
  ebb_directional(f, arguments, vars, std::size(vars), &slope);
  EXPECT_THAT(dOut, FieldsAre(5 + 2, 6, 7 + 2));
}

TEST_F(Jit, StoresAResultThatIsNoReal) {
  Objective f = compile("pair", {"ebb_gradient"});
  double x = 2, dx = 0, y[2], dy[2] = {1, 10};
  void *arguments[] = {&x, y};
  ebb_var vars[] = {ebb_wrt(&x, &dx, 1), ebb_output(y, dy, 2)};
  ebb_gradient(f, arguments, vars, 2);
  EXPECT_THAT(y, ElementsAre(4, 8));
  EXPECT_EQ(dx, 4 + 120);
}

TEST_F(Jit, DifferentiatesOpenMpMpiAndBlas) {
  MPI_Init(nullptr, nullptr);
  read(RUNTIMES);
  Objective f = compile("parallel", {"ebb_gradient"});
  double x[3] = {1, 2, 4}, dx[3] = {}, *array = x;
  int count = 3;
  void *arguments[] = {&array, &count};
  ebb_var input = ebb_wrt(x, dx, 3);
  EXPECT_EQ(ebb_gradient(f, arguments, &input, 1), 2 * 14 + 21);
  EXPECT_THAT(dx, ElementsAre(2 * 6 + 2, 2 * 5 + 4, 2 * 3 + 8));
  MPI_Finalize();
}

TEST_F(Jit, ReturnsFromCompiledCodeThatFails) {
  const std::string source = "define double @f(double %x) nounwind {\n"
                             "  call void @__ebb_stop(ptr @cause)\n"
                             "  ret double %x }\n"
                             "@cause = constant [6 x i8] c\"cause\\00\"\n"
                             "declare void @__ebb_stop(ptr)";
  parse(LLVMCreateMemoryBufferWithMemoryRangeCopy(source.data(), source.size(), ""));
  Objective f = compile("f", {"ebb_gradient"});
  double x = 1, dx = 0;
  void *arguments[] = {&x};
  ebb_var input = ebb_wrt(&x, &dx, 1);
  ebb_set_errors(EBB_ERRORS_RETURN);
  EXPECT_THAT(ebb_gradient(f, arguments, &input, 1), IsNan());
  EXPECT_STREQ(ebb_last_error(), "ebb: cause");
  ebb_set_errors(EBB_ERRORS_ABORT);
}

TEST_F(Jit, RefusesBadArguments) {
  EXPECT_THAT(add("absent"), StartsWith("ebb: an objective needs a function with a body"));
  EXPECT_THAT(add("sin"), StartsWith("ebb: an objective needs a function with a body"));
  EXPECT_THAT(add("scalar", "pair"), StartsWith("ebb: the name 'pair' is empty or taken"));
  EXPECT_THAT(differentiate({"ebb_gradient"}), StartsWith("ebb: the module has no objective"));
  EXPECT_EQ(add("scalar"), "");
  EXPECT_THAT(differentiate({"gradient"}), StartsWith("ebb: 'gradient' is not a request"));
  const char *request = "ebb_gradient";
  EXPECT_THAT(text(ebb_llvm_differentiate(module, nullptr, &request, 1, "a")), HasSubstr("null"));
  EXPECT_THAT(text(ebb_llvm_differentiate(module, machine, &request, 0, "a")),
              StartsWith("ebb: no request is named"));
  EXPECT_EQ(text(ebb_llvm_differentiate(module, machine, &request, 1, "a")), "");
  EXPECT_EQ(add("pair", "another"), "");
  EXPECT_THAT(differentiate({request}), HasSubstr("has been differentiated already"));
  LLVMAppendBasicBlockInContext(LLVMGetModuleContext(module), LLVMGetNamedFunction(module, "pair"),
                                "");
  EXPECT_THAT(differentiate({request}), StartsWith("ebb: the module is not valid"));
}

TEST_F(Jit, ReturnsTheErrorsOfThePasses) {
  const std::string source = "define double @f(double %x) {\n"
                             "  call void @ebb_fixed_point(double 0.5)\n"
                             "  ret double %x }\n"
                             "declare void @ebb_fixed_point(double)";
  parse(LLVMCreateMemoryBufferWithMemoryRangeCopy(source.data(), source.size(), ""));
  EXPECT_EQ(add("f"), "");
  EXPECT_THAT(differentiate({"ebb_gradient"}),
              StartsWith("ebb: in 'f': ebb_fixed_point stands outside"));
}

} // namespace
