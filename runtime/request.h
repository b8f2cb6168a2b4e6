// One call of ebb_gradient or its kin, as the parts of the runtime see it.
#ifndef EBB_RUNTIME_REQUEST_H
#define EBB_RUNTIME_REQUEST_H

#include "runtime/abi.h"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace ebb::runtime {

/// One plane of a mirror: the derivative of a real of this size at p is at p + offset.
struct Plane {
  intptr_t offset;
  size_t realSize;

  template <class T> T *of(const T *primal) const {
    return reinterpret_cast<T *>(reinterpret_cast<intptr_t>(primal) + offset);
  }
};

/// What a part of the runtime keeps for the length of a request. It is made on first use. The hooks
/// run on the requesting thread. A tape may be reversed any number of times, none included.
class Extension {
public:
  virtual ~Extension() = default;
  /// f has returned, in whichever sweep.
  virtual void forwardDone() {}
  virtual void reverseBegins() {}
  virtual void reverseDone() {}
};

class Request {
public:
  /// The offsets of all planes, by abi::PlaneIndex.
  std::array<intptr_t, abi::PlaneCount> offsets{};
  /// The planes in use. Code that moves derivatives without knowing their type loops over these.
  std::vector<Plane> planes;

  Request() = default;
  Request(const Request &) = delete;
  ~Request();

  /// This request's T, which derives from Extension. Any thread may ask.
  template <class T> T &extension() {
    static const size_t index = newExtensionIndex();
    Extension *found = byIndex[index].load(std::memory_order_acquire);
    if (!found)
      found = create(index, []() -> std::unique_ptr<Extension> { return std::make_unique<T>(); });
    return static_cast<T &>(*found);
  }

  /// Calls a hook of each extension, in the order of their making.
  void notify(void (Extension::*hook)());

private:
  static constexpr size_t MostExtensions = 32;
  static size_t newExtensionIndex();
  Extension *create(size_t index, std::unique_ptr<Extension> (*make)());

  std::recursive_mutex mutex;
  std::array<std::atomic<Extension *>, MostExtensions> byIndex{};
  std::vector<std::unique_ptr<Extension>> extensions;
};

} // namespace ebb::runtime

#endif
