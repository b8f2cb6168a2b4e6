//===- Tangent.h - Forward mode -------------------------------------------===//

#ifndef EBB_CORE_FORWARD_TANGENT_H
#define EBB_CORE_FORWARD_TANGENT_H

#include "core/Variants.h"

namespace ebb {

class Linearization;

void emitTangent(const Model &M, const Program &P, const Linearization &Terms,
                 const Activity &Active, const VariantTable &Table);

} // namespace ebb

#endif
