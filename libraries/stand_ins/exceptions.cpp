// The life of a thrown object, in code that the engine and the checkpoints see. See
// libraries/runtime/exceptions.cpp.
#include "libraries/runtime/standard.h"

#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <mutex>

using ebb::runtime::ExceptionHeaderBytes;

static void freeDeadExceptions() {
  while (void *memory = __ebb_destroy_dead_exception())
    std::free(memory);
}

void *__cxxabiv1::__cxa_allocate_exception(size_t bytes) noexcept {
  auto *memory = static_cast<char *>(std::malloc(ExceptionHeaderBytes + bytes));
  if (!memory)
    std::terminate();
  std::memset(memory, 0, ExceptionHeaderBytes);
  return memory + ExceptionHeaderBytes;
}

void __cxxabiv1::__cxa_free_exception(void *object) noexcept {
  std::free(static_cast<char *>(object) - ExceptionHeaderBytes);
}

void __cxxabiv1::__cxa_end_catch() {
  __ebb_end_catch();
  freeDeadExceptions();
}

void std::__exception_ptr::exception_ptr::_M_release() noexcept {
  __ebb_release_exception(_M_exception_object);
  _M_exception_object = nullptr;
  freeDeadExceptions();
}

/// What std::call_once gives to pthread_once.
extern "C" void std::__once_proxy() { std::__once_call(); }
