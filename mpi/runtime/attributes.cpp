#include "mpi/runtime/attributes.h"

#include "mpi/runtime/holds.h"
#include "mpi/runtime/interface.h"
#include "runtime/requests/callback.h"

#include <map>

namespace ebb::runtime::mpi {
namespace {

/// The keys that ebb saw being made. The library calls back with a lock of its own held, so these
/// are not under the folder's lock.
struct Keys {
  std::mutex mutex;
  /// An attribute may outlast its key, so an entry stays until the library uses its number again.
  std::map<int, Keyval> callbacks;
  std::map<int, Owner> live;
};

Keys &keys() { return lasting<Keys>(); }

/// Whether this thread is in unlessReplaying, whose callers have rules that name the callbacks.
constinit thread_local bool expectsCallbacks = false;

/// A callback with its arguments. All three kinds of handle are passed alike, so those of
/// communicators serve for each.
struct Invocation {
  AttributeEvent event;
  void *function;
  bool fortran;

  template <class Caller> AttributeEvent::Result run(Caller caller) const {
    using FortranCopy = void(void *, void *, void *, void *, void *, void *, void *);
    using FortranErase = void(void *, void *, void *, void *, void *);
    auto [kind, key, object, extra, value] = event;
    AttributeEvent::Result result;
    if (fortran && kind == AttributeEvent::Copy)
      caller(reinterpret_cast<FortranCopy *>(function), &object, &key, &extra, &value,
             &result.value, &result.keep, &result.code);
    else if (fortran)
      caller(reinterpret_cast<FortranErase *>(function), &object, &key, &value, &extra,
             &result.code);
    else if (kind == AttributeEvent::Copy)
      result.code =
          caller(reinterpret_cast<MPI_Comm_copy_attr_function *>(function), as<MPI_Comm>(object),
                 key, as<void *>(extra), as<void *>(value), &result.value, &result.keep);
    else
      result.code = caller(reinterpret_cast<MPI_Comm_delete_attr_function *>(function),
                           as<MPI_Comm>(object), key, as<void *>(value), as<void *>(extra));
    return result;
  }

  AttributeEvent::Result runPlain() const {
    return run([](auto *callback, auto... arguments) { return callback(arguments...); });
  }

