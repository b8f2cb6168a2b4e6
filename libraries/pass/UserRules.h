//===- UserRules.h - The declarations of <ebb/rules.h> --------------------===//

#ifndef EBB_LIBRARIES_PASS_USERRULES_H
#define EBB_LIBRARIES_PASS_USERRULES_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createUserRulesHandler();

} // namespace ebb

#endif
