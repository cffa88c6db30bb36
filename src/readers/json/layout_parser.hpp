#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "readers/json/parser.hpp"

namespace memprof::readers::json {

/// The fast way through objects that repeat a few layouts, as a trace's events do.
///
/// All that lies between two values (a comma, spaces, a key, perhaps a brace) is one `joint`. Each
/// is parsed once, and from then on only compared, with those that have followed the joint before.
class layout_parser {
 public:
  /// The member `opened` has its own members listed, as by an `array_parser`.
  explicit layout_parser(std::string opened) : _opened{std::move(opened)} {}

  /// Visits the objects of the padded `list`, each of which follows a comma, just as an
  /// `array_parser` would. False, perhaps after some visits, at anything wrong or merely unusual.
  bool for_each_object(std::string_view list, array_parser::visitor const& visit);

 private:
  enum class level : std::uint8_t { list, outer, inner };

  struct joint {
    std::array<char, padding> bytes{};
    std::uint64_t compared = 0;  ///< A bit for each of them that counts.
    std::uint8_t length = 0;
    std::uint8_t key_offset = 0;
    std::uint8_t key_length = 0;
    level leads_to = level::list;
    joint* first_successor = nullptr;
    joint* alternative = nullptr;

    bool matches(char const* at) const;
  };

  /// Null if there is no joint at `at`, or no room for it.
  joint* find_or_learn(joint& before, char const* at);
  joint* learn(joint& before, char const* at);
  bool parse(std::string_view text, level from, joint& found) const;

  std::string _opened;
  std::deque<joint> _joints{1};  ///< The first stands before every object.
  std::vector<member> _outer;
  std::vector<member> _inner;
};

}  // namespace memprof::readers::json
