#pragma once

#include <atomic>

#include "readers/snapshot/device_log.hpp"

// Nearly all of a pickle is events that have no part but numbers, strings and known frames. Any
// thread can take those apart, knowing only which slots of the memo hold the keys. It has to guess
// where an event starts. The guess counts once the decoder, which goes in order, arrives there.

namespace memprof::readers::snapshot {

/// The slots of the memo that the decoder has met as an event's keys and actions.
class slot_words {
 public:
  /// Slots keep their meaning, unless the file stores in one twice. Nothing may be used then.
  void learn(std::span<value const> items);

  std::optional<word> operator[](std::uint32_t slot) const {
    auto const* const pair = &_entries[index_of(slot)];
    auto entry = pair[0].load(std::memory_order_relaxed);
    if (entry >> 8 != slot + std::uint64_t{1}) entry = pair[1].load(std::memory_order_relaxed);
    if (entry >> 8 != slot + std::uint64_t{1}) return std::nullopt;
    return static_cast<word>(entry & 0xFF);
  }

 private:
  static constexpr std::size_t pairs = 1024;
  static std::size_t index_of(std::uint32_t slot) { return slot % pairs * 2; }

  void learn(value const& text);

  std::array<std::atomic<std::uint64_t>, 2 * pairs> _entries{};
};

/// A string, a list of frames or a pool's id, by the bytes that spell it.
struct spelled_value {
  enum class form : std::uint8_t { text, frames, empty_list, numbers };

  std::string_view bytes;
  std::uint64_t first_bytes = 1;  ///< Up to eight, for a quick guess. These two match nothing.
  std::uint64_t first_mask = 0;
  form is = form::text;
  std::uint32_t highest_slot = 0;  ///< Of the frames.
  std::array<std::uint32_t, 2> successors{};
  std::optional<value> meaning{};  ///< The decoder sets it.
};

struct plain_event {
  static constexpr std::size_t most_fresh = 4;
  /// These stand for the values that the event itself adds to the memo; the others are slots.
  static constexpr std::uint32_t first_fresh = UINT32_MAX - most_fresh;
  static constexpr std::uint32_t absent = UINT32_MAX;

  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t run;  ///< How many events follow one another from here on, this one included.

  std::uint32_t highest_slot;  ///< That it fetches, its frames' aside.
  std::uint32_t frames;
  std::uint32_t label;
  std::uint32_t private_pool;
  std::uint32_t fresh_count;
  std::array<std::uint32_t, most_fresh> fresh;  ///< Indices of spelled values.
};

/// The plain events in one block of a pickle after another.
class plain_events {
 public:
  /// It may read this far beyond the block.
  static constexpr std::size_t padding = 512;

  void find(std::string_view block, slot_words const& words);

  /// In the order of the block.
  std::span<plain_event const> all() const { return _events; }
  /// Of some of those. They lack their sites and their private pools.
  std::span<device_log::entry> entries_of(std::span<plain_event const> events) {
    return {&_entries[static_cast<std::size_t>(events.data() - _events.data())], events.size()};
  }
  spelled_value& spelled(std::uint32_t index) { return _spelled[index]; }

 private:
  class parser;

  std::uint32_t index_of(std::string_view bytes, spelled_value::form is);

  model::column<plain_event> _events;
  model::column<device_log::entry> _entries;
  // These last from block to block, so that the decoder looks at each spelling only now and then.
  model::string_table _spellings;
  std::vector<spelled_value> _spelled{1};
  std::size_t _spelled_bytes = 0;
};

}  // namespace memprof::readers::snapshot
