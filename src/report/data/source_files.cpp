#include "report/data/source_files.hpp"

#include <algorithm>
#include <fstream>
#include <span>

#include "io/access.hpp"
#include "memprof/errors.hpp"

namespace memprof::page {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view blanks = " \t\r\f";
constexpr std::uintmax_t largest_source = 16 << 20;
constexpr std::size_t longest_line = 200;

std::string_view trimmed(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  return line.substr(std::min(line.find_first_not_of(blanks), line.size()));
}

/// The name that a statement like `def name(` defines; else empty.
std::string_view defined_by(std::string_view statement, std::string_view keyword) {
  if (statement.starts_with("async ")) statement = trimmed(statement.substr(6));
  if (!statement.starts_with(keyword)) return {};
  statement = trimmed(statement.substr(keyword.size()));
  return statement.substr(0, statement.find_first_of("(:[ "));
}

/// The last of `lines`, and then the statements that it is indented under, innermost first.
std::vector<std::string_view> enclosing(std::span<std::string const> lines) {
  std::vector<std::string_view> found;
  auto least = std::string::npos;
  for (auto line = lines.rbegin(); line != lines.rend() && least > 0; ++line) {
    auto const indent = line->find_first_not_of(blanks);
    // A bracket that ends a long signature stands as far left as its `def`.
    if (indent >= least || (*line)[indent] == '#' || (*line)[indent] == ')') continue;
    least = indent;
    found.push_back(trimmed(*line));
  }
  return found;
}

}  // namespace

source_files::source_files(std::vector<std::string> const& folders) {
  for (auto const& folder : folders) {
    std::error_code failure;
    _folders.push_back(fs::canonical(folder, failure));
    if (failure || !fs::is_directory(_folders.back(), failure))
      throw usage_error{"--source: " + folder + " is no folder"};
  }
}

std::optional<fs::path> source_files::locate(std::string path, bool is_users) const {
  std::ranges::replace(path, '\\', '/');
  for (std::size_t start = 0; start < path.size(); start = path.find('/', start) + 1) {
    for (auto const& folder : _folders) {
      std::error_code failure;
      auto found = fs::canonical(folder / path.substr(start), failure);
      bool const is_inside = std::ranges::mismatch(folder, found).in1 == folder.end();
      if (!failure && is_inside && found.extension() == ".py" &&
          fs::file_size(found, failure) <= largest_source)
        return found;
    }
    if (!is_users || path.find('/', start) == std::string::npos) break;
  }
  return std::nullopt;
}

std::optional<source_line> source_files::find(std::string_view file, bool is_users,
                                              std::uint32_t line, std::string_view function) {
  if (_folders.empty() || !file.ends_with(".py")) return std::nullopt;
  auto const [known, is_new] = _files.try_emplace(std::string{file});
  auto& [lines, limit] = known->second;
  if (auto const path = is_new ? locate(known->first, is_users) : std::nullopt) {
    std::ifstream in{*path};
    for (std::string each; std::getline(in, each);) lines.push_back(std::move(each));
    limit = io::access_limit_of(*path);
  }
  if (line == 0 || line > lines.size()) return std::nullopt;
  // A profiler trace gives a function's first line, which may be a decorator's.
  while (line < lines.size() && trimmed(lines[line - 1]).starts_with('@')) ++line;

  auto const around = enclosing(std::span{lines}.first(line));
  auto const definition = std::ranges::find_if(
      around, [](auto statement) { return !defined_by(statement, "def ").empty(); });
  bool const is_in_function = definition != around.end();
  bool const has_no_def = function.starts_with('<') && function != "<module>";
  if (!has_no_def && function != (is_in_function ? defined_by(*definition, "def ") : "<module>"))
    return std::nullopt;

  _has_found_any = true;
  if (limit && std::ranges::count(_limits, *limit) == 0) _limits.push_back(*limit);
  bool const may_be_method = is_in_function && !has_no_def && definition + 1 != around.end();
  // A function's first line allocates nothing: the trace has no closer one, or the file has
  // changed.
  auto const text = trimmed(lines[line - 1]);
  return source_line{defined_by(text, "def ").empty() ? text.substr(0, longest_line) : "",
                     may_be_method ? defined_by(definition[1], "class ") : ""};
}

}  // namespace memprof::page
