#include "readers/snapshot/plain_events.hpp"

#include <cstring>

#include "readers/snapshot/opcodes.hpp"
#include "readers/unaligned.hpp"

namespace memprof::readers::snapshot {

namespace {

/// Of the first bytes of a word.
std::uint64_t mask_of(std::size_t bytes) {
  return bytes >= 8 ? UINT64_MAX : (std::uint64_t{1} << 8 * bytes) - 1;
}

}  // namespace

void slot_words::learn(value const& text) {
  if (text.type != kind::text || text.memo_slot >= plain_event::first_fresh ||
      (*this)[text.memo_slot])
    return;
  auto* const pair = &_entries[index_of(text.memo_slot)];
  pair[1].store(pair[0].load(std::memory_order_relaxed), std::memory_order_relaxed);
  pair[0].store(
      (text.memo_slot + std::uint64_t{1}) << 8 | static_cast<std::uint64_t>(word_of(text)),
      std::memory_order_relaxed);
}

void slot_words::learn(std::span<value const> items) {
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    learn(items[i]);
    if (word_of(items[i]) == word::action) learn(items[i + 1]);
  }
}

/// Each function returns whether what comes next is plain, and steps over it if so.
class plain_events::parser {
 public:
  parser(plain_events& found, std::string_view block, slot_words const& words)
      : _found{found}, _block{block}, _end{block.end()}, _words{words} {}

  [[gnu::always_inline]] bool take_event(std::size_t begin, plain_event& event,
                                         device_log::entry& entry) {
    _at = _block.data() + begin + open_dict.size();
    entry = {};
    event.highest_slot = event.fresh_count = 0;
    event.frames = event.label = event.private_pool = plain_event::absent;
    for (auto& guess : _keys) {
      if ((number_at<std::uint64_t>(_at) & guess.mask) == guess.bytes) {
        _at += guess.length;
      } else if (take(opcode::set_items)) {
        event.begin = static_cast<std::uint32_t>(begin);
        event.end = static_cast<std::uint32_t>(_at - _block.data());
        return _at <= _end && entry.action != word::none;
      } else if (!take_key(guess)) {
        return false;
      }
      if (_at >= _end || !take_value(guess.meaning, event, entry)) return false;
    }
    return false;
  }

 private:
  using form = spelled_value::form;

  /// At first it matches nothing.
  struct spelled_key {
    std::uint64_t bytes = 1;
    std::uint64_t mask = 0;
    std::size_t length = 0;
    word meaning = word::none;
  };

  static constexpr std::size_t most_items = 32;

  bool take(opcode code) {
    bool const is_next = static_cast<opcode>(*_at) == code;
    _at += is_next ? 1 : 0;
    return is_next;
  }

  [[gnu::always_inline]] bool take_slot(std::uint32_t& slot) {
    if (static_cast<opcode>(*_at) == opcode::get4) {
      slot = number_at<std::uint32_t>(_at + 1);
      _at += 5;
      return slot < plain_event::first_fresh;
    }
    if (static_cast<opcode>(*_at) != opcode::get1) return false;
    slot = number_at<std::uint8_t>(_at + 1);
    _at += 2;
    return true;
  }

  [[gnu::always_inline]] std::optional<word> take_word() {
    std::uint32_t slot = 0;
    return take_slot(slot) ? _words[slot] : std::nullopt;
  }

  [[gnu::always_inline]] bool take_integer(auto& target) {
    std::int64_t number = 0;
    auto const length = usual_integer(_at, number);
    if (length > 0) target = static_cast<std::remove_reference_t<decltype(target)>>(number);
    _at += length;
    return length > 0;
  }

  bool take_key(spelled_key& key) {
    auto const* const start = _at;
    auto const meaning = take_word();
    if (!meaning) return false;
    auto const length = static_cast<std::size_t>(_at - start);
    key = {number_at<std::uint64_t>(start) & mask_of(length), mask_of(length), length, *meaning};
    return true;
  }

  [[gnu::always_inline]] bool take_value(word key, plain_event& event, device_log::entry& entry) {
    // No jump table, which is predicted less well.
    if (key <= word::time_us && key != word::none) {
      if (key == word::action)
        return (entry.action = take_word().value_or(word::none)) != word::none;
      if (key == word::addr) return entry.has_address = take_integer(entry.address);
      if (key == word::stream) return take_integer(entry.stream);
      return take_integer(key == word::size ? entry.size : entry.time_us);
    }
    if (key == word::frames) return take_object(event, event.frames);
    if (key == word::user_metadata) return take_object(event, event.label);
    if (key == word::pool_id) return entry.names_pool = take_object(event, event.private_pool);
    if (key == word::device_free) return take_integer(entry.device_free);
    std::uint32_t unused = 0;
    return take_object(event, unused) || take_integer(unused) || take(opcode::none);
  }

