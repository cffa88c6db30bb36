#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "memprof/export.hpp"
#include "replay/selected_trace.hpp"

/// The memory views of VisualDL, reproduced with their quirks. docs/paddle.md says where they
/// differ from the default rules. Times are nanoseconds from VisualDL's origin.
namespace memprof::exports::visualdl {

/// A memory event under the name of a span.
struct counted_event {
  model::paddle_tree::event const* event = nullptr;
  std::int64_t time = 0;
  model::string_id name{};
};

/// Either end may be null. Both point into the curve.
struct event_pair {
  counted_event const* allocation = nullptr;
  counted_event const* free = nullptr;

  model::paddle_tree::event const& described() const {
    return *(allocation ? allocation : free)->event;
  }
};

struct operator_row {
  model::string_id name{};
  bool reserved = false;
  std::int64_t allocations = 0;
  std::int64_t frees = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t freed_bytes = 0;

  std::int64_t increase() const { return allocated_bytes - freed_bytes; }
};

struct place_views {
  std::string_view place;
  std::int64_t largest_event = 0;
  std::uint64_t peak_allocated = 0;
  model::column<counted_event> curve;  ///< Each event states all four counters.
  std::vector<event_pair> events;
  std::vector<operator_row> operators;
};

/// 100 times Python's `round(value, 2)`; exact below 2^52.
double hundredths(double value);

/// @throws input_error if the trace is of another format
std::vector<place_views> memory_views(replay::selected_trace const& selected,
                                      visualdl_options const& options);

/// The events in the order in which VisualDL visits them. It misses some, and counts some twice.
std::vector<counted_event> count_events(model::paddle_tree const& recorded);

/// `{devices, places: {PLACE: {curve, events, operators}}}`, each as VisualDL's server sends it.
std::string visualdl_json(std::span<place_views const> places, model::string_table const& strings,
                          visualdl_options::unit time_unit);

}  // namespace memprof::exports::visualdl
