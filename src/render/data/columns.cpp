#include <unordered_map>
#include <utility>

#include "memprof/stop.hpp"
#include "model/interning.hpp"
#include "render/data/rows.hpp"
#include "render/escape.hpp"

namespace memprof::render {
namespace {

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

class column_writer final : public table_writer {
 public:
  explicit column_writer(std::stop_token stop) : _stop{std::move(stop)} {}

  void add_column(std::string_view name, cell const& example) override {
    auto& column = _table.columns.emplace_back();
    column.name = name;
    std::visit([&](auto value) { column.values = storage_for(value); }, example.value);
    _coders.emplace_back();
  }

  void add_cell(cell const& next) override {
    auto& column = _table.columns[_next];
    auto const bit = _table.rows % 8;
    if (bit == 0) column.known.push_back(0);
    if (next.is_known) column.known.back() |= static_cast<std::uint8_t>(1U << bit);
    std::visit(
        [&](auto value) {
          append(std::get<decltype(storage_for(value))>(column.values), value, next.is_known);
        },
        next.value);
    ++_next;
  }

  void end_row() override {
    if (std::exchange(_next, 0) > 0) ++_table.rows;
    throw_if_requested(_stop);
  }

  table finish() && { return std::move(_table); }

 private:
  static text_values storage_for(std::string_view /*text*/) { return {}; }
  static std::vector<std::uint64_t> storage_for(cell::bits /*bits*/) { return {}; }
  template <typename Number>
  static std::vector<Number> storage_for(Number /*number*/) {
    return {};
  }

  void append(text_values& values, std::string_view text, bool is_known) {
    values.codes.push_back(is_known ? _coders[_next].code_of(text, values) : 0);
  }
  static void append(std::vector<std::uint64_t>& values, cell::bits bits, bool /*is_known*/) {
    values.push_back(bits.value);
  }
  template <typename Number>
  static void append(std::vector<Number>& values, Number number, bool /*is_known*/) {
    values.push_back(number);
  }

  std::stop_token _stop;
  table _table;
  std::deque<text_coder> _coders;
  std::size_t _next = 0;  ///< The column of the next cell.
};

}  // namespace

table to_table(table_filler const& fill, std::stop_token const& stop) {
  column_writer columns{stop};
  fill(columns);
  return std::move(columns).finish();
}

}  // namespace memprof::render