  /// In a replay the invocation comes from the replay log.
  AttributeEvent::Result runInSweep() {
    logOrReplay(this, sizeof *this);
    event.extra = relocate(event.extra);
    event.value = relocate(event.value);
    bool outer = std::exchange(expectsCallbacks, false);
    Unguard unguard;
    auto result =
        run([](auto *callback, auto... arguments) { return call(callback, arguments...); });
    expectsCallbacks = outer;
    noteKept(result.value);
    return result;
  }
};

int copyForC(MPI_Comm object, int key, void *extra, void *value, void *copy, int *keep) {
  auto result = AttributeEvent{AttributeEvent::Copy, key, Handle(object).bits, Handle(extra).bits,
                               Handle(value).bits}
                    .pass();
  *static_cast<intptr_t *>(copy) = result.value;
  *keep = result.keep;
  return result.code;
}

int eraseForC(MPI_Comm object, int key, void *value, void *extra) {
  return AttributeEvent{AttributeEvent::Erase, key, Handle(object).bits, Handle(extra).bits,
                        Handle(value).bits}
      .pass()
      .code;
}

bool isLibrarys(void *function) {
  auto isAmong = [&](auto... known) { return ((function == (void *)known) || ...); };
  return isAmong(MPI_COMM_NULL_COPY_FN, MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN,
                 MPI_TYPE_NULL_COPY_FN, MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN,
                 MPI_WIN_NULL_COPY_FN, MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN);
}

template <class Create, class Copy, class Erase>
int createKey(Owner owner, Create create, Copy *copy, Erase *erase, int *key, void *extra) {
  Keyval keyval = {owner, /*fortran=*/false, reinterpret_cast<void *>(copy),
                   reinterpret_cast<void *>(erase)};
  return keyval.enter(key, Handle(extra).bits, [&] {
    return create(isLibrarys(keyval.copy) ? copy : reinterpret_cast<Copy *>(copyForC),
                  isLibrarys(keyval.erase) ? erase : reinterpret_cast<Erase *>(eraseForC), key,
                  extra);
  });
}

int freeKey(int (*free)(int *), int *key) {
  auto forget = [&] {
    std::unique_lock lock(keys().mutex);
    keys().live.erase(*key);
    lock.unlock();
    return free(key);
  };
  return callOnce(forget, key);
}

template <class Object>
int setAttribute(int (*set)(Object, int, void *), Object object, int key, void *value) {
  int code = callOnce([&] { return set(object, key, value); });
  noteKept(Handle(value).bits);
  return code;
}

template <class Object>
int getAttribute(int (*get)(Object, int, void *, int *), Object object, int key, void *place,
                 int *found) {
  intptr_t value = 0;
  int code = callOnce([&] { return get(object, key, &value, found); }, &value, found);
  if (code == MPI_SUCCESS && *found)
    deliver(static_cast<intptr_t *>(place), relocate(value));
  return code;
}

} // namespace

/// Each callback in the replay log follows a yes, and the list ends with a no.
void unlessReplaying(const std::function<void()> &call) {
  if (replaying()) {
    while (loggedValue(false))
      Invocation{}.runInSweep();
    return;
  }
  bool outer = std::exchange(expectsCallbacks, sweep() != Sweep::None && sweep() != Sweep::Reverse);
  call();
  expectsCallbacks = outer;
  loggedValue(false);
}

void deleteAttributes(Owner owner, intptr_t object) {
  std::unique_lock lock(keys().mutex);
  std::map<int, Owner> live = keys().live;
  lock.unlock();
  auto erase = [&]<class Object>(int (*get)(Object, int, void *, int *), auto remove, int key) {
    if (void *value; ask<int>(get, as<Object>(object), key, &value))
      check(remove(as<Object>(object), key));
  };
  for (auto [key, ownerOfKey] : live) {
    // A callback may free a key.
    if (std::lock_guard again(keys().mutex); ownerOfKey != owner || !keys().live.contains(key))
      continue;
    if (owner == Owner::Comm)
      erase(MPI_Comm_get_attr, MPI_Comm_delete_attr, key);
    else if (owner == Owner::Type)
      erase(MPI_Type_get_attr, MPI_Type_delete_attr, key);
    else
      erase(MPI_Win_get_attr, MPI_Win_delete_attr, key);
  }
}

int Keyval::enter(int *key, intptr_t extra, const std::function<int()> &call) const {
  int code = callOnce(call, key);
  noteKept(extra);
  if (code == MPI_SUCCESS && !replaying()) {
    std::lock_guard lock(keys().mutex);
    keys().callbacks.insert_or_assign(*key, *this);
    keys().live[*key] = owner;
  }
  return code;
}

/// A callback without source belongs to a library, and so does what it works on.
AttributeEvent::Result AttributeEvent::pass() const {
  std::unique_lock lock(keys().mutex);
  Keyval keyval = keys().callbacks.at(key);
  lock.unlock();
  Invocation invocation = {*this, kind == Copy ? keyval.copy : keyval.erase, keyval.fortran};
  if (!expectsCallbacks || !findEntry(invocation.function))
    return invocation.runPlain();
  loggedValue(true);
  return invocation.runInSweep();
}

} // namespace ebb::runtime::mpi

using namespace ebb::runtime::mpi;

/// Defines four functions by those of today's MPI for the same kind of object.
#define EBB_ATTRIBUTES(Name, Object, Create, Free, Set, Get)                                       \
  int __ebb_MPI_##Create(MPI_##Name##_copy_attr_function *copy,                                    \
                         MPI_##Name##_delete_attr_function *erase, int *key, void *extra) {        \
    return createKey(Owner::Name, MPI_##Name##_create_keyval, copy, erase, key, extra);            \
  }                                                                                                \
  int __ebb_MPI_##Free(int *key) { return freeKey(MPI_##Name##_free_keyval, key); }                \
  int __ebb_MPI_##Set(Object object, int key, void *value) {                                       \
    return setAttribute(MPI_##Name##_set_attr, object, key, value);                                \
  }                                                                                                \
  int __ebb_MPI_##Get(Object object, int key, void *value, int *found) {                           \
    return getAttribute(MPI_##Name##_get_attr, object, key, value, found);                         \
  }

EBB_ATTRIBUTES(Comm, MPI_Comm, Comm_create_keyval, Comm_free_keyval, Comm_set_attr, Comm_get_attr)
EBB_ATTRIBUTES(Comm, MPI_Comm, Keyval_create, Keyval_free, Attr_put, Attr_get)
EBB_ATTRIBUTES(Type, MPI_Datatype, Type_create_keyval, Type_free_keyval, Type_set_attr,
               Type_get_attr)
EBB_ATTRIBUTES(Win, MPI_Win, Win_create_keyval, Win_free_keyval, Win_set_attr, Win_get_attr)
