#include "report/data/page_text.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "render/escape.hpp"

namespace memprof::page {

using namespace render;

namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view slashes = "/\\";
constexpr std::string_view digits = "0123456789";
/// What stands between a path and the text around it.
constexpr std::string_view borders = " '\"`()<>,;=";

std::string_view own_home() {
  char const* const set = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::string_view const home = set ? set : "";
  return home.substr(0, home.find_last_not_of('/') + 1);
}

bool holds_homes(std::string_view folder) {
  constexpr auto names = std::to_array<std::string_view>({"home", "homes", "Users", "users"});
  return std::ranges::count(names, folder.substr(0, folder.find_last_not_of(digits) + 1)) > 0;
}

/// The length of the home folder that `text` starts with, or 0. Clusters mount them anywhere, so
/// only `/root` and the own one have to start their path.
std::size_t home_at(std::string_view text, bool starts_path) {
  for (std::string_view const home : {own_home(), std::string_view{"/root"}}) {
    if (!starts_path || home.empty() || !text.starts_with(home)) continue;
    if (text.size() == home.size() || text[home.size()] == '/') return home.size();
  }
  constexpr std::size_t longest = 300;
  text = text.substr(0, longest);
  for (std::size_t start = 0, end = 0; (end = text.find_first_of(slashes, start + 1)) != npos;
       start = end) {
    auto const folder = text.substr(start + 1, end - start - 1);
    // Large sites group their users by an initial or a number.
    bool const is_group = folder.size() == 1 || folder.find_first_not_of(digits) == npos;
    if (holds_homes(folder) || (start > 0 && is_group)) continue;
    return start > 0 ? end : 0;
  }
  return 0;
}

}  // namespace

std::string for_page(std::string_view text) {
  std::string shown;
  std::size_t path_start = 0;
  bool is_below_home = false;
  while (!text.empty()) {
    auto const next = text.front();
    // A project may have a folder `users` of its own.
    bool const may_be_home =
        is_below_home ? text.starts_with("/home/") : slashes.find(next) != npos;
    if (auto const home = may_be_home ? home_at(text, shown.size() == path_start) : 0) {
      shown.resize(path_start);
      shown += '~';
      is_below_home = true;
      text.remove_prefix(home);
      continue;
    }
    shown += next;
    text.remove_prefix(1);
    if (borders.find(next) == npos) continue;
    path_start = shown.size();
    is_below_home = false;
  }
  return for_terminal(shown);
}

}  // namespace memprof::page
