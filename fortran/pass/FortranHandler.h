//===- FortranHandler.h - The code that flang generates -------------------===//

#ifndef EBB_FORTRAN_FORTRANHANDLER_H
#define EBB_FORTRAN_FORTRANHANDLER_H

#include "core/CallHandler.h"

#include <memory>
#include <string_view>

namespace ebb {

std::unique_ptr<CallHandler> createFortranHandler();

/// The stand-ins of fortran/stand_ins.
std::string_view fortranBitcode();

} // namespace ebb

#endif
