#include "runtime/tape/request.h"

#include "runtime/support/error.h"

namespace ebb::runtime {

Mirror::Mirror(std::vector<Lane> all, bool withFloats) : lanes(std::move(all)) {
  planes.reserve(lanes.size() * abi::PlaneCount);
  for (const Lane &lane : lanes) {
    planes.push_back(lane.plane(sizeof(double)));
    if (withFloats)
      planes.push_back(lane.plane(sizeof(float)));
  }
}

Request::~Request() {
  while (!extensions.empty())
    extensions.pop_back();
}

void Request::notify(void (Extension::*hook)()) {
  // By index, because a hook may make another extension.
  for (size_t i = 0; i < extensions.size(); ++i)
    (*extensions[i].*hook)();
}

Extension *Request::create(std::atomic<size_t> &index, std::unique_ptr<Extension> (*make)()) {
  if (index == 0) {
    static constinit std::mutex numbering;
    static constinit size_t last = 0;
    std::lock_guard lock(numbering);
    if (last + 1 == MostExtensions)
      fail("internal: raise Request::MostExtensions");
    if (index == 0)
      index = ++last;
  }
  std::lock_guard lock(mutex);
  if (!byIndex[index]) {
    std::unique_ptr<Extension> made = make();
    byIndex[index] = extensions.emplace_back(std::move(made)).get();
  }
  return byIndex[index];
}

} // namespace ebb::runtime
