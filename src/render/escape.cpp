#include "render/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

namespace memprof::render {
namespace {

constexpr char32_t invalid = 0xFFFFFFFF;

struct character {
  char32_t code;
  std::string_view bytes;
};

character take_character(std::string_view& text) {
  auto const take = [&](char32_t code, std::size_t length) {
    character const taken{code, text.substr(0, length)};
    text.remove_prefix(length);
    return taken;
  };
  auto const lead = static_cast<unsigned char>(text.front());
  auto const length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return take(lead, 1);
  if (length == 1 || length > 4 || length > text.size()) return take(invalid, 1);
  char32_t code = lead & (0x7FU >> length);
  for (auto const next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return take(invalid, 1);
    code = code << 6 | (static_cast<unsigned char>(next) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  bool const valid = code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  return valid ? take(code, length) : take(invalid, 1);
}

/// Whether a terminal would act on the character rather than show it.
bool is_active(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string for_terminal(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    auto const [code, bytes] = take_character(text);
    if (code != invalid && !is_active(code)) {
      out += bytes;
      continue;
    }
    for (auto const byte : bytes) {
      fmt::format_to(std::back_inserter(out), "\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return out;
}

void append_utf8(std::string& out, std::string_view text) {
  while (!text.empty()) {
    auto const [code, bytes] = take_character(text);
    out += code == invalid ? "\uFFFD" : bytes;
  }
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  auto const is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  while (true) {
    auto const plain =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    out.append(text, 0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    auto const [code, bytes] = take_character(text);
    if (code == invalid || is_active(code)) {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}",
                     code == invalid ? 0xFFFDU : unsigned{code});
      continue;
    }
    if (code == '"' || code == '\\') out += '\\';
    out += bytes;
  }
  out += '"';
}

void append_csv_cell(std::string& out, std::string_view text) {
  auto cell = for_terminal(text);
  auto const first = cell.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view{"=+-@"}.find(cell[first]) != std::string_view::npos) {
    cell.insert(0, 1, '\'');
  }
  if (cell.find_first_of(",;\"") == std::string::npos) {
    out += cell;
    return;
  }
  out += '"';
  for (auto const c : cell) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

std::string for_xml(std::string_view text) {
  auto const printable = for_terminal(text);
  std::string out;
  for (std::string_view rest = printable; !rest.empty();) {
    switch (auto const [code, bytes] = take_character(rest); code) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      case '\'': out += "&apos;"; break;
      case 0xFFFE:  // XML has no way to spell these two.
      case 0xFFFF: out += "\uFFFD"; break;
      default: out += bytes;
    }
  }
  return out;
}

std::string for_folded_stack(std::string_view text) {
  std::string out;
  for (auto const c : for_terminal(text)) c == ';' ? out += "\\x3b" : out += c;
  // Flame graph tools take a line that ends in two numbers for a comparison.
  auto const before_number = out.find_last_not_of("0123456789.");
  if (before_number != std::string::npos && out[before_number] == ' ') out[before_number] = '_';
  return out;
}

std::string for_shell(std::string_view text) {
  auto const is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view{"/._-+:,@"}.find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string{text};
  std::string out = "'";
  for (auto const c : for_terminal(text)) out += c == '\'' ? std::string{"'\\''"} : std::string{c};
  return out + "'";
}

}  // namespace memprof::render
