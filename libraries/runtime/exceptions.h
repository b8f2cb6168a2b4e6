// What the rest of the runtime needs of exceptions.cpp.
#ifndef EBB_LIBRARIES_RUNTIME_EXCEPTIONS_H
#define EBB_LIBRARIES_RUNTIME_EXCEPTIONS_H

#include <exception>

namespace ebb::runtime {

/// A replay threw this, and stops short of its handler. It must be neither destroyed nor freed.
void abandonException(std::exception_ptr exception);

} // namespace ebb::runtime

#endif
