#include "render/data/pickler.hpp"

#include <bit>
#include <utility>

namespace memprof::render {
namespace {

constexpr char memoize = '\x94';

void append(std::string& out, char opcode, std::uint64_t operand, std::size_t bytes) {
  out += opcode;
  for (std::size_t i = 0; i < bytes; ++i) out += static_cast<char>(operand >> 8 * i);
}

}  // namespace

pickler::pickler(std::ostream& out) : _out{out} { _out << "\x80\x04"; }

void pickler::put(std::int64_t number) {
  auto const bits = static_cast<std::uint64_t>(number);
  if (std::in_range<std::uint8_t>(number)) {
    _frame.add('K', bits, 1);
  } else if (std::in_range<std::uint16_t>(number)) {
    _frame.add('M', bits, 2);
  } else if (std::in_range<std::int32_t>(number)) {
    _frame.add('J', bits, 4);
  } else {
    auto const bytes = static_cast<std::size_t>(std::bit_width(number < 0 ? ~bits : bits)) / 8 + 1;
    _frame += '\x8a';
    _frame.add(static_cast<char>(bytes), bits, bytes);
  }
}

pickler::slot pickler::put_fresh(std::string_view text) {
  bool const is_short = text.size() < 256;
  _frame.add(is_short ? '\x8c' : 'X', text.size(), is_short ? 1 : 4);
  _frame += text;
  _frame += memoize;
  return _slots++;
}

void pickler::put_pair(std::int64_t first, std::int64_t second) {
  put(first);
  put(second);
  memoise('\x86');
}

std::string pickler::fetch(slot memoised) {
  if (!std::in_range<std::uint32_t>(memoised)) {
    throw std::length_error{"a pickle cannot hold this many events; use more ranks"};
  }
  std::string opcode;
  append(opcode, memoised < 256 ? 'h' : 'j', memoised, memoised < 256 ? 1 : 4);
  return opcode;
}

pickler::slot pickler::memoise(char opcode) {
  _frame += opcode;
  _frame += memoize;
  return _slots++;
}

pickler::slot pickler::open_dict() {
  end_full_frame();
  auto const memoised = memoise('}');
  _frame += '(';
  return memoised;
}

void pickler::open_unshared_dict() {
  end_full_frame();
  _frame += "}(";
}

void pickler::list::next() {
  if (_items % 1000 == 0) _out._frame += _items == 0 ? "(" : "e(";
  ++_items;
}

pickler::slot pickler::list::close() {
  if (_items > 0) _out._frame += 'e';
  return _slot;
}

void pickler::end_full_frame() {
  if (_frame.bytes().size() >= std::size_t{64} << 10) write_frame();
}

void pickler::write_frame() {
  std::string header;
  append(header, '\x95', _frame.bytes().size(), 8);
  _out << header << _frame.bytes();
  _frame.clear();
}

void pickler::finish() {
  _frame += '.';
  write_frame();
}

}  // namespace memprof::render
