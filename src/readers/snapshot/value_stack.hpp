#pragma once

#include <utility>
#include <vector>

#include "memprof/errors.hpp"
#include "model/column.hpp"
#include "readers/snapshot/contents.hpp"
#include "readers/snapshot/plain_events.hpp"

namespace memprof::readers::snapshot {

/// Bytes that make no sense. What came before them may still be salvaged.
struct malformed : damaged_input {
  using damaged_input::damaged_input;
};

/// Pickle's stack and memo, holding `value`s. JSON is read onto it too.
/// Every operation throws `malformed` if the stack does not hold what it needs.
class value_stack {
 public:
  value_stack(contents& meaning, model::column_store& store) : _contents{meaning}, _memo{store} {}

  void push(kind type, std::int64_t payload = 0) {
    _values.push_back({.type = type, .payload = payload});
  }
  void push_text(std::string_view bytes) { _values.push_back(_contents.text(bytes)); }
  void mark() { mark_at(_values.size()); }

  value& top() {
    if (_values.empty()) [[unlikely]] {
      fail("an operation finds the stack empty");
    }
    return _values[_values.size() - 1];
  }

  /// Each takes its items from the top of the stack: `count` of them, or all down to the last mark.
  static constexpr std::size_t to_mark = SIZE_MAX;
  void set_items(std::size_t count);
  void append(std::size_t count);
  void make_tuple(std::size_t count);
  void pop(std::size_t count);

  bool has_on_top(kind type) const {
    return !_values.empty() && _values[_values.size() - 1].type == type;
  }

  /// Turns the empty list on top into a stack that is known already.
  void fill_with_stack(model::stack_id stack) {
    top().type = kind::stack;
    top().payload = static_cast<std::int64_t>(stack);
    store(top());
  }

  std::size_t memo_size() const { return _memo.size(); }
  /// Returns whether the slot was in use.
  bool memoize(std::size_t slot) {
    if (slot != _memo.size()) return memoize_anywhere(slot);
    model::limits::objects.enforce(slot);
    top().memo_slot = static_cast<std::uint32_t>(slot);
    _memo.push_back(pack(top()));
    return false;
  }

  void recall(std::size_t slot) {
    if (slot >= _memo.size()) [[unlikely]] {
      fail("it refers to a value that was never stored");
    }
    _values.push_back(unpack(_memo[slot], slot));
  }

  slot_words const& words() const { return _words; }

  /// Whether the next dict would be an item of a list of events.
  bool awaits_events() const {
    return !_marks.empty() && _marks.back() == _values.size() && has_on_top(kind::log) &&
           _marks.size() + 2 <= model::limits::nesting.most();
  }

  /// Does what the opcodes of consecutive events would, if `awaits_events`. It stops before one at
  /// which they would fail, and returns how many it took. `meaning_of` gives a fresh value, or
  /// null.
  std::size_t add_plain(std::span<plain_event const> events, std::span<device_log::entry> entries,
                        auto meaning_of) {
    auto const most_slots = events.size() * (plain_event::most_fresh + 1);
    if (_memo.size() + most_slots >= model::limits::objects.most()) return 0;
    _memo.reserve(_memo.size() + most_slots);
    auto* const memo = _memo.data();
    auto slots = _memo.size();
    std::size_t taken = 0;
    for (auto const& event : events) {
      memo[slots] = pack({.type = kind::event});
      std::size_t known = 0;
      for (; known < event.fresh_count; ++known) {
        auto const* const fresh = meaning_of(event.fresh[known], slots);
        if (!fresh) break;
        memo[slots + 1 + known] = pack(*fresh);
      }
      if (event.highest_slot >= slots || known < event.fresh_count) break;
      auto const part = [&](std::uint32_t source) {
        if (source == plain_event::absent) return value{};
        return unpack(
            memo[source < plain_event::first_fresh ? source
                                                   : slots + 1 + source - plain_event::first_fresh],
            UINT32_MAX);
      };
      auto& entry = entries[taken++];
      if (auto const pool = part(event.private_pool); pool.type == kind::numbers)
        entry.private_pool = static_cast<model::private_pool_id>(pool.payload);
      entry.site = _contents.site_of(part(event.frames), part(event.label));
      slots += 1 + known;
    }
    _memo.resize(slots);
    _contents.log_events(top(), entries.first(taken), _pages);
    _event_awaits_append = _event_awaits_append && taken == 0;
    return taken;
  }

  /// Pushes up to `most` values, with its state in registers. Nothing else may use the stack
  /// meanwhile.
  class burst {
   public:
    static constexpr std::size_t most = 1024;

