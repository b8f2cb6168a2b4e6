//===- Kokkos.cpp - Kokkos on the host ------------------------------------===//
//
// Nearly all of Kokkos is templates, which are differentiated like the user's code. What allocates
// has a stand-in, and the rest has a row here. A Kokkos that is compiled with ebb needs neither.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Handlers.h"

#include "libraries/pass/Effects.h"
#include "libraries/pass/NameTable.h"
#include "libraries/pass/StandIns.h"

using namespace llvm;

namespace ebb {
namespace {

// clang-format off
const NameTable<Effects>::Row Functions[] = {
    {{}, "_ZN6Kokkos{5fence,7PerTeam,9PerThread,46team_policy_check_valid_storage_level_argument}E* "
         "_ZN6Kokkos4Impl{10host_abort,23throw_runtime_exception,11HostBarrier}* _ZN6Kokkos6Serial4nameEv "
         "_ZN6Kokkos5Tools12Experimental13get_callbacksEv _ZN6Kokkos{5Tools,9Profiling}17make_space_handle*"},
    {{false, {{0, Write::Fixed, sizeof(int)}}}, "_ZN6Kokkos{9HostSpace,4Impl12PerTeamValue,4Impl14PerThreadValue}C[12]E*"},
    {{/*Once=*/true, {}},
     "_ZN6Kokkos{10initialize,8finalize,14is_initialized,13show_warnings,6Serial19impl_is_initialized}E* "
     "_ZN6Kokkos{5Tools,9Profiling}{10pushRegion,9popRegion,9markEvent,13beginDeepCopy,11endDeepCopy}E*"}};
// clang-format on

const Effects *effectsOf(const CallBase &Call) {
  static const NameTable<Effects> Table{Functions};
  StringRef Name = declaredName(Call);
  return Name.starts_with("_ZN6Kokkos") ? Table.find(Name) : nullptr;
}

/// Other versions, and builds for debugging, keep more in the record of an allocation.
bool hasKnownRecords(const Module &M) {
  constexpr uint64_t RecordBytes = 40;
  const Function *Destructor =
      M.getFunction("_ZN6Kokkos4Impl22SharedAllocationRecordINS_9HostSpaceEvED2Ev");
  return Destructor && Destructor->getParamDereferenceableBytes(0) == RecordBytes;
}

class Kokkos final : public CallHandler {
public:
  bool prepare(Function &Clone, Mode Direction) override {
    bool Changed = false;
    for (CallBase *Call : callsIn(Clone))
      if (const Effects *What = effectsOf(*Call))
        Changed |= spellOut(*Call, *What, Direction);
    return Changed;
  }

  Function *standIn(Function &Declaration) override {
    return Declaration.getName().contains("6Kokkos") && hasKnownRecords(*Declaration.getParent())
               ? Sources.standInFor(Declaration)
               : nullptr;
  }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    if (effectsOf(Call))
      return CallRule::passive();
    if (declaredName(Call).starts_with("_ZN6Kokkos4Impl22SharedAllocationRecord") &&
        !hasKnownRecords(*Call.getModule()))
      return CallRule::refuse("ebb knows only the library of Kokkos 3.4, built without "
                              "KOKKOS_ENABLE_DEBUG. Compile Kokkos itself with ebb.");
    return std::nullopt;
  }

private:
  StandIns Sources{kokkosBitcode(), "kokkos"};
};

} // namespace

std::unique_ptr<CallHandler> createKokkosHandler() { return std::make_unique<Kokkos>(); }

} // namespace ebb
