#include <charconv>

#include "questions/compare/pairing.hpp"

namespace memprof::questions {
namespace {

constexpr auto npos = std::string_view::npos;

label_part part_of(std::string_view text) {
  for (auto colon = text.find(':'); colon != npos; colon = text.find(':', colon + 1)) {
    std::uint32_t line = 0;
    auto const [end, failure] = std::from_chars(text.begin() + colon + 1, text.end(), line);
    auto const file = text.substr(0, colon);
    // A TensorFlow tensor is also called `name:0`, but is no file.
    if (failure == std::errc{} && end != text.end() && *end == ' ' &&
        file_name(file).find_first_of(".<") != npos) {
      return {file, line, {end, text.end()}};
    }
  }
  constexpr std::string_view python = ".py";
  auto const at = text.ends_with(python) ? text.size() - python.size() : text.find(".py ");
  if (at == npos) return {{}, 0, text};
  return {text.substr(0, at + python.size()), 0, text.substr(at + python.size())};
}

}  // namespace

std::vector<label_part> parts_of(std::string_view label) {
  constexpr std::size_t separator_size = 3;
  std::vector<label_part> parts;
  while (!label.empty()) {
    auto const separator = std::min(label.find(" > "), label.find(" < "));
    auto const size = separator == npos ? label.size() : separator + separator_size;
    parts.push_back(part_of(label.substr(0, size)));
    label.remove_prefix(size);
  }
  return parts;
}

std::string_view file_name(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string without_folders(std::string_view label) {
  std::string text;
  for (auto const& [file, line, rest] : parts_of(label)) {
    text += file_name(file);
    if (line > 0) text.append(":").append(std::to_string(line));
    text += rest;
  }
  return text;
}

}  // namespace memprof::questions
