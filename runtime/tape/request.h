// One call of ebb_gradient or its kin, as the parts of the runtime see it.
#ifndef EBB_RUNTIME_TAPE_REQUEST_H
#define EBB_RUNTIME_TAPE_REQUEST_H

#include "runtime/abi/interface.h"
#include "runtime/support/mappings.h"
#include "runtime/support/wrapping.h"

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

  /// For accesses that stay within so many bytes (see runtime/shadow/touch_log.h).
  template <class T> T *of(const T *primal, size_t bytes) const {
    T *derivatives = shift(primal);
    if (__ebb_thread.touchesLeft)
      __ebb_will_touch(derivatives, derivatives, bytes);
    return derivatives;
  }
  /// For any accesses. The request then no longer counts as small.
  template <class T> T *of(const T *primal) const {
    if (__ebb_thread.touchesLeft) [[unlikely]]
      __ebb_close_touch_log();
    return shift(primal);
  }
  Range of(Range primal) const { return rangeOf(of(startOf(primal)), primal.size()); }

private:
  template <class T> T *shift(const T *primal) const {
    intptr_t sum = reinterpret_cast<intptr_t>(primal) + offset;
    return reinterpret_cast<T *>(sum < 0 ? sum + AddressSpan : sum);
  }
};

/// One derivative of all memory: the offset of each plane, by abi::PlaneIndex.
struct Lane {
  std::array<intptr_t, abi::PlaneCount> offsets{};

  Plane plane(size_t realSize) const {
    return {offsets[realSize == sizeof(float) ? abi::FloatPlane : abi::DoublePlane], realSize};
  }
  template <class Real> Real *of(const Real *primal) const {
    return plane(sizeof(Real)).of(primal);
  }
};

/// The tangents of a request, or its adjoints.
struct Mirror {
  std::vector<Lane> lanes;
  /// The planes in use, lane after lane. Code that moves derivatives without knowing their type
  /// loops over these.
  std::vector<Plane> planes;

  Mirror() = default;
  Mirror(std::vector<Lane> lanes, bool withFloats);
};

class Catalogue;

/// What a part of the runtime keeps for the length of a request. It is made on first use. The hooks
/// run on the requesting thread. A tape may be reversed any number of times, none included.
class Extension {
public:
  virtual ~Extension() = default;
  /// f has returned, in whichever sweep.
  virtual void forwardDone() {}
  /// All of f is about to be replayed, and forwardDone will follow again.
  virtual void replayBegins() {}
  virtual void reverseBegins() {}
  virtual void reverseDone() {}
  /// The sweep has failed, and there will be no other.
  virtual void abandoned() {}
};

class Request {
public:
  /// The generated code that serves this request.
  const Catalogue *code = nullptr;
  /// A mirror that the request does not use has no lanes. The offsets of the adjoints hold for one
  /// reverse sweep only, so no action may capture them.
  Mirror tangents, adjoints;
  /// The lanes that the user asked for. They take several sweeps if the mirror has fewer.
  size_t lanes = 1;
  /// The caller may change or free its memory between the sweeps.
  bool recorded = false;
  /// The result would depend on the mode if f talked to other processes, so it must not.
  bool solitary = false;

  /// Forward over reverse: one lane of tangents goes with the primal. Lane 0 of the adjoints is as
  /// in a gradient, and lane 1 is its tangent.
  bool secondOrder() const { return !tangents.lanes.empty() && !adjoints.lanes.empty(); }

  Request() = default;
  Request(const Request &) = delete;
  ~Request();

  /// This request's T, which derives from Extension. Any thread may ask.
  template <class T> T &extension() {
    static constinit std::atomic<size_t> index = 0;
    Extension *found =
        byIndex[index.load(std::memory_order_relaxed)].load(std::memory_order_acquire);
    if (!found) [[unlikely]]
      found = create(index, []() -> std::unique_ptr<Extension> { return std::make_unique<T>(); });
    return static_cast<T &>(*found);
  }

  /// Calls a hook of each extension, in the order of their making.
  void notify(void (Extension::*hook)());

private:
  static constexpr size_t MostExtensions = 64;
  /// A type's index is zero, where no extension is, until this first sees it.
  Extension *create(std::atomic<size_t> &index, std::unique_ptr<Extension> (*make)());

  std::recursive_mutex mutex;
  std::array<std::atomic<Extension *>, MostExtensions> byIndex{};
  std::vector<std::unique_ptr<Extension>> extensions;
};

} // namespace ebb::runtime

#endif