  [[gnu::always_inline]] bool take_object(plain_event& event, std::uint32_t& source) {
    if (auto const code = static_cast<opcode>(*_at); code == opcode::get1 || code == opcode::get4) {
      if (!take_slot(source)) _at = _end;
      event.highest_slot = std::max(event.highest_slot, source);
      return true;
    }
    if (event.fresh_count == plain_event::most_fresh) return false;
    auto const index = take_fresh(_latest[event.fresh_count]);
    source = plain_event::first_fresh + event.fresh_count;
    event.fresh[event.fresh_count] = index;
    event.fresh_count += index != 0 ? 1 : 0;
    return index != 0;
  }

  /// Values come in the order of the step before, so a guess usually saves the search. 0 if the
  /// next is of another kind.
  [[gnu::always_inline]] std::uint32_t take_fresh(std::uint32_t& latest) {
    auto const& all = _found._spelled;
    for (auto const index : all[latest].successors) {
      auto const& guess = all[index];
      auto const length = guess.bytes.size();
      if ((number_at<std::uint64_t>(_at) & guess.first_mask) != guess.first_bytes ||
          _at + length > _end ||
          (length > 8 && std::memcmp(_at + 8, &guess.bytes[8], length - 8) != 0)) {
        continue;
      }
      _at += length;
      return latest = index;
    }
    return look_up_fresh(latest);
  }

  std::uint32_t look_up_fresh(std::uint32_t& latest) {
    auto const* const begin = _at;
    std::uint32_t highest_slot = 0;
    auto const is = take_memoized(highest_slot);
    if (!is || _at > _end) {
      _at = begin;
      return 0;
    }
    auto const index = _found.index_of({begin, _at}, *is);
    _found._spelled[index].highest_slot = highest_slot;
    auto& successors = _found._spelled[latest].successors;
    successors = {index, successors[0]};
    return latest = index;
  }

  std::optional<form> take_memoized(std::uint32_t& highest_slot) {
    if (take(opcode::text1)) {
      _at += 1 + number_at<std::uint8_t>(_at);
      return take(opcode::memoize) ? std::optional{form::text} : std::nullopt;
    }
    if (std::int64_t part = 0; take_integer(part)) {
      bool const is_a_pair = take_integer(part) && take(opcode::tuple2) && take(opcode::memoize);
      return is_a_pair ? std::optional{form::numbers} : std::nullopt;
    }
    if (!take(opcode::empty_list) || !take(opcode::memoize)) return std::nullopt;
    std::uint32_t slot = 0;
    if (!take(opcode::mark)) {  // One frame or none. In the latter case a key or the end follows.
      auto const* const after = _at;
      if (take_slot(highest_slot) && take(opcode::append)) return form::frames;
      _at = after;
      return form::empty_list;
    }
    auto const* const first = _at;
    while (_at < _end && take_slot(slot)) highest_slot = std::max(highest_slot, slot);
    bool const is_whole = _at > first && slot < plain_event::first_fresh && take(opcode::appends);
    return is_whole ? std::optional{form::frames} : std::nullopt;
  }

  plain_events& _found;
  std::string_view _block;
  char const* _at = nullptr;
  char const* _end;
  slot_words const& _words;
  std::array<spelled_key, most_items> _keys{};  ///< Of the dict before.
  std::array<std::uint32_t, plain_event::most_fresh> _latest{};
};

std::uint32_t plain_events::index_of(std::string_view bytes, spelled_value::form is) {
  auto const spelling = _spellings.intern(bytes);
  auto const index = static_cast<std::uint32_t>(spelling);
  if (index == _spelled.size()) {
    auto& added = _spelled.emplace_back(spelled_value{.bytes = _spellings[spelling], .is = is});
    if (is != spelled_value::form::empty_list) {  // Every list starts like that one.
      added.first_mask = mask_of(bytes.size());
      added.first_bytes = number_at<std::uint64_t>(bytes.data()) & added.first_mask;
    }
    _spelled_bytes += bytes.size() + 2 * sizeof(spelled_value);
  }
  return index;
}

void plain_events::find(std::string_view block, slot_words const& words) {
  constexpr std::size_t most_spelled_bytes = std::size_t{1} << 20;
  if (_spelled_bytes > most_spelled_bytes) {
    _spellings = {};
    _spelled.assign(1, {});
    _spelled_bytes = 0;
  }
  parser events{*this, block, words};
  std::size_t count = 0;
  for (auto at = block.find(open_dict); at != std::string_view::npos;) {
    _events.resize(count + 1);
    _entries.resize(count + 1);
    if (events.take_event(at, _events[count], _entries[count])) {
      at = _events[count++].end;
      if (block.substr(at).starts_with(open_dict)) continue;
    }
    at = block.find(open_dict, at + 1);
  }
  _events.resize(count);
  for (auto i = count; i-- > 0;) {
    _events[i].run =
        i + 1 < count && _events[i + 1].begin == _events[i].end ? _events[i + 1].run + 1 : 1;
  }
}

}  // namespace memprof::readers::snapshot
