#include "readers/snapshot/value_stack.hpp"

#include <algorithm>

#include "model/limits.hpp"

namespace memprof::readers::snapshot {
namespace {

/// How far past the end of the memo a file may store. Picklers number their slots in order.
constexpr std::size_t max_memo_gap = 1024;

bool is_list(value item) {
  return item.type == kind::empty_list || item.type == kind::list || item.type == kind::log;
}

}  // namespace

void value_stack::fail(std::string_view cause) {
  throw malformed{"damaged: " + std::string{cause}};
}

inline std::size_t value_stack::take_items(std::size_t count, std::size_t beneath) {
  if (count == to_mark) {
    if (_marks.empty()) fail("an operation finds no mark");
    count = _values.size() - _marks.back();
    _marks.pop_back();
  }
  auto const floor = _marks.empty() ? 0 : _marks.back();
  if (_values.size() - floor < count + beneath) fail("an operation finds too few values");
  return _values.size() - count;
}

inline value* value_stack::list_of_event() {
  auto const event = _values.size() - 1;
  if (event == 0 ||
      (_values[event - 1].type != kind::empty_list && _values[event - 1].type != kind::log)) {
    // Behind things that are not events, the list is the one under the mark.
    bool const in_log =
        !_marks.empty() && _marks.back() > 0 && _values[_marks.back() - 1].type == kind::log;
    return in_log ? &_values[_marks.back() - 1] : nullptr;
  }
  return &_values[event - 1];
}

void value_stack::pop(std::size_t count) { _values.resize(take_items(count, 0)); }

void value_stack::set_items(std::size_t count) {
  auto const first = take_items(count, 1);
  fields const items{std::span{_values}.subspan(first)};
  auto& dict = _values[first - 1];
  auto const height = _values.size();
  _values.resize(first);  // Shrinking leaves the items readable.
  auto* const list = items.has(word::action) ? list_of_event() : nullptr;
  if (!list) {
    _contents.fill_dict(dict, items);
    store(dict);
    return;
  }
  // An event goes straight to the columns, so a list of any length needs no room here.
  _contents.log_event(*list, items);
  _words.learn({_values.data() + first, height - first});
  store(*list);
  dict.type = kind::event;
  store(dict);
  _values.resize(first - 1);
  _event_awaits_append = _marks.empty() || list != &_values[_marks.back() - 1];
}

void value_stack::append(std::size_t count) {
  if (std::exchange(_event_awaits_append, false) && count == 1) return;
  auto const first = take_items(count, 1);
  _contents.fill_list(_values[first - 1], std::span{_values}.subspan(first));
  store(_values[first - 1]);
  _values.resize(first);
}

void value_stack::make_tuple(std::size_t count) {
  auto const first = take_items(count, 0);
  value tuple{.type = kind::empty_list};
  _contents.fill_list(tuple, std::span{_values}.subspan(first));
  _values.resize(first);
  _values.push_back(tuple);
}

std::uint32_t value_stack::pack_wide(value item) {
  auto const id = _wide_values.intern({static_cast<std::int64_t>(item.type), item.payload});
  if (id > UINT32_MAX / kinds) model::limits::objects.refuse();
  return id * kinds + wide;
}

bool value_stack::memoize_anywhere(std::size_t slot) {
  if (slot > _memo.size() + max_memo_gap) fail("it stores a value in an impossible place");
  model::limits::objects.enforce(slot);
  bool const in_use = slot < _memo.size() && _memo[slot] != 0;
  while (_memo.size() <= slot) _memo.push_back(0);
  auto& stored = top();

  stored.memo_slot = static_cast<std::uint32_t>(slot);
  store(stored);
  return in_use;
}

value value_stack::result() {
  if (_values.size() != 1 || !_marks.empty()) fail("it stops with its data unfinished");
  return top();
}

value value_stack::salvage() {
  // Only the lists of events matter, and those are on the stack: at most the top dict's items, the
  // list of devices, the devices that are done, and the one that was cut.
  auto const is_key = [](value item) { return word_of(item) == word::device_traces; };
  auto const* const key = std::ranges::find_if(_values, is_key);
  if (_values.empty() || _values[0].type == kind::root || _values.end() - key < 2 ||
      !is_list(key[1])) {
    return _values.empty() ? value{} : _values[0];
  }
  std::array items{key[0], key[1]};
  auto const* const end = std::find_if_not(key + 2, std::as_const(_values).end(), is_list);
  _contents.fill_list(items[1], {key + 2, end});
  value top_dict;
  _contents.fill_dict(top_dict, fields{items});
  return top_dict;
}

}  // namespace memprof::readers::snapshot
