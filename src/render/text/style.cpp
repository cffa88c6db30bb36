#include "render/text/style.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

namespace memprof::render {
namespace {

int const columns_slot = std::ios_base::xalloc();
int const colour_slot = std::ios_base::xalloc();

std::string_view longest_path_in(std::string_view text) {
  std::string_view longest;
  for (std::size_t start = 0; start < text.size();) {
    auto const word = text.substr(start, text.find(' ', start) - start);
    if (word.find('/') != std::string_view::npos && word.size() > longest.size()) longest = word;
    start += word.size() + 1;
  }
  return longest;
}

}  // namespace

void set_style(std::ostream& out, text_style style) {
  out.iword(columns_slot) = static_cast<long>(style.columns);
  out.iword(colour_slot) = style.has_colour ? 1 : 0;
}

text_style style_of(std::ostream& out) {
  return {static_cast<std::size_t>(out.iword(columns_slot)), out.iword(colour_slot) != 0};
}

std::string painted(std::ostream& out, tone how, std::string_view text) {
  constexpr std::array codes{"1", "2", "1;32", "1;33", "1;31", "36"};
  if (!style_of(out).has_colour || text.empty()) return std::string{text};
  return fmt::format("\033[{}m{}\033[0m", codes[static_cast<std::size_t>(how)], text);
}

std::string with_shorter_path(std::string_view text, std::size_t width) {
  auto const path = longest_path_in(text);
  if (width_of(text) <= width || path.empty()) return std::string{text};
  auto const excess = width_of(text) - width;
  auto cut = path.find('/');
  // The mark that replaces the folders takes one column itself.
  while (width_of(path.substr(0, cut)) <= excess && cut != path.rfind('/'))
    cut = path.find('/', cut + 1);
  if (cut <= 1) return std::string{text};
  auto const start = static_cast<std::size_t>(path.data() - text.data());
  return fmt::format("{}…{}", text.substr(0, start), text.substr(start + cut));
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace memprof::render