    explicit burst(value_stack& stack) : _stack{stack}, _slots{stack._memo.size()} {
      model::limits::objects.enforce(_slots);
      auto const height = stack._values.size();
      _memo = with_room(stack._memo);
      _next = with_room(stack._values) + height;
    }
    burst(burst const&) = delete;
    burst& operator=(burst const&) = delete;
    ~burst() {
      _stack._values.resize(height());
      _stack._memo.resize(_slots);
    }

    void mark() { _stack.mark_at(height()); }
    void push_integer(std::int64_t number) {
      *_next++ = {.type = kind::integer, .payload = number};
    }
    void push_memoized_text(std::string_view bytes) {
      push_memoized(kind::text, _stack._contents.text(bytes).payload);
    }

    void push_memoized(kind type, std::int64_t payload = 0) {
      value const item{type, static_cast<std::uint32_t>(_slots), payload};
      _memo[_slots++] = _stack.pack(item);
      *_next++ = item;
    }

    /// False if the slot is not in use.
    bool recall(std::size_t slot) {
      if (slot >= _slots) return false;
      *_next++ = _stack.unpack(_memo[slot], slot);
      return true;
    }

   private:
    template <typename T>
    static T* with_room(model::column<T>& values) {
      values.resize(values.size() + most);
      values.resize(values.size() - most);
      return values.data();
    }

    std::size_t height() const { return static_cast<std::size_t>(_next - _stack._values.data()); }

    value_stack& _stack;
    std::size_t _slots;
    std::uint32_t* _memo;
    value* _next;
  };

  /// Call it for each block of a pickle. What is kept here cannot spill, and one byte that
  /// compresses to nearly nothing can add to it.
  /// @throws input_error
  void enforce_limits(std::uint64_t stored_bytes) const {
    constexpr std::uint64_t in_any_file = 1'000'000;
    model::limits::open_values.enforce(_values.size());
    if (_contents.kept_objects() >
        in_any_file + model::limits::kept_objects.most() * stored_bytes) {
      model::limits::kept_objects.refuse("if it is a trace, decompress it first");
    }
  }

  /// Likewise, so that the memo's next page is there when it is needed.
  void fetch_pages() {
    _pages.reserve_more(_memo.size() - std::exchange(_followed_slots, _memo.size()), _memo);
  }

  /// The top value of a whole file.
  value result();
  /// Closes whatever a cut left open, and returns the outermost value.
  value salvage();

 private:
  /// A packed value has its kind in the low bits. If its payload does not fit the rest, that is its
  /// id among the wide ones.
  static constexpr std::uint32_t kinds = 32;
  static constexpr std::uint32_t wide = kinds - 1;
  static_assert(static_cast<std::uint32_t>(kind::root) < wide);

  [[noreturn]] static void fail(std::string_view cause);
  /// Where the items start, above `beneath` values that must be there too.
  std::size_t take_items(std::size_t count, std::size_t beneath);
  value* list_of_event();
  bool memoize_anywhere(std::size_t slot);

  void mark_at(std::size_t height) {
    model::limits::nesting.enforce(_marks.size() + 1);
    _marks.push_back(height);
  }

  value unpack(std::uint32_t packed, std::size_t slot) const {
    auto const type = packed % kinds;
    if (type == wide) [[unlikely]] {
      auto const [stored_type, payload] = _wide_values[packed / kinds];
      return {static_cast<kind>(stored_type), static_cast<std::uint32_t>(slot), payload};
    }
    return {static_cast<kind>(type), static_cast<std::uint32_t>(slot), packed / kinds};
  }
  std::uint32_t pack(value const& item) {
    if (item.payload < 0 || std::cmp_greater(item.payload, UINT32_MAX / kinds)) [[unlikely]] {
      return pack_wide(item);
    }
    return static_cast<std::uint32_t>(item.payload) * kinds + static_cast<std::uint32_t>(item.type);
  }
  std::uint32_t pack_wide(value item);

  void store(value const& filled) {
    if (filled.memo_slot < _memo.size()) _memo[filled.memo_slot] = pack(filled);
  }

  contents& _contents;
  model::column<value> _values;
  std::vector<std::size_t> _marks;
  model::column<std::uint32_t> _memo;  ///< Packed, since there are several for each event.
  model::record_table<std::array<std::int64_t, 2>, std::uint32_t> _wide_values;
  bool _event_awaits_append = false;
  std::size_t _followed_slots = 0;
  page_fetcher _pages;
  slot_words _words;
};

}  // namespace memprof::readers::snapshot
