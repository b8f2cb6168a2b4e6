// Declares the functions of abi.def, so that the compiler checks their definitions against it.
#ifndef EBB_RUNTIME_CHECKPOINT_INTERFACE_H
#define EBB_RUNTIME_CHECKPOINT_INTERFACE_H

#include "checkpoint/runtime/abi.h"

extern "C" {
#define EBB_CHECKPOINT_FUNCTION(result, name, parameters, reverse) result __ebb_##name parameters;
#include "checkpoint/runtime/abi.def"
}

#endif
