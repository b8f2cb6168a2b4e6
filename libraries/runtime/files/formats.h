// The arguments of printf and its kin that can bring a real into the text.
#ifndef EBB_RUNTIME_LIBRARIES_FILES_FORMATS_H
#define EBB_RUNTIME_LIBRARIES_FILES_FORMATS_H

#include "libraries/runtime/files/text.h"

#include <cstdarg>

namespace ebb::runtime::files {

/// The words of a bracket, from the one after the format on.
void addArguments(Printing &printing, const char *format, void *const *words, size_t count);
/// Leaves the list as it is.
void addArguments(Printing &printing, const char *format, va_list list);

} // namespace ebb::runtime::files

#endif
