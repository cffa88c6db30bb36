#include "questions/oom/fields.hpp"
#include "report/data/page.hpp"
#include "report/data/page_text.hpp"

namespace memprof::page {
namespace {

class pool_writer {
 public:
  pool_writer(json_stream& json, trace_info const& trace, pool_view const& view, page_names& names)
      : _json{json}, _trace{trace}, _view{view}, _names{names} {}

  void write(pool_summary const& summary) {
    _json.object([&] {
      add_summary(summary);
      add_chart(_view.chart);
      add_marks();
      _json.key("moments").array(_view.moments, [&](auto const& each) { add_moment(each); });
      _json.key("chunks").array(_view.chunks, [&](chunk const& each) {
        _json.tuple(each.offset, each.bytes, time(each.begin_ns), time(each.end_ns),
                    text(each.site), text(each.about));
      });
      _json.field("omittedChunks", _view.omitted_chunks);
      _json.key("plans").array(summary.peak_plans, [&](auto const& each) { add_plan(each); });
    });
  }

 private:
  std::optional<std::int64_t> time(std::optional<std::int64_t> time_ns) const {
    return since_start(_trace, time_ns);
  }
  std::uint32_t text(string_id id) { return _names.text(_view.names.strings[id]); }

  /// Each as its difference from the one before, which compresses far better.
  void add_steps(std::string_view name, auto const& items, auto number_of) {
    std::int64_t previous = 0;
    _json.key(name).array(items, [&](auto const& item) {
      std::int64_t const number = number_of(item);
      _json.value(number - std::exchange(previous, number));
    });
  }

  void add_summary(pool_summary const& pool) {
    _json.field("isSketch", _view.is_sketch);
    _json.field("sizesAreRequested", pool.sizes_are_requested);
    _json.field("allocs", pool.allocs);
    _json.field("frees", pool.frees);
    _json.field("ooms", pool.ooms);
    _json.field("start", pool.start_bytes);
    _json.field("end", pool.end_bytes);
    _json.field("peakStep", pool.peak_step);
    _json.field("peakReserved", pool.peak_reserved_bytes);
    _json.field("counterPeak", pool.counter_peak_bytes);
    _json.field("capacity", pool.capacity_bytes);
  }

  void add_chart(stacked_chart const& chart) {
    _json.field("hasEveryEvent", chart.has_every_event);
    add_steps("times", chart.times_ns, [&](auto each) { return each - _trace.start_ns; });
    _json.key("bands").array(chart.bands, [&](band const& each) {
      _json.object([&] {
        _json.field("site", text(each.site));
        _json.field("kind", name_of(each.kind));
        add_steps("bytes", each.bytes, std::identity{});
      });
    });
    add_steps("reservedTimes", chart.reserved,
              [&](sample each) { return each.time_ns - _trace.start_ns; });
    add_steps("reservedBytes", chart.reserved, [](sample each) { return each.bytes; });
  }

  void add_marks() {
    _json.field("stepsAreMarked", _view.steps_from != step_source::repetition);
    add_steps("stepNumbers", _view.steps, [](auto step) { return step.number; });
    add_steps("stepTimes", _view.steps, [&](auto step) { return step.time_ns - _trace.start_ns; });
    _json.key("failures").array(_view.failures, [&](failure_mark const& each) {
      _json.tuple(time(each.time_ns), each.requested_bytes, name_of(each.verdict));
    });
  }

  void add_moment(moment_view const& moment) {
    _json.object([&] {
      _json.field("kind", name_among(moment.kind, "peak", "first_failure", "last_failure", "end"));
      _json.field("time", time(moment.time_ns));
      _json.key("rows").array(moment.rows, [&](stack_row const& row) {
        auto const stack = _stacks[static_cast<std::size_t>(row.stack)];
        _json.tuple(text(row.site), name_of(row.kind), row.bytes, row.blocks,
                    static_cast<std::uint32_t>(stack), row.summed_stacks);
      });
      if (moment.layout) _json.key("layout").object([&] { add_layout(*moment.layout); });
    });
  }

  void add_layout(segment_view const& layout) {
    _json.field("omitted", layout.omitted_segments);
    _json.field("reserved", layout.reserved_bytes);
    _json.field("padding", layout.padding_bytes);
    _json.field("idle", layout.idle_bytes);
    _json.field("privateIdle", layout.private_idle_bytes);
    _json.field("largestHole", layout.largest_hole_bytes);
    _json.field("unplaced", layout.unplaced_bytes);
    _json.key("segments").array(layout.segments, [&](segment const& each) {
      _json.object([&] {
        _json.field("address", fmt::format("{:#x}", each.address));
        _json.field("isPrivate", each.is_private);
        _json.field("isExpandable", each.is_expandable);
        _json.key("pieces").array(each.pieces, [&](piece const& part) {
          _json.tuple(part.used_bytes, part.bytes - part.used_bytes, part.blocks, text(part.site));
        });
      });
    });
  }

  void add_plan(module_plan const& plan) {
    _json.object([&] {
      _json.field("name", for_page(plan.name));
      _json.field("space", plan.memory_space);
      _json.field("total", plan.total_bytes);
      _json.key("rows").array(plan.at_peak, [&](site_row const& row) {
        _json.tuple(_names.text(row.site), name_of(row.kind), row.bytes, row.blocks, 0, 0);
      });
    });
  }

  json_stream& _json;
  trace_info const& _trace;
  pool_view const& _view;
  page_names& _names;
  std::vector<model::stack_id> _stacks = _names.add_stacks(_view.names);
};

}  // namespace

void write_pools(std::ostream& out, summary_trace const& trace, std::span<pool_view const> views,
                 page_names& names) {
  json_stream json{out};
  json.indexed(views.size(), [&](std::size_t i) {
    pool_writer{json, trace, views[i], names}.write(trace.pools[i]);
  });
}

}  // namespace memprof::page
