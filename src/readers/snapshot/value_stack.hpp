#pragma once

#include <vector>

#include "memprof/errors.hpp"
#include "model/column.hpp"
#include "readers/snapshot/contents.hpp"

namespace memprof::readers::snapshot {

/// Bytes that make no sense. What came before them may still be salvaged.
struct malformed : input_error {
  using input_error::input_error;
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
  void mark();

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
  void pop(std::size_t count) { _values.resize(take_items(count, 0)); }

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
    if (slot != _memo.size() || top().type == kind::integer) return memoize_anywhere(slot);
    model::limits::objects.enforce(slot);
    top().memo_slot = static_cast<std::uint32_t>(slot);
    _memo.push_back(pack(top()));
    return false;
  }

  /// The memo, until the next operation.
  struct memo_view {
    std::span<std::int64_t const> packed;

    bool has(std::size_t slot) const { return slot < packed.size(); }
    value operator[](std::size_t slot) const {
      return {static_cast<kind>(packed[slot] & 0xFF), static_cast<std::uint32_t>(slot),
              packed[slot] >> 8};
    }
  };
  memo_view memo() const { return {_memo}; }

  void recall(std::size_t slot) {
    if (!memo().has(slot)) [[unlikely]] {
      fail("it refers to a value that was never stored");
    }
    _values.push_back(memo()[slot]);
  }

  /// Pushes what `next(value&)` writes, until it returns false or has given `most` values.
  template <typename Next>
  void push_several(std::size_t most, Next next) {
    auto const first = _values.size();
    _values.resize(first + most);
    auto* const room = &_values[first];
    std::size_t count = 0;
    while (count < most && next(room[count])) ++count;
    _values.resize(first + count);
  }

  /// The top value of a whole file.
  value result();
  /// Closes whatever a cut left open, and returns the outermost value.
  value salvage();

 private:
  [[noreturn]] static void fail(std::string_view cause);
  /// Where the items start, above `beneath` values that must be there too.
  std::size_t take_items(std::size_t count, std::size_t beneath);
  value* list_of_event();
  bool memoize_anywhere(std::size_t slot);

  static std::int64_t pack(value const& item) {
    return item.payload << 8 | static_cast<std::int64_t>(item.type);
  }

  void store(value const& filled) {
    if (filled.memo_slot < _memo.size()) _memo[filled.memo_slot] = pack(filled);
  }

  contents& _contents;
  model::column<value> _values;
  std::vector<std::size_t> _marks;
  model::column<std::int64_t> _memo;  ///< Packed, since there are several for each event.
  bool _event_awaits_append = false;
};

}  // namespace memprof::readers::snapshot
