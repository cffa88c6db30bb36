#include "questions/whatif/allocator/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "memprof/errors.hpp"

namespace memprof::questions::whatif {
namespace {

using division_table = decltype(settings::divisions);

class settings_parser {
 public:
  settings_parser(std::string_view text, bool skips_others)
      : _text{text}, _skips_others{skips_others} {
    std::erase(_text, ' ');
  }

  settings parse() {
    settings chosen;
    _rest = _text;
    if (_rest == "default") return chosen;
    while (!_rest.empty()) {
      read_option(chosen);
      if (!_rest.empty()) expect(',');
    }
    return chosen;
  }

  /// Those that `parse` passed over.
  std::vector<std::string_view> const& others() const { return _others; }

 private:
  void read_option(settings& chosen) {
    auto const key = word();
    expect(':');
    if (key == "expandable_segments") {
      auto const value = word();
      if (value != "True" && value != "False") fail("expandable_segments takes True or False");
      chosen.expandable = value == "True";
    } else if (key == "max_split_size_mb") {
      auto const size = number();
      if (size < large_segment / mib) fail("max_split_size_mb must be at least 20");
      chosen.max_split_size = std::min(size, largest_device / mib) * mib;
    } else if (key == "max_non_split_rounding_mb") {
      auto const size = number();
      if (size < large_segment / mib) fail("max_non_split_rounding_mb must be at least 20");
      chosen.max_non_split_rounding = std::min(size, largest_device / mib) * mib;
    } else if (key == "roundup_power2_divisions") {
      chosen.divisions = read_divisions();
    } else if (key == "backend") {
      if (word() != "native") fail("only the native backend is modelled");
    } else if (key.starts_with("pinned_") || key.starts_with("release_lock_on_")) {
      word();  // These move no block on the device.
    } else if (_skips_others) {
      _others.push_back(key);
      word();
    } else {
      fail(
          fmt::format("{} is not modelled; expandable_segments, max_split_size_mb, "
                      "max_non_split_rounding_mb and roundup_power2_divisions are",
                      key));
    }
  }

  /// One number, or a list like `[256:1,512:2,>:4]`, whose first entry also covers all below it.
  division_table read_divisions() {
    division_table table{};
    if (!accept('[')) {
      table.fill(parts(false));
      return table;
    }
    std::optional<std::ptrdiff_t> previous;
    while (!accept(']')) {
      if (accept('>')) {
        expect(':');
        std::fill(table.begin() + previous.value_or(0) + 1, table.end(), parts(true));
      } else {
        auto const size_mb = static_cast<std::uint64_t>(number());
        if (!std::has_single_bit(size_mb)) fail("each size in the list must be a power of two");
        expect(':');
        auto const index = std::min<std::ptrdiff_t>(std::countr_zero(size_mb), 15);
        std::fill(table.begin() + (previous ? index : 0), table.begin() + index + 1, parts(true));
        previous = index;
      }
      if (!_rest.starts_with(']')) expect(',');
    }
    return table;
  }

  std::int64_t parts(bool may_be_zero) {
    auto const count = number();
    if (!std::has_single_bit(static_cast<std::uint64_t>(count)) && (count != 0 || !may_be_zero)) {
      fail("divisions must be a power of two");
    }
    // PyTorch ignores a single division, and any that would be under its least block.
    return count == 1 || count > largest_device / least_block ? 0 : count;
  }

  std::int64_t number() {
    auto const digits = word();
    std::int64_t value = -1;
    auto const* const end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, value).ptr != end || value < 0) {
      fail(fmt::format("'{}' is not a whole number", digits));
    }
    return value;
  }

  std::string_view word() {
    auto const found = _rest.substr(0, _rest.find_first_of(",:[]"));
    _rest.remove_prefix(found.size());
    return found;
  }

  bool accept(char mark) {
    if (!_rest.starts_with(mark)) return false;
    _rest.remove_prefix(1);
    return true;
  }

  void expect(char mark) {
    if (accept(mark)) return;
    fail(fmt::format("'{}' must follow '{}'", mark, _text.substr(0, _text.size() - _rest.size())));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw usage_error{fmt::format("allocator setting '{}': {}", _text, cause)};
  }

  std::string _text;
  bool _skips_others;
  std::string_view _rest;
  std::vector<std::string_view> _others;
};

std::string divisions_text(division_table const& table) {
  auto last = table.size() - 1;  // Where the final run of equal entries starts.
  while (last > 0 && table[last - 1] == table.back()) --last;
  if (last == 0) return fmt::to_string(table.back());
  std::size_t first = 0;  // Where the opening run ends.
  while (table[first + 1] == table.front()) ++first;
  std::string text = "[";
  for (auto i = first; i < last; ++i) text += fmt::format("{}:{},", 1U << i, table[i]);
  return fmt::format("{}>:{}]", text, table.back());
}

}  // namespace

settings parse_settings(std::string_view text) { return settings_parser{text, false}.parse(); }

std::optional<stated_settings> read_stated_settings(std::string_view text) {
  settings_parser parser{text, true};
  try {
    auto const chosen = parser.parse();
    // Garbage collection needs a memory fraction, which only limits what is reserved.
    auto const moves_blocks = [](std::string_view key) {
      return key != "garbage_collection_threshold" && key != "per_process_memory_fraction";
    };
    return {{chosen, std::ranges::any_of(parser.others(), moves_blocks)}};
  } catch (usage_error const&) {
    return std::nullopt;
  }
}

std::string to_text(settings const& chosen) {
  std::vector<std::string> options;
  if (chosen.expandable) options.emplace_back("expandable_segments:True");
  if (chosen.max_split_size != unlimited) {
    options.push_back(fmt::format("max_split_size_mb:{}", chosen.max_split_size / mib));
  }
  if (chosen.max_non_split_rounding != large_segment) {
    options.push_back(
        fmt::format("max_non_split_rounding_mb:{}", chosen.max_non_split_rounding / mib));
  }
  if (chosen.divisions != division_table{}) {
    options.push_back("roundup_power2_divisions:" + divisions_text(chosen.divisions));
  }
  return options.empty() ? "default" : fmt::to_string(fmt::join(options, ","));
}

confirmation confirmation_of(settings const& chosen) {
  if (chosen == settings{}) return confirmation::confirmed;
  return chosen == settings{.expandable = true} ? confirmation::partly : confirmation::unconfirmed;
}

}  // namespace memprof::questions::whatif
