/* Differentiates functions of an LLVM module, for a host that compiles them just in time. Link with
 * libebb-jit.so, which holds the runtime too. See docs/guide/frontends.md.
 *
 * Each function returns null, or an error whose text starts with "ebb:". */
#ifndef EBB_LLVM_H
#define EBB_LLVM_H

#include "ebb.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds `double name(void *context)` to the function's module, to be passed to requests.
 *
 * The context is an array with one pointer for each parameter, to its value. For an sret or byval
 * parameter, the value is the object. A float or double result is returned. Any other is stored
 * through one more pointer, and 0 is returned. */
LLVMErrorRef ebb_llvm_add_objective(LLVMValueRef function, const char *name);

/* Adds the derivatives that the named requests, such as "ebb_gradient", need of the module's
 * objectives. Call it once, before optimising. It also adds `void start(void)` under the given
 * name, which the host calls before the first request. After an error, discard the module. */
LLVMErrorRef ebb_llvm_differentiate(LLVMModuleRef module, LLVMTargetMachineRef machine,
                                    const char *const *requests, size_t count, const char *start);

#ifdef __cplusplus
}
#endif

#endif
