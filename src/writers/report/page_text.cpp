#include "writers/report/page_text.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "writers/escape.hpp"

namespace memprof::writers::report {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view slashes = "/\\";
/// What stands between a path and the text around it.
constexpr std::string_view borders = " '\"`()<>,;=";

std::string_view own_home() {
  char const* const set = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::string_view const home = set ? set : "";
  return home.substr(0, home.find_last_not_of('/') + 1);
}

/// The length of the home folder that `text` starts with, or 0. Clusters mount them anywhere, so
/// only `/root` and the own one have to start their path.
std::size_t home_at(std::string_view text, bool starts_path) {
  for (std::string_view const home : {own_home(), std::string_view{"/root"}}) {
    if (!starts_path || home.empty() || !text.starts_with(home)) continue;
    if (text.size() == home.size() || text[home.size()] == '/') return home.size();
  }
  constexpr auto parents = std::to_array<std::string_view>({"home", "homes", "Users", "users"});
  constexpr std::size_t longest = 300;
  text = text.substr(0, longest);
  auto const parent_end = text.find_first_of(slashes, 1);
  if (parent_end == npos || std::ranges::count(parents, text.substr(1, parent_end - 1)) == 0)
    return 0;
  auto const end = text.find_first_of(slashes, parent_end + 1);
  return end == npos ? 0 : end;
}

}  // namespace

std::string for_page(std::string_view text) {
  std::string shown;
  std::size_t path_start = 0;
  while (!text.empty()) {
    auto const next = text.front();
    if (auto const home =
            slashes.find(next) == npos ? 0 : home_at(text, shown.size() == path_start)) {
      shown.resize(path_start);
      shown += '~';
      text.remove_prefix(home);
      continue;
    }
    shown += next;
    text.remove_prefix(1);
    if (borders.find(next) != npos) path_start = shown.size();
  }
  return for_terminal(shown);
}

}  // namespace memprof::writers::report
