#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "memprof/comparison.hpp"
#include "memprof/errors.hpp"

namespace memprof {
namespace {

struct unit {
  std::string_view name;  ///< In lower case.
  std::int64_t factor;
};

constexpr auto size_units = std::to_array<unit>({
    {"", 1},
    {"b", 1},
    {"k", 1LL << 10},
    {"kib", 1LL << 10},
    {"kb", 1'000},
    {"m", 1LL << 20},
    {"mib", 1LL << 20},
    {"mb", 1'000'000},
    {"g", 1LL << 30},
    {"gib", 1LL << 30},
    {"gb", 1'000'000'000},
    {"t", 1LL << 40},
    {"tib", 1LL << 40},
    {"tb", 1'000'000'000'000},
});

constexpr auto time_units = std::to_array<unit>({
    {"ps", 1},
    {"ns", 1'000},
    {"us", 1'000'000},
    {"ms", 1'000'000'000},
    {"s", 1'000'000'000'000},
});

std::string_view take_digits(std::string_view& text) {
  auto const digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// A decimal number times its unit, rounded down. Exact: no floating point.
template <std::size_t Size>
std::optional<std::int64_t> parse_quantity(std::string_view text,
                                           std::array<unit, Size> const& units) {
  auto const whole = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) fraction = take_digits(text = text.substr(1));
  if (text.starts_with(' ')) text.remove_prefix(1);
  auto const found = std::ranges::find_if(units, [&](unit const& each) {
    return std::ranges::equal(text, each.name, {}, [](unsigned char c) { return std::tolower(c); });
  });
  if (found == units.end() || (whole.empty() && fraction.empty())) return std::nullopt;

  std::int64_t value = 0;
  if (!whole.empty() && std::from_chars(whole.begin(), whole.end(), value).ec != std::errc{}) {
    return std::nullopt;
  }
  std::int64_t part = 0;
  for (auto digit = fraction.size(); digit-- > 0;) {
    part = (part + (fraction[digit] - '0') * found->factor) / 10;
  }
  if (value > (INT64_MAX - part) / found->factor) return std::nullopt;
  return value * found->factor + part;
}

}  // namespace

std::int64_t parse_size(std::string_view text) {
  if (auto const bytes = parse_quantity(text, size_units)) return *bytes;
  throw usage_error{"'" + std::string{text} + "' is not a size, such as 4096, 512MiB or 1.5GB"};
}

std::int64_t parse_capacity(std::string_view text) {
  auto const bytes = parse_size(text);
  // A bare number this small counts the GiB of a data sheet, or the MiB of nvidia-smi.
  bool const is_bare = text.find_first_not_of("0123456789. ") == std::string_view::npos;
  if (bytes >= (is_bare ? 1 << 20 : 1 << 10)) return bytes;
  throw usage_error{"'" + std::string{text} + "' is only " + std::to_string(bytes) +
                    " bytes; give a unit, as in 80GiB or 81920MiB"};
}

std::vector<number_range> parse_ranges(std::string_view text) {
  auto rest = text;
  auto const fail = [text] {
    throw usage_error{"'" + std::string{text} + "' is not a list of numbers, such as 3,8-15"};
  };
  auto const take = [&](char mark) {
    bool const found = rest.starts_with(mark);
    if (found) rest.remove_prefix(1);
    return found;
  };
  auto const take_number = [&] {
    auto const digits = take_digits(rest);
    std::int64_t number = 0;
    if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc{}) fail();
    return number;
  };
  std::vector<number_range> ranges;
  while (ranges.empty() || take(',')) {
    auto const first = take_number();
    ranges.push_back({first, take('-') ? take_number() : first});
    if (ranges.back().last < first) fail();
  }
  if (!rest.empty()) fail();
  return ranges;
}

margin parse_margin(std::string_view text) {
  static_assert(margin::percent == 1'000'000, "a megabyte's factor scales the number");
  bool const is_share = text.ends_with('%');
  // Whoever writes 0.02 means 2%, not a fraction of a byte.
  bool const is_bare_fraction = text.find('.') != std::string_view::npos &&
                                text.find_first_not_of("0123456789.") == std::string_view::npos;
  auto const refusal = fmt::format("'{}' is not a share or a size, such as 2% or 64MiB", text);
  if (is_bare_fraction) throw usage_error{refusal};
  try {
    if (!is_share) return {.bytes = parse_size(text)};
    return {.share = parse_size(std::string{text.substr(0, text.size() - 1)} + "MB")};
  } catch (usage_error const&) {
    throw usage_error{refusal};
  }
}

bool contains(std::span<number_range const> ranges, std::int64_t number) {
  return std::ranges::any_of(
      ranges, [number](auto range) { return range.first <= number && number <= range.last; });
}

time_point parse_time(std::string_view text) {
  std::int64_t nanoseconds = 0;
  auto const [end, failure] = std::from_chars(text.begin(), text.end(), nanoseconds);
  if (failure == std::errc{} && end == text.end()) return {time_point::clock::file_ns, nanoseconds};
  if (auto const picoseconds = parse_quantity(text, time_units)) {
    return {time_point::clock::trace_ps, *picoseconds};
  }
  throw usage_error{"'" + std::string{text} +
                    "' is not a time, such as 12.5ms from the start, or a time_ns from the output"};
}

}  // namespace memprof
