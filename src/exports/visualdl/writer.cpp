#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "exports/visualdl/views.hpp"
#include "render/escape.hpp"

namespace memprof::exports::visualdl {

using namespace render;

namespace {

/// In the order of the counters.
constexpr std::array curve_names{"Allocated", "Reserved", "PeakAllocated", "PeakReserved"};
constexpr std::string_view curve_labels =
    R"("name":{"Allocated":"已分配","Reserved":"已预留","PeakAllocated":"最大已分配",)"
    R"("PeakReserved":"最大已预留"})";
constexpr std::string_view event_columns =
    R"("column_name":["MemoryAddr","MemoryType","AllocatedEvent","AllocatedTimestamp",)"
    R"("FreeEvent","FreeTimestamp","Duration","Size"])";
constexpr std::string_view operator_columns =
    R"("column_name":["EventName","MemoryType","AllocationCount","FreeCount","AllocationSize",)"
    R"("FreeSize","IncreasedSize"])";

/// Shown with two decimals.
struct rounded {
  double value;
};
struct hexadecimal {
  std::uint64_t value;
};

rounded kb(std::integral auto bytes) { return {static_cast<double>(bytes) / 1024}; }

/// The document holds each event five times, so it is put together from fixed text and names that
/// are escaped once, rather than through a `json_stream`.
class views_writer {
 public:
  views_writer(model::string_table const& strings, visualdl_options::unit time_unit)
      : _strings{strings},
        _quoted(strings.size()),
        _unit_ns{std::array{1., 1e3, 1e6, 1e9}.at(static_cast<std::size_t>(time_unit))} {}

  std::string write(std::span<place_views const> places) && {
    constexpr std::size_t usual_bytes_per_event = 384;
    std::size_t events = 0;
    for (auto const& views : places) events += views.curve.size();
    _text.reserve(events * usual_bytes_per_event);

    put(R"({"devices":[)");
    list(places, [&](auto const& views) {
      put(R"({"device":)");
      append_json_string(_text, views.place);
      put(R"(,"min_size":0.0,"max_size":)", kb(views.largest_event), R"(,"max_allocation_size":)",
          kb(views.peak_allocated), "}");
    });
    put(R"(],"places":{)");
    list(places, [&](auto const& views) { add_place(views); });
    put("}}\n");
    return std::move(_text);
  }

 private:
  void add_place(place_views const& views) {
    append_json_string(_text, views.place);
    put(R"(:{"curve":{)", curve_labels);
    for (std::size_t counter = 0; counter < curve_names.size(); ++counter) {
      put(R"(,")", curve_names[counter], R"(":[)");
      list(views.curve, [&](counted_event const& point) {
        put('[', time(point.time), ',', kb(point.event->counters[counter]), ',', point.name, ']');
      });
      put(']');
    }
    put(R"(},"events":{)", event_columns, R"(,"data":[)");
    list(views.events, [&](auto const& pair) { add_pair(pair); });
    put(R"(]},"operators":{)", operator_columns, R"(,"data":[)");
    list(views.operators, [&](operator_row const& row) {
      put(R"({"EventName":)", row.name, R"(,"MemoryType":")",
          row.reserved ? "Reserved" : "Allocated", R"(","AllocationCount":)",
          std::to_string(row.allocations), R"(,"FreeCount":)", std::to_string(row.frees),
          R"(,"AllocationSize":)", kb(row.allocated_bytes), R"(,"FreeSize":)", kb(row.freed_bytes),
          R"(,"IncreasedSize":)", kb(row.increase()), '}');
    });
    put("]}}");
  }

  void add_pair(event_pair const& pair) {
    auto const name = [](auto const* end) { return end ? std::optional{end->name} : std::nullopt; };
    // VisualDL takes a time of 0 for a missing one.
    auto const when = [&](auto const* end) {
      return end && end->time != 0 ? std::optional{time(end->time)} : std::nullopt;
    };
    auto const begin = when(pair.allocation);
    auto const end = when(pair.free);
    auto const& event = pair.described();
    put(R"({"MemoryAddr":"0x)", hexadecimal{event.address}, R"(","MemoryType":")",
        event.is_reservation() ? "ReservedAllocate" : "Allocated", R"(","AllocatedEvent":)",
        name(pair.allocation), R"(,"AllocatedTimestamp":)", begin, R"(,"FreeEvent":)",
        name(pair.free), R"(,"FreeTimestamp":)", end, R"(,"Duration":)",
        begin && end ? std::optional{time(pair.free->time - pair.allocation->time)} : std::nullopt,
        R"(,"Size":)", kb(event.size), '}');
  }

  rounded time(std::int64_t ns) const { return {static_cast<double>(ns) / _unit_ns}; }

  void list(auto const& items, auto each) {
    for (bool first = true; auto const& item : items) {
      if (!std::exchange(first, false)) _text += ',';
      each(item);
    }
  }

  void put(auto const&... parts) { (append(parts), ...); }

  void append(char c) { _text += c; }
  void append(std::string_view literal) { _text += literal; }

  void append(model::string_id name) {
    auto& quoted = _quoted[static_cast<std::size_t>(name)];
    if (quoted.empty()) append_json_string(quoted, _strings[name]);
    _text += quoted;
  }

  void append(hexadecimal number) {
    std::array<char, 16> digits{};
    _text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number.value, 16).ptr);
  }

  void append(rounded number) {
    auto const scaled = hundredths(number.value);
    if (std::abs(scaled) >= 0x1p52) {
      _text += fmt::format("{:.2f}", number.value);
      return;
    }
    auto const whole = static_cast<std::uint64_t>(std::abs(scaled));
    std::array<char, 24> digits{'-'};
    auto* end =
        std::to_chars(digits.begin() + (scaled < 0 ? 1 : 0), digits.end() - 3, whole / 100).ptr;
    *end++ = '.';
    *end++ = static_cast<char>('0' + whole / 10 % 10);
    if (whole % 10 != 0) *end++ = static_cast<char>('0' + whole % 10);
    _text.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
  }

  template <typename T>
  void append(std::optional<T> const& maybe) {
    maybe ? append(*maybe) : append("null");
  }

  model::string_table const& _strings;
  std::vector<std::string> _quoted;
  double _unit_ns;
  std::string _text;
};

}  // namespace

std::string visualdl_json(std::span<place_views const> places, model::string_table const& strings,
                          visualdl_options::unit time_unit) {
  return views_writer{strings, time_unit}.write(places);
}

}  // namespace memprof::exports::visualdl
