#include "job/options/cards.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "memprof/errors.hpp"

namespace memprof::jobs {
namespace {

struct card {
  std::string_view name;
  std::int64_t mebibytes;
};

/// What PyTorch reports as `total_memory`. docs/cards.md gives the source of each figure.
constexpr auto cards = std::to_array<card>({
    {"T4", 14'909},
    {"V100-16GB", 16'130},
    {"V100-32GB", 32'501},
    {"A10G", 22'587},
    {"L4", 22'558},
    {"L40S", 45'486},
    {"A100-40GB", 40'325},
    {"A100-80GB", 81'051},
    {"H100-80GB", 80'998},
    {"H100-NVL", 95'232},
    {"H200", 143'156},
    {"B200", 182'642},
    {"RTX-3090", 24'125},
    {"RTX-4090", 24'078},
    {"RTX-5090", 32'120},
    {"RTX-A6000", 48'670},
    {"MI300X", 196'592},
});

/// So that `h100 80gb` is `H100-80GB`.
std::string spelt_plainly(std::string_view name) {
  std::string plain;
  for (char const each : name) {
    auto const c = static_cast<unsigned char>(each);
    if (std::isalnum(c) != 0) plain += static_cast<char>(std::toupper(c));
  }
  return plain;
}

}  // namespace

std::vector<std::string_view> card_names() {
  std::vector<std::string_view> names(cards.size());
  std::ranges::transform(cards, names.begin(), &card::name);
  return names;
}

std::optional<std::int64_t> capacity_of_card(std::string_view text) {
  if (text.empty() || std::isalpha(static_cast<unsigned char>(text.front())) == 0)
    return std::nullopt;
  auto const wanted = spelt_plainly(text);
  std::vector<std::string_view> models;
  for (auto const& [name, mebibytes] : cards) {
    if (spelt_plainly(name) == wanted) return mebibytes << 20;
    if (spelt_plainly(name.substr(0, name.find('-'))) == wanted) models.push_back(name);
  }
  if (!models.empty())
    throw usage_error{fmt::format("'{}' may mean {}", text, fmt::join(models, " or "))};
  throw usage_error{fmt::format("'{}' is not a size, such as 80GiB, or one of the cards {}", text,
                                fmt::join(card_names(), ", "))};
}

}  // namespace memprof::jobs
