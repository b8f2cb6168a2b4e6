//===- StandardLibrary.h - libc and libstdc++ -----------------------------===//

#ifndef EBB_LIBRARIES_STANDARDLIBRARY_H
#define EBB_LIBRARIES_STANDARDLIBRARY_H

#include <string_view>

namespace ebb {

/// The stand-ins of libraries/stand_ins.
std::string_view standardBitcode();

} // namespace ebb

#endif
