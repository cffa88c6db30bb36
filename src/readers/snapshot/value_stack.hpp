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

  bool has_empty_list_on_top() const {
    return !_values.empty() && _values[_values.size() - 1].type == kind::empty_list;
  }

  /// Turns the empty list on top into a stack that is known already.
  void fill_with_stack(model::stack_id stack) {
    top().type = kind::stack;
    top().payload = static_cast<std::int64_t>(stack);
    store(top());
  }

  std::size_t memo_size() const { return _memo.size(); }
  /// Returns whether the slot was in use.
  bool memoize(std::size_t slot);

  void recall(std::size_t slot) {
    if (slot >= _memo.size()) [[unlikely]] {
      fail("it refers to a value that was never stored");
    }
    auto const packed = _memo[slot];
    _values.push_back(
        {static_cast<kind>(packed & 0xFF), static_cast<std::uint32_t>(slot), packed >> 8});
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

  void store(value const& filled) {
    if (filled.memo_slot < _memo.size()) {
      _memo[filled.memo_slot] = filled.payload << 8 | static_cast<std::int64_t>(filled.type);
    }
  }

  contents& _contents;
  model::column<value> _values;
  std::vector<std::size_t> _marks;
  model::column<std::int64_t>
      _memo;  ///< Payload and kind, packed: there are several for each event.
  bool _event_awaits_append = false;
};

}  // namespace memprof::readers::snapshot
