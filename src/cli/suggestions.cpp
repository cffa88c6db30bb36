#include "cli/suggestions.hpp"

#include <array>
#include <numeric>

namespace memprof::cli {
namespace {

/// What people call a task, or what other profilers do; and our command for it.
constexpr auto other_words = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"record", "run"},        {"profile", "run"},       {"summary", "analyze"},
    {"stats", "analyze"},     {"peak", "analyze"},      {"show", "analyze"},
    {"why", "oom"},           {"diagnose", "oom"},      {"explain", "oom"},
    {"leak", "growth"},       {"leaks", "growth"},      {"html", "report"},
    {"view", "report"},       {"flamegraph", "report"}, {"advice", "advise"},
    {"fit", "advise"},        {"estimate", "predict"},  {"simulate", "whatif"},
    {"gate", "check"},        {"compare", "diff"},      {"plot", "timeline"},
    {"tensors", "blocks"},    {"convert", "export"},    {"gpus", "devices"},
    {"version", "--version"},
});

/// How many characters must be added, dropped or changed.
std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> edits(b.size() + 1);
  std::iota(edits.begin(), edits.end(), 0U);
  for (char const c : a) {
    auto diagonal = edits.front()++;
    for (std::size_t i = 1; i < edits.size(); ++i) {
      auto const changed = std::exchange(diagonal, edits[i]) + (c == b[i - 1] ? 0 : 1);
      edits[i] = std::min({changed, edits[i] + 1, edits[i - 1] + 1});
    }
  }
  return edits.back();
}

std::string nearest(std::string_view word, auto const& candidates) {
  std::string best;
  std::size_t fewest = word.size() < 6 ? 2 : 3;
  for (auto const& each : candidates) {
    auto edits = edits_between(word, each.name);
    if (edits == 2 && std::ranges::is_permutation(word, each.name)) edits = 1;  // A swap.
    if (edits < fewest) {
      best = each.name;
      fewest = edits;
    }
  }
  return best;
}

}  // namespace

std::string command_meant(std::span<offered_command const> commands, std::string_view word) {
  if (word.starts_with('-') || word.find_first_of("./0123456789") != std::string_view::npos)
    return {};
  for (auto const& [other, ours] : other_words) {
    if (other == word) return std::string{ours};
  }
  return nearest(word, commands);
}

std::string flag_meant(offered_command const& command, std::string_view word) {
  return word.starts_with("--") ? nearest(word.substr(0, word.find('=')), command.flags.all()) : "";
}

}  // namespace memprof::cli
