#include "ptx_sim/lexer.hpp"

#include <algorithm>
#include <charconv>

#include "ptx_sim/stop.hpp"

namespace ptx_sim {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.' ||
         c == '%' || c == '$';
}

}  // namespace

std::string_view lexer::take() {
  if (_next.empty()) stop("the PTX ends too early");
  std::string_view const token = _next;
  advance();
  return token;
}

bool lexer::accept(std::string_view token) {
  if (_next != token) return false;
  advance();
  return true;
}

void lexer::expect(std::string_view token) {
  if (!accept(token)) stop("unsupported PTX: expected '{}' but found '{}'", token, _next);
}

bool lexer::at_integer() const { return !_next.empty() && (is_digit(_next[0]) || _next[0] == '-'); }

std::uint64_t lexer::take_integer() {
  std::string_view const token = take();
  std::string_view digits = token;
  bool const negative = digits.starts_with('-');
  if (negative) digits.remove_prefix(1);
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (digits.starts_with("0x")) {
    digits.remove_prefix(2);
    base = 16;
  }
  std::uint64_t value = 0;
  auto const [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) stop("unsupported literal '{}'", token);
  return negative ? -value : value;
}

void lexer::advance() {
  for (;;) {
    while (!_rest.empty() && is_space(_rest.front())) _rest.remove_prefix(1);
    if (!_rest.starts_with("//")) break;
    _rest.remove_prefix(std::min(_rest.find('\n'), _rest.size()));
  }
  std::size_t length = _rest.empty() ? 0 : 1;
  if (length != 0 && (is_word(_rest[0]) || _rest[0] == '-')) {
    while (length < _rest.size() && is_word(_rest[length])) ++length;
  }
  _next = _rest.substr(0, length);
  _rest.remove_prefix(length);
}

}  // namespace ptx_sim
