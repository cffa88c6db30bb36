#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "memprof/stop.hpp"
#include "memprof/table.hpp"
#include "model/interning.hpp"
#include "writers/escape.hpp"
#include "writers/fields.hpp"

namespace memprof::writers {

void for_each_field(memory_event const& event, auto field) {
  field("time_ns", event.time_ns);
  field("action",
        name_among(event.action, "alloc", "free", "free_requested", "reserve", "release", "oom"));
  field("address", event.address);
  field("bytes", event.bytes);
  field("requested_bytes", event.requested_bytes);
  field("live_bytes", event.live_bytes);
  field("step", event.step);
  field("stream", event.stream);
  field("site", event.site);
  field("op", if_known(event.op));
}

/// Gives each distinct text of a column its code.
class text_coder {
 public:
  std::int32_t code_of(std::string_view text, text_values& values) {
    if (_latest < 0 || text != _latest_text) {
      auto const id = _seen.intern(text);
      auto const index = static_cast<std::size_t>(id);
      if (index >= _codes.size()) _codes.resize(index + 1, -1);
      if (_codes[index] < 0) _codes[index] = add(text, values);
      _latest_text = _seen[id];
      _latest = _codes[index];
    }
    return _latest;
  }

 private:
  /// Two invalid texts may be repaired to the same, and pandas wants no text twice.
  std::int32_t add(std::string_view text, text_values& values) {
    std::string valid;
    append_utf8(valid, text);
    auto const [entry, is_new] = _valid.try_emplace(valid, _valid.size());
    if (is_new) {
      values.bytes += valid;
      values.offsets.push_back(std::ssize(values.bytes));
    }
    return entry->second;
  }

  model::string_table _seen;
  std::vector<std::int32_t> _codes;  ///< By the id in `_seen`.
  std::unordered_map<std::string, std::int32_t> _valid;
  std::string_view _latest_text;
  std::int32_t _latest = -1;
};

struct table_in_progress {
  std::stop_token stop;
  table made{};
};

/// As `csv_table`, but it fills columns.
template <typename... Records>
class column_table {
 public:
  explicit column_table(table_in_progress& out) : _table{out.made}, _stop{out.stop} {
    auto const declare = [&](std::string_view name, auto const& value) {
      _table.columns.push_back({std::string{name}, storage_for(value), {}});
    };
    (visit(Records{}, declare), ...);
    _coders.resize(_table.columns.size());
  }

  void add(Records const&... records) {
    if (_table.rows % 8 == 0) {
      throw_if_requested(_stop);
      for (auto& column : _table.columns) column.known.push_back(0);
    }
    std::size_t index = 0;
    auto const cell = [&](std::string_view /*name*/, auto const& value) { put(index++, value); };
    (visit(records, cell), ...);
    ++_table.rows;
  }

 private:
  static void visit(auto const& record, auto field) { for_each_field(record, field); }
  /// Unlike JSON's, a table's readers can hold 64 bits.
  static void visit(block const& each, auto field) { for_each_field(each, field, std::identity{}); }

  static text_values storage_for(std::string_view /*text*/) { return {}; }
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  static std::vector<Number> storage_for(Number /*number*/) {
    return {};
  }
  template <typename T>
  static auto storage_for(std::optional<T> const& /*maybe*/) {
    return storage_for(T{});
  }

  static void pad(text_values& values) { values.codes.push_back(0); }
  static void pad(auto& numbers) { numbers.emplace_back(); }

  template <typename T>
  void put(std::size_t index, std::optional<T> const& maybe) {
    if (maybe) {
      put(index, *maybe);
    } else {
      pad(std::get<decltype(storage_for(maybe))>(_table.columns[index].values));
    }
  }

  template <typename T>
  void put(std::size_t index, T const& value) {
    auto& column = _table.columns[index];
    auto& values = std::get<decltype(storage_for(value))>(column.values);
    if constexpr (std::is_arithmetic_v<T>) {
      values.push_back(value);
    } else {
      values.codes.push_back(_coders[index].code_of(value, values));
    }
    column.known.back() |= static_cast<std::uint8_t>(1U << (_table.rows % 8));
  }

  table& _table;
  std::stop_token const& _stop;
  std::deque<text_coder> _coders;
};

}  // namespace memprof::writers
