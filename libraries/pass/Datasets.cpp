//===- Datasets.cpp - Arrays that pass through HDF5 and NetCDF ------------===//
//
// These libraries are inactive, so what they read is a constant. That is wrong for an array of
// reals that the request has written itself (libraries/runtime/files/datasets.cpp).
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Transfers.h"

#include "libraries/pass/Effects.h"
#include "libraries/pass/Inactive.h"
#include "libraries/pass/NameTable.h"
#include "libraries/runtime/files/abi.h"

using namespace llvm;

namespace ebb {
namespace {

using runtime::files::Dataset;

struct Access {
  Dataset Kind;
  bool Writes;
};

#define OF_REALS "{,_double,_float,_real}{,_all}{,_}"

// clang-format off
constexpr NameTable<Access>::Row Accesses[] = {
    {{Dataset::Hdf5, true}, "H5Dwrite"},
    {{Dataset::Hdf5, false}, "H5Dread"},
    {{Dataset::Hdf5Attribute, true}, "H5Awrite"},
    {{Dataset::Hdf5Attribute, false}, "H5Aread"},
    {{Dataset::Hdf5ByName, true}, "H5LTmake_dataset{,_double,_float} H5LTset_attribute_{double,float}"},
    {{Dataset::Hdf5ByName, false}, "H5LTread_dataset{,_double,_float} H5LTget_attribute{,_double,_float}"},
    {{Dataset::NetCdf, true}, "{nc,nf}_put_att" OF_REALS " nc_put_var{,[1asm]}" OF_REALS " nf_put_var{,[1asm]}" OF_REALS},
    {{Dataset::NetCdf, false}, "{nc,nf}_get_att" OF_REALS " nc_get_var{,[1asm]}" OF_REALS " nf_get_var{,[1asm]}" OF_REALS},
    {{Dataset::PnetCdf, true}, "ncmpi_*put_var{,[1asmn]}" OF_REALS},
    {{Dataset::PnetCdf, false}, "ncmpi_*get_var{,[1asmn]}" OF_REALS},
    // Modules, the C++ interfaces, and HDF5's rarer calls.
    {{Dataset::Unknown, true}, "H5{D,DO,TB,PT}{write,append,make_table}* *h5[da]write* *h5ltmake_dataset* "
                               "*nf{90,mpi,90mpi}_*put_var* _ZN*2H5*5write* _ZN*6netCDF*6putVar*"},
    {{Dataset::Unknown, false}, "H5{D,DO,TB,PT}read* *h5[da]read* *h5ltread_dataset* "
                                "*nf{90,mpi,90mpi}_*get_var* _ZN*2H5*4read* _ZN*6netCDF*6getVar*"},
};
// clang-format on

void announce(CallBase &Call, Access How) {
  IRBuilder<> B(&Call);
  StringRef Name = foreignCalleeName(Call);
  const bool IsFortran = Name.ends_with("_");
  // Fortran counts variables from one.
  auto Identifier = [&](unsigned Index) -> Value * {
    if (How.Kind == Dataset::Unknown)
      return B.getInt64(0);
    Value *Argument = Call.getArgOperand(Index);
    if (IsFortran)
      Argument = B.CreateSub(B.CreateLoad(B.getInt32Ty(), Argument), B.getInt32(Index));
    return Argument->getType()->isPointerTy() ? B.CreatePtrToInt(Argument, B.getInt64Ty())
                                              : B.CreateSExt(Argument, B.getInt64Ty());
  };
  Value *Attribute = ConstantPointerNull::get(B.getPtrTy());
  if (How.Kind != Dataset::Unknown && Name.contains("_att"))
    Attribute = IsFortran ? B.CreateGlobalString("an attribute") : Call.getArgOperand(2);
  EBB_EMIT(B, __ebb_use_dataset, B.getInt32(static_cast<int>(How.Kind)), B.getInt32(How.Writes),
           Identifier(0), Identifier(1), Attribute);
}

} // namespace

void watchDatasets(ArrayRef<CloneInfo> Clones) {
  static const NameTable<Access> Table{Accesses};
  SmallVector<std::pair<CallBase *, Access>> Found;
  for (const CloneInfo &Clone : Clones)
    for (CallBase *Call : callsIn(*Clone.Body))
      if (!isa<IntrinsicInst>(Call) && Call->arg_size() > 2)
        if (const Access *How = Table.find(foreignCalleeName(*Call)))
          Found.emplace_back(Call, *How);
  if (all_equal(map_range(Found, [](const auto &Each) { return Each.second.Writes; })))
    return;
  // One interface cannot tell which array another means.
  bool AnyUnknown =
      any_of(Found, [](const auto &Each) { return Each.second.Kind == Dataset::Unknown; });
  for (auto [Call, How] : Found)
    announce(*Call, {AnyUnknown ? Dataset::Unknown : How.Kind, How.Writes});
}

} // namespace ebb
