#pragma once

#include <xxhash.h>

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <type_traits>

#include "model/large_vector.hpp"
#include "model/number_hash.hpp"

namespace memprof::model {

/// Open addressing from a hash to ids, whose values live elsewhere.
class id_index {
 public:
  static constexpr std::uint32_t vacant = UINT32_MAX;

  /// The id for which `matches` holds; if there is none, registers and returns `fresh`.
  template <typename Hash, typename Matches>
  [[gnu::always_inline]] std::uint32_t find_or_add(Hash hash, std::uint32_t fresh,
                                                   Matches matches) {
    if (_guess < fresh && matches(_guess)) return _guess++;
    if (2 * std::size_t{fresh} >= _slots.size()) grow();
    auto const scattered = scatter(hash());
    auto& entry = _slots[place_of(scattered, matches)];
    if (entry.id == vacant) entry = {scattered, fresh};
    return guess_after(entry.id, _guess);
  }

  /// The same among `count` ids, or `vacant`. It changes nothing but the caller's own `guess`.
  template <typename Hash, typename Matches>
  [[gnu::always_inline]] std::uint32_t find(Hash hash, std::uint32_t count, Matches matches,
                                            std::uint32_t& guess) const {
    if (guess < count && matches(guess)) return guess++;
    auto const id = _slots[place_of(scatter(hash()), matches)].id;
    return id == vacant ? id : guess_after(id, guess);
  }

 private:
  struct slot {
    std::uint32_t hash = 0;
    std::uint32_t id = vacant;
  };

  /// Steps repeat, so values recur in the order of their ids. Guessing that saves two misses.
  static std::uint32_t guess_after(std::uint32_t id, std::uint32_t& guess) {
    constexpr std::uint32_t ids_in_cache = 4096;
    if (id >= ids_in_cache) guess = id + 1;
    return id;
  }

  std::uint32_t scatter(std::uint64_t hash) const {
    return static_cast<std::uint32_t>(hash * _scatter >> 32);
  }

  template <typename Matches>
  [[gnu::always_inline]] std::size_t place_of(std::uint32_t hash, Matches matches) const {
    auto const mask = _slots.size() - 1;
    for (auto at = hash & mask;; at = (at + 1) & mask) {
      auto const& entry = _slots[at];
      if (entry.id == vacant || (entry.hash == hash && matches(entry.id))) return at;
    }
  }

  [[gnu::noinline]] void grow() {
    large_vector<slot> larger(2 * _slots.size());
    auto const mask = larger.size() - 1;
    for (auto const& entry : _slots) {
      if (entry.id == vacant) continue;
      auto at = entry.hash & mask;
      while (larger[at].id != vacant) at = (at + 1) & mask;
      larger[at] = entry;
    }
    _slots = std::move(larger);
  }

  large_vector<slot> _slots = large_vector<slot>(16);
  std::uint32_t _guess = vacant;
  std::uint64_t _scatter = number_hash{}(std::uint64_t{1}) | 1;
};

/// Gives equal records one id. Id 0 is the default record.
template <typename Record, typename Id>
  requires std::has_unique_object_representations_v<Record>
class record_table {
 public:
  record_table() {
    for (std::uint64_t i = 0; i < _factors.size(); ++i) _factors[i] = number_hash{}(i + 2);
    intern({});
  }

  [[gnu::always_inline]] Id intern(Record const& record) {
    auto const sought = std::bit_cast<words>(record);
    auto const id = _index.find_or_add([&] { return hash_of(sought); }, size(),
                                       [&](auto known) { return matches(sought, known); });
    if (id == size()) _records.push_back(std::bit_cast<Record>(sought));
    return Id{id};
  }

  /// As `id_index::find`.
  [[gnu::always_inline]] std::uint32_t find(Record const& record, std::uint32_t& guess) const {
    auto const sought = std::bit_cast<words>(record);
    return _index.find([&] { return hash_of(sought); }, size(),
                       [&](auto known) { return matches(sought, known); }, guess);
  }

  Record operator[](Id id) const { return _records[static_cast<std::uint32_t>(id)]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(_records.size()); }

 private:
  using words = std::array<std::uint32_t, sizeof(Record) / sizeof(std::uint32_t)>;

  // Word by word, since a wider load of fields that were only just stored has to wait for them.
  [[gnu::always_inline]] std::uint64_t hash_of(words const& sought) const {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < sought.size(); ++i) sum += sought[i] * _factors[i];
    return sum ^ sum >> 32;
  }

  [[gnu::always_inline]] bool matches(words const& sought, std::uint32_t known) const {
    auto const stored = std::bit_cast<words>(_records[known]);
    std::uint32_t difference = 0;
    for (std::size_t i = 0; i < sought.size(); ++i) difference |= sought[i] ^ stored[i];
    return difference == 0;
  }

  std::array<std::uint64_t, std::tuple_size_v<words>> _factors{};
  large_vector<Record> _records;
  id_index _index;
};

enum class string_id : std::uint32_t { empty };  // NOLINT(performance-enum-size): an open set

/// Gives equal strings one id. Views stay valid as the table grows.
class string_table {
 public:
  string_table() { intern(""); }

  string_id intern(std::string_view text) {
    auto const id = _index.find_or_add([&] { return XXH3_64bits(text.data(), text.size()); },
                                       size(), [&](auto known) { return _strings[known] == text; });
    if (id == size()) _strings.emplace_back(text);
    return string_id{id};
  }

  /// As `id_index::find`.
  std::uint32_t find(std::string_view text, std::uint32_t& guess) const {
    return _index.find([&] { return XXH3_64bits(text.data(), text.size()); }, size(),
                       [&](auto known) { return _strings[known] == text; }, guess);
  }

  std::string_view operator[](string_id id) const {
    return _strings[static_cast<std::uint32_t>(id)];
  }
  std::uint32_t size() const { return static_cast<std::uint32_t>(_strings.size()); }

 private:
  std::deque<std::string> _strings;
  id_index _index;
};

}  // namespace memprof::model
