// The list of variables that a request is given.
#ifndef EBB_RUNTIME_REQUESTS_VARIABLES_H
#define EBB_RUNTIME_REQUESTS_VARIABLES_H

#include "ebb/ebb.h"
#include "runtime/support/mappings.h"
#include "runtime/tape/request.h"

#include <string>

namespace ebb::runtime {

using Objective = double (*)(void *);
using Variables = std::span<const ebb_var>;

/// What all requests are given, and the name of the one that was called.
struct Arguments {
  const char *name;
  Objective f;
  void *context;
  Variables vars;
};

/// Those of the request whose function this thread is running.
inline constinit thread_local Variables variablesInUse;

inline size_t bytesOf(const ebb_var &var) { return var.count * var.element_size; }

inline Range valuesOf(const ebb_var &var) { return rangeOf(var.values, bytesOf(var)); }

inline char *mirrorOf(const ebb_var &var, const Lane &lane) {
  return lane.plane(var.element_size).of(static_cast<const char *>(var.values), bytesOf(var));
}

/// Copies the `index`th derivatives of the variables of a role to a lane, and back.
void seed(Variables vars, ebb_role role, size_t index, const Lane &lane);
void copyOutputs(Variables vars, size_t index, const Lane &lane);
void addToInputs(Variables vars, size_t index, const Lane &lane);

/// Puts back all lanes of the derivatives of a role, if its scope is left by an exception.
class KeptDerivatives {
public:
  KeptDerivatives(Variables vars, ebb_role role, size_t lanes);
  KeptDerivatives(const KeptDerivatives &) = delete;
  ~KeptDerivatives();

private:
  int exceptions;
  std::vector<std::pair<void *, std::string>> copies;
};

} // namespace ebb::runtime

#endif
