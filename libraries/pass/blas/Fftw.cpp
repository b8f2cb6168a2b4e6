//===- Fftw.cpp - FFTW ----------------------------------------------------===//
//
// Plans are mostly made long before a request, so every call that makes or destroys one is reported
// to the runtime, in all code. See libraries/runtime/blas/fftw.h.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "libraries/pass/Effects.h"
#include "libraries/pass/NameTable.h"
#include "libraries/runtime/blas/fftw.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using ebb::runtime::fftw::Planner;

namespace ebb {
namespace {

constexpr StringLiteral RuntimePrefix = "__ebb_", PlannerStem = "__ebb_planner";
constexpr StringLiteral Precisions[] = {"fftw_", "fftwf_"};
/// These end something that a recording may still need, so the runtime stands in for them
/// everywhere.
constexpr StringLiteral Destroyers[] = {"destroy_plan", "free", "cleanup", "cleanup_threads"};

enum class Role { Plans, Executes, Administers, Inquires };

/// The names follow the precision's prefix. Allocation has stand-ins.
const NameTable<Role>::Row Functions[] = {
    {Role::Plans, "plan_{dft,r2r,many,guru}*"},
    {Role::Executes, "execute execute_{dft,dft_r2c,dft_c2r,r2r}"},
    {Role::Administers, "init_threads plan_with_nthreads make_planner_thread_safe set_timelimit "
                        "{import,export,forget}_*wisdom* print_plan fprint_plan"},
    {Role::Inquires, "alignment_of"}};

struct FftwCall {
  StringRef Prefix, Name;
  Role Does;
};

std::optional<FftwCall> recognize(const CallBase &Call) {
  auto [Prefix, Name] = declaredName(Call).split('_');
  if (Prefix != "fftw" && Prefix != "fftwf")
    return std::nullopt;
  static const NameTable<Role> Table{Functions};
  const Role *Does = Table.find(Name);
  return Does && hasPlainSignature(Call) ? std::optional(FftwCall{Prefix, Name, *Does})
                                         : std::nullopt;
}

Planner plannerOf(const FftwCall &Call) {
  StringRef Name = Call.Name;
  auto Form = Name.consume_back("_1d")   ? Planner::Form(1)
              : Name.consume_back("_2d") ? Planner::Form(2)
              : Name.consume_back("_3d") ? Planner::Form(3)
                                         : Planner::AnyRank;
  Name.consume_front("plan_");
  if (Name.consume_front("many_"))
    Form = Planner::Many;
  return {StringSwitch<Planner::Family>(Name)
              .Case("dft", Planner::Complex)
              .Case("dft_r2c", Planner::RealToComplex)
              .Case("dft_c2r", Planner::ComplexToReal)
              .Case("r2r", Planner::RealToReal)
              .Default(Planner::Unknown),
          Form, static_cast<unsigned char>(Call.Prefix == "fftw" ? sizeof(double) : sizeof(float))};
}

class Fftw final : public CallHandler {
public:
  bool protect(Module &M) override {
    bool Changed = false;
    if (none_of(M, [](const Function &F) { return F.getName().starts_with("fftw"); }))
      return false;
    for (Function &F : M)
      for (CallBase *Call : callsIn(F))
        if (std::optional<FftwCall> Found = recognize(*Call); Found && Found->Does == Role::Plans)
          Changed |= bracket(*Call, PlannerStem, describe(M, plannerOf(*Found)));
    for (StringRef Precision : Precisions)
      for (StringRef Name : Destroyers)
        if (Function *Destroy = M.getFunction((Precision + Name).str());
            Destroy && Destroy->isDeclaration()) {
          Destroy->setName(RuntimePrefix + Precision + Name);
          Changed = true;
        }
    return Changed;
  }

  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone)) {
      std::optional<FftwCall> Found = recognize(*Call);
      if (!Found)
        continue;
      if (Found->Does == Role::Executes)
        Changed |= bracket(*Call, RuntimePrefix + Found->Prefix, nullptr);
      else if (Found->Does == Role::Plans || Found->Does == Role::Administers)
        Changed |= spellOut(*Call, {/*Once=*/true, {}}, Direction);
    }
    return Changed;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    StringRef Name = Call.getCalledOperand()->getName(), Own = Name;
    std::optional<FftwCall> Found = recognize(Call);
    if (Found && Found->Name == "execute")
      return CallRule::swapFor(RuntimePrefix + Name, /*HasReverse=*/false);
    if (Found)
      return CallRule::passive();
    if (Own.consume_front("__ebb_fftw") && is_contained(Destroyers, Own.split('_').second))
      return Own.ends_with("_free") ? CallRule::swapFor("__ebb_free", /*HasReverse=*/true)
                                    : CallRule::passive();
    if (StringRef Side = Name; Side.consume_front(PlannerStem))
      return CallRule::swapFor("__ebb_active_planner" + Side, /*HasReverse=*/Side == "_after");
    for (StringRef Stem : {"__ebb_fftw", "__ebb_fftwf"})
      if (std::optional<CallRule> Rule = ruleForBracket(Name, Stem))
        return Rule;
    return std::nullopt;
  }
};

} // namespace

std::unique_ptr<CallHandler> createFftwHandler() { return std::make_unique<Fftw>(); }

} // namespace ebb
