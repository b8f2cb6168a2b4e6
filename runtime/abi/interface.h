// Declares the functions of abi.def, so that the compiler checks their definitions against it.
#ifndef EBB_RUNTIME_ABI_INTERFACE_H
#define EBB_RUNTIME_ABI_INTERFACE_H

#include "runtime/abi/abi.h"

extern "C" {
extern __thread ebb::abi::ThreadState __ebb_thread;

#define EBB_FUNCTION(result, name, parameters) result __ebb_##name parameters;
#include "runtime/abi/abi.def"
}

#endif
