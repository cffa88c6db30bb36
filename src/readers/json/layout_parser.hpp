#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "readers/json/picks.hpp"

namespace memprof::readers::json {

enum class instructions : std::uint8_t { best, portable };

/// The fast way through objects that repeat a few layouts, as a trace's events do.
///
/// All that lies between two values (a comma, spaces, a key, perhaps a brace) is one `separator`.
/// Each is parsed once, and from then on only compared, with those that have followed the separator
/// before.
class layout_parser {
 public:
  explicit layout_parser(picks wanted, instructions allowed = instructions::best);

  /// Takes a comma and an object from the front of `list`, which is valid UTF-8 and padded, and
  /// finds what an `array_parser` would. False at anything wrong or merely unusual.
  bool take_object(std::string_view& list);

  // Of the latest object:
  picked_values const& picked() const { return _picked; }
  /// All values that are arrays or objects, picked or not.
  std::span<std::string_view const> containers() const { return _containers; }
  bool has_escapes() const { return _has_escapes; }

 private:
  enum class level : std::uint8_t { list, outer, inner };

  struct separator {
    std::array<char, padding> bytes{};
    std::uint64_t compared = 0;  ///< A bit for each of them that counts.
    std::uint8_t length = 0;
    level leads_to = level::list;
    std::uint8_t slot = picks::unwanted;  ///< Of the value that follows.
    std::uint32_t filled = 0;             ///< The slots up to that one.
    std::size_t value_length = 0;
    std::uint32_t repeats = 0;
    separator* first_successor = nullptr;
    separator* alternative = nullptr;

    template <typename Blocks>
    bool matches(char const* at) const;
    /// Returns `measured`, the length of its value. Once that has been steady, the processor can
    /// go on to the next separator without waiting for the measurement.
    std::size_t predict_length(std::size_t measured);
  };

  template <typename Blocks>
  bool take_object_with(std::string_view& list);
  bool take_object_with_avx2(std::string_view& list);
  /// Null if there is no separator at `at`, or no room for it.
  separator* learn(separator& before, char const* at);
  bool parse(std::string_view text, separator const& before, separator& found) const;

  picks _wanted;
  bool _uses_avx2 = false;
  std::deque<separator> _separators{1};  ///< The first stands before every object.
  picked_values _picked;
  std::vector<std::string_view> _containers;
  bool _has_escapes = false;
};

}  // namespace memprof::readers::json
