// A thrown object is the program's memory like any other: it may hold active reals, and snapshots
// may cover it. So stand-ins allocate, destroy and free it. This file relies on the layout of
// libstdc++'s exception header, which is part of its ABI.
#include "libraries/runtime/exceptions.h"

#include "libraries/runtime/standard.h"
#include "runtime/requests/callback.h"

#include <algorithm>
#include <cxxabi.h>
#include <exception>
#include <unwind.h>

namespace ebb::runtime {
namespace {

using Destructor = void (*)(void *);

struct Header {
  int references;
  alignas(16) const void *type;
  Destructor destructor;
  char ofTheHandlers[64];
  _Unwind_Exception unwinding;

  static Header &of(void *object) { return static_cast<Header *>(object)[-1]; }
  void *object() { return this + 1; }
  std::atomic_ref<int> count() { return std::atomic_ref(references); }
};
static_assert(sizeof(Header) == ExceptionHeaderBytes);

struct ThreadGlobals {
  void *caught;
  unsigned uncaught;
};

thread_local std::vector<Header *> living;

} // namespace

void abandonException(std::exception_ptr exception) {
  std::erase(living, &Header::of(reinterpret_cast<void *&>(exception)));
}

} // namespace ebb::runtime

using namespace ebb::runtime;

extern "C" void *__ebb_init_exception(void *object, std::type_info *type, Destructor destructor) {
  __cxxabiv1::__cxa_init_primary_exception(object, type, destructor);
  Header &header = Header::of(object);
  ++header.count();
  living.push_back(&header);
  return &header;
}

extern "C" [[noreturn]] void __ebb_throw(void *object, std::type_info *type,
                                         Destructor destructor) {
  auto &header = *static_cast<Header *>(__ebb_init_exception(object, type, destructor));
  ++header.count();
  ++reinterpret_cast<ThreadGlobals *>(__cxxabiv1::__cxa_get_globals())->uncaught;
  _Unwind_RaiseException(&header.unwinding);
  __cxxabiv1::__cxa_begin_catch(&header.unwinding);
  std::terminate();
}

void __ebb_end_catch() { __cxxabiv1::__cxa_end_catch(); }

void __ebb_release_exception(void *object) noexcept {
  // An exception_ptr is the object's address.
  reinterpret_cast<std::exception_ptr &>(object).~exception_ptr();
}

void *__ebb_destroy_dead_exception() {
  auto found = std::ranges::find_if(living, [](Header *header) { return header->count() == 1; });
  if (found == living.end())
    return nullptr;
  Header &dead = **found;
  living.erase(found);
  if (findEntry(reinterpret_cast<void *>(dead.destructor)))
    call(dead.destructor, dead.object());
  else if (dead.destructor)
    dead.destructor(dead.object());
  return &dead;
}
