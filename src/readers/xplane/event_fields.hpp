#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "readers/xplane/schema.hpp"
#include "readers/xplane/vocabulary.hpp"

namespace memprof::readers::xplane {

/// One XEvent off the wire, with its stats by role. Of two with one role, the later counts.
class event_fields {
 public:
  explicit event_fields(vocabulary const& words);

  /// Decodes `bytes`, which lie within `readable`.
  /// @throws protozero::exception
  void decode(std::string_view bytes, std::string_view readable);

  std::uint64_t id() const { return _numbers[0]; }
  std::int64_t offset() const { return static_cast<std::int64_t>(_numbers[1]); }
  std::int64_t duration() const { return static_cast<std::int64_t>(_numbers[2]); }

  bool has(stat_role role) const { return (_present >> index(role) & 1) != 0; }
  std::uint32_t present() const { return _present; }
  bool has_any_from(stat_role role) const { return _present >> index(role) != 0; }
  bool comes_after(stat_role role, stat_role other) const {
    return !has(other) || _stats[index(role)].end > _stats[index(other)].end;
  }

  /// The key of the stat's value; 0 if there is none.
  std::uint32_t type(stat_role role) const { return has(role) ? _stats[index(role)].type : 0; }
  /// The value of a number or a reference; the length of a string.
  std::uint64_t bits(stat_role role) const { return _stats[index(role)].bits; }
  std::string_view written(stat_role role) const {
    return {_stats[index(role)].end - bits(role), bits(role)};
  }

  /// 0 unless the stat is an integer.
  std::int64_t operator[](stat_role role) const {
    bool const is_integer = type(role) == key::stat_int64 || type(role) == key::stat_uint64;
    return is_integer ? static_cast<std::int64_t>(bits(role)) : 0;
  }

 private:
  struct stat {
    std::uint64_t bits = 0;
    char const* end = nullptr;
    std::uint32_t type = 0;
  };

  static constexpr std::size_t index(stat_role role) { return static_cast<std::size_t>(role); }

  char const* take_usual_numbers(char const* at, char const* end);
  char const* take_usual_stats(char const* at, char const* end);
  char const* take_any_field(char const* at, char const* end);
  void take_any_stat(std::string_view bytes);

  vocabulary const& _words;
  std::array<std::uint8_t, 128> _roles_of_short_ids{};
  std::array<std::uint64_t, 3> _numbers{};  ///< Fields 1 to 3.
  std::array<stat, static_cast<std::size_t>(stat_role::is_async) + 1> _stats{};
  std::uint32_t _present = 0;
};

}  // namespace memprof::readers::xplane
