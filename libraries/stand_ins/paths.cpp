// What allocates the parts of a std::filesystem::path. See libraries/pass/Paths.h.
//
// A path is its text and a list of its components. The list is laid out as in libstdc++, which
// reads it, and which may free it outside the request.
#include "libraries/runtime/effects.h"
#include "libraries/runtime/standard.h"

#include <filesystem>

using std::filesystem::path;

/// The components follow it. The lowest bits of a pointer to it hold the kind of the path.
struct path::_List::_Impl {
  static constexpr uintptr_t KindBits = 3;

  alignas(_Cmpt) int size;
  int capacity;

  static _Impl *behind(_Impl *tagged) {
    return reinterpret_cast<_Impl *>(reinterpret_cast<uintptr_t>(tagged) & ~KindBits);
  }
  static _Impl *only(_Type kind) { return reinterpret_cast<_Impl *>(kind); }
  static _Impl *withRoom(int count) {
    return new (operator new(sizeof(_Impl) + count * sizeof(_Cmpt))) _Impl{0, count};
  }
  _Cmpt *first() { return reinterpret_cast<_Cmpt *>(this + 1); }
};

void path::_List::type(_Type kind) noexcept {
  const uintptr_t list = reinterpret_cast<uintptr_t>(_Impl::behind(_M_impl.release()));
  _M_impl.reset(reinterpret_cast<_Impl *>(list | static_cast<uintptr_t>(kind)));
}

path::_List::_List() : _M_impl(_Impl::only(_Type::_Filename)) {}

path::_List::_List(const _List &other) : _M_impl(_Impl::only(other.type())) {
  if (other.begin() == other.end())
    return;
  _M_impl.reset(_Impl::withRoom(other.end() - other.begin()));
  for (const _Cmpt &each : other)
    new (_M_impl->first() + _M_impl->size++) _Cmpt(each.native(), each._M_type(), each._M_pos);
}

void path::_List::_Impl_deleter::operator()(_Impl *tagged) const noexcept {
  if (_Impl *list = _Impl::behind(tagged)) {
    std::destroy_n(list->first(), list->size);
    operator delete(list);
  }
}

auto path::_List::begin() const noexcept -> const_iterator {
  _Impl *list = _Impl::behind(_M_impl.get());
  return list ? list->first() : nullptr;
}

auto path::_List::end() const noexcept -> const_iterator {
  _Impl *list = _Impl::behind(_M_impl.get());
  return list ? list->first() + list->size : nullptr;
}

void path::_M_split_cmpts() {
  const std::string_view text = _M_pathname;
  auto forEachComponent = [&](auto visit) {
    if (text.starts_with('/'))
      visit(0, 1, _Type::_Root_dir);
    // A separator after the last name stands for an empty one.
    for (size_t at = text.find_first_not_of('/'); at != text.npos;) {
      const size_t end = std::min(text.find('/', at), text.size());
      visit(at, end - at, _Type::_Filename);
      at = end == text.size() ? text.npos : std::min(text.find_first_not_of('/', end), text.size());
    }
  };
  int count = 0;
  forEachComponent([&](size_t, size_t, _Type) { ++count; });
  auto &list = _M_cmpts._M_impl;
  if (count < 2)
    return list.reset(
        _List::_Impl::only(text.starts_with('/') ? _Type::_Root_dir : _Type::_Filename));
  list.reset(_List::_Impl::withRoom(count));
  forEachComponent([&](size_t at, size_t length, _Type kind) {
    new (list->first() + list->size++) _Cmpt(text.substr(at, length), kind, at);
  });
}

static path takePath(ptrdiff_t length) {
  std::string text(length, 0);
  __ebb_take_text(text.data(), length);
  return {std::move(text)};
}

extern "C" {

void ebb_make_path(const void *function, path *result, const void *first, const void *second,
                   const void *third, std::error_code *error) {
  __ebb_before_write(error, sizeof *error);
  const ptrdiff_t length = __ebb_fetch_path(function, first, second, third);
  __ebb_after_input(error, sizeof *error);
  new (result) path(takePath(length));
}

void ebb_change_path(const void *function, path *self, uintptr_t first, uintptr_t second) {
  *self = takePath(__ebb_fetch_changed_path(function, self, first, second));
}
}
