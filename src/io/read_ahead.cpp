#include "io/read_ahead.hpp"

#include <algorithm>

#include "model/fuzzing.hpp"

namespace memprof::io {
namespace {
constexpr std::size_t headroom = model::is_fuzzing ? 32 : std::size_t{64} << 10;
constexpr std::size_t block_bytes = model::is_fuzzing ? 512 : std::size_t{1} << 20;
}  // namespace

read_ahead::read_ahead(input_file& file) : _file{file} { start_reading(); }

void read_ahead::start_reading() {
  _next.resize(headroom + block_bytes);
  _reading.start([this] { _next_bytes = _file.read(std::span{_next}.subspan(headroom)); });
}

std::string_view read_ahead::extend(std::string_view unread) {
  _reading.wait();
  _stored_bytes = _file.stored_bytes();
  std::string_view window;
  if (unread.size() <= headroom) {
    auto* const begin = _next.data() + headroom - unread.size();
    std::ranges::copy(unread, begin);
    window = {begin, unread.size() + _next_bytes};
    std::swap(_window, _next);
  } else {  // One value that spans blocks: grow in place.
    if (unread.data() != _window.data()) std::ranges::copy(unread, _window.data());
    _window.resize(unread.size());
    _window.append(std::span{_next}.subspan(headroom, _next_bytes));
    window = {_window.data(), _window.size()};
  }
  start_reading();
  return window;
}

}  // namespace memprof::io
