#pragma once

#include <deque>
#include <map>
#include <vector>

#include "model/large_vector.hpp"
#include "model/limits.hpp"
#include "model/trace.hpp"
#include "readers/snapshot/device_log.hpp"
#include "readers/snapshot/site_finder.hpp"
#include "readers/snapshot/values.hpp"

namespace memprof::readers::snapshot {

struct annotation {
  bool starts = false;
  model::string_id name{};
  std::int64_t device = 0;
  std::int64_t time_us = 0;
};

/// What a snapshot's dicts and lists mean. Each is told by its keys or its items, innermost first.
class contents {
 public:
  contents(model::trace& target, model::column_store& store);

  value text(std::string_view bytes) {
    // Each event spells out the same few strings again.
    auto& [spelling, id] = _recent_texts[bytes.size() % _recent_texts.size()];
    if (spelling != bytes) {
      id = _trace.names.strings.intern(bytes);
      spelling = _trace.names.strings[id];
    }
    return {.type = kind::text, .payload = static_cast<std::int64_t>(id)};
  }

  /// Adds an event to `list`, which becomes a log.
  void log_event(value& list, fields const& event);
  void log_events(value log, std::span<device_log::entry const> events, page_fetcher& pages) {
    _logs[log.index()].add(events, _trace.problems, pages);
  }
  /// Of an event.
  [[gnu::always_inline]] model::site_id site_of(value frames, value label) {
    auto const site = site_of(frames);
    return site == 0 && label.type == kind::text && label.payload != 0 ? site_of_label(label)
                                                                       : site;
  }
  void fill_dict(value& dict, fields const& items);
  void fill_list(value& list, std::span<value const> items);

  /// How many records and items of lists are in main memory. Events are not: they are in columns.
  std::uint64_t kept_objects() const;

  /// Makes the trace's pools. The final segments of a cut file do not follow its last event.
  /// @throws input_error if `top` is not a snapshot
  void finish(value top, bool is_whole) &&;

 private:
  /// A `final_segment` that can be in a column.
  struct device_segment {
    std::int64_t device = 0;
    std::uint64_t address = 0;
    std::int64_t size = 0;
    std::uint64_t stream = 0;
    model::private_pool_id private_pool{};
    bool is_expandable = false;
    std::int64_t address_span = 0;
    std::size_t first_block = 0;  ///< In `_segment_blocks`.
    std::size_t blocks = 0;
  };
  struct root {
    value segments{};
    value device_traces{};
    value annotations{};
    value host_segments{};
    value host_traces{};
    value settings{};
    value process_facts{};
  };
  using segments_by_device = std::map<std::int64_t, std::vector<model::final_segment>>;

  /// A pickle adds a thousand frames at a time, innermost first, so these wait until they are used.
  struct long_stack {
    model::stack_id inner{};
    std::vector<model::frame_id> outer;
  };

  model::stack_id intern(long_stack const& frames);
  [[gnu::always_inline]] model::site_id site_of(value frames) {
    if (frames.type == kind::long_stack) return site_of(_long_stacks[frames.index()]);
    return _sites(static_cast<model::stack_id>(frames.type == kind::stack ? frames.payload : 0));
  }
  model::site_id site_of(long_stack& waiting);
  model::site_id site_of_label(value label);
  std::span<value const> items_of(value list) const;
  model::final_block block_of(fields const& items);
  device_segment segment_of(fields const& items);
  void push_items(std::vector<value>& list, std::span<value const> items);
  void push_frames(value& list, std::span<value const> frames);
  void take_segments(value list, segments_by_device& taken);
  device_log take_log(value list);
  std::map<std::int64_t, device_log> take_logs(value device_traces);
  std::int64_t checked_size(std::optional<std::int64_t> size);

  model::trace& _trace;
  model::column_store& _store;
  std::array<std::pair<std::string_view, model::string_id>, 32> _recent_texts{};
  site_finder _sites;
  std::deque<device_log> _logs;
  model::large_vector<std::vector<value>> _lists;
  model::column<model::final_block> _blocks;  ///< Also the entries of old files' histories.
  model::column<device_segment> _segments;
  model::column<model::final_block> _segment_blocks;
  std::vector<annotation> _annotations;
  std::vector<root> _roots;
  std::vector<long_stack> _long_stacks;
  std::uint64_t _kept_items = 0;  ///< Of `_lists` and `_long_stacks`.
  model::rework_budget _stack_budget;
  std::int64_t _size_budget = model::magnitude_limit;
};

/// Gives each allocation the innermost annotation around it as its scope, and its profiler step.
void apply_annotations(model::trace& trace, model::pool& pool, std::int64_t device,
                       std::span<annotation const> marks);

}  // namespace memprof::readers::snapshot
