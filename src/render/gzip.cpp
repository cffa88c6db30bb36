#include "render/gzip.hpp"

#include <isa-l/igzip_lib.h>

#include <array>
#include <sstream>

#include "memprof/errors.hpp"

namespace memprof::render {

gzip_stream::gzip_stream(std::ostream& out)
    : _out{out}, _state{std::make_unique<isal_zstream>()}, _tables(ISAL_DEF_LVL3_DEFAULT) {
  isal_deflate_init(_state.get());
  _state->gzip_flag = IGZIP_GZIP;
  _state->level = 3;  // At 1 and 2, the bytes now and then depend on where `_state` lies.
  _state->level_buf = _tables.data();
  _state->level_buf_size = ISAL_DEF_LVL3_DEFAULT;
}

gzip_stream::~gzip_stream() = default;

void gzip_stream::write(std::string_view bytes, bool are_last) {
  std::array<char, 1U << 14U> packed{};
  while (are_last ? _state->internal_state.state != ZSTATE_END : !bytes.empty()) {
    auto const part = bytes.substr(0, UINT32_MAX);
    _state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(part.data()));
    _state->avail_in = static_cast<std::uint32_t>(part.size());
    _state->end_of_stream = are_last && part.size() == bytes.size() ? 1 : 0;
    _state->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
    _state->avail_out = packed.size();
    if (isal_deflate(_state.get()) != COMP_OK) throw output_error{"compression failed"};
    _out.write(packed.data(), std::ssize(packed) - _state->avail_out);
    bytes.remove_prefix(part.size() - _state->avail_in);
  }
}

std::string gzip(std::string_view bytes) {
  std::ostringstream out;
  gzip_stream{out}.write(bytes, true);
  return std::move(out).str();
}

}  // namespace memprof::render
