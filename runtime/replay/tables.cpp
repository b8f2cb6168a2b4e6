#include "runtime/replay/tables.h"

#include "runtime/replay/replay.h"

#include <sys/mman.h>

namespace ebb::runtime {

void Tables::watch(Request &request, Range constant) {
  if (constant.size() < HugePage)
    return;
  Tables &tables = request.extension<Tables>();
  tables.unwritten.push_back(pagesWithin(constant, Page));
  if (!tables.heard) {
    tables.heard.emplace();
    ++tracked::requests, ++watchers;
  }
}

Tables *Tables::find() {
  if (!context().request)
    return nullptr;
  Tables &tables = request().extension<Tables>();
  return tables.heard ? &tables : nullptr;
}

/// Tables are whole pages, so one write speaks for its page.
void Tables::willWrite(Range range) {
  if (heard->contains(range))
    return;
  std::lock_guard lock(mutex);
  std::erase_if(unwritten, [&](Range table) { return table.overlaps(range); });
  heard->insert({range.begin & -Page, (range.end + Page - 1) & -Page});
}

void Tables::releaseAdjoints() const {
  for (Range table : unwritten)
    for (Plane plane : mirror().planes)
      if (Range pages = pagesWithin(plane.of(table), HugePage); pages.size() > 0)
        madvise(startOf(pages), pages.size(), MADV_DONTNEED);
}

void Tables::forwardDone() {
  if (heard)
    --tracked::requests, --watchers;
  heard.reset();
}

} // namespace ebb::runtime
