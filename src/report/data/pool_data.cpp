#include "questions/oom/fields.hpp"
#include "questions/predict/text.hpp"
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
      write_history(_json.key("history"), _view.past, _trace.start_ns, _ids);
      add_marks();
      _json.key("moments").array(_view.moments, [&](auto const& each) { add_moment(each); });
      _json.key("chunks").array(_view.chunks, [&](chunk const& each) {
        _json.tuple(each.offset, each.bytes, time(each.begin_ns), time(each.end_ns),
                    text(each.site), text(each.about));
      });
      if (_view.advice) _json.key("advice").object([&] { add_advice(*_view.advice); });
      _json.field("omittedChunks", _view.omitted_chunks);
      _json.key("plans").array(summary.peak_plans, [&](auto const& each) { add_plan(each); });
    });
  }

 private:
  std::optional<std::int64_t> time(std::optional<std::int64_t> time_ns) const {
    return since_start(_trace, time_ns);
  }
  std::uint32_t text(string_id id) { return _ids.text(id); }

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
    _json.field("planOf", for_page(pool.plan_of));
    if (_view.allocator_settings) _json.field("settings", for_page(*_view.allocator_settings));
  }

  void add_marks() {
    add_steps(_json, "reservedTimes", _view.reserved,
              [&](sample each) { return each.time_ns - _trace.start_ns; });
    add_steps(_json, "reservedBytes", _view.reserved, &sample::bytes);
    _json.key("annotations").array(_view.annotations, [&](annotation const& each) {
      _json.tuple(text(each.name), time(each.begin_ns), time(each.end_ns));
    });
    _json.field("stepsAreMarked", _view.steps_from != step_source::repetition);
    add_steps(_json, "stepNumbers", _view.steps, [](auto step) { return step.number; });
    add_steps(_json, "stepTimes", _view.steps,
              [&](auto step) { return step.time_ns - _trace.start_ns; });
    _json.key("failures").array(_view.failures, [&](failure_mark const& each) {
      _json.tuple(time(each.time_ns), each.requested_bytes, name_of(each.verdict));
    });
  }

  void add_moment(moment_view const& moment) {
    _json.object([&] {
      _json.field("kind", name_among(moment.kind, "peak", "first_failure", "last_failure", "end"));
      _json.field("time", time(moment.time_ns));
      _json.field("point", moment.point);
      _json.key("rows").array(moment.rows, [&](stack_row const& row) {
        _json.tuple(text(row.site), name_of(row.kind), row.bytes, row.blocks, _ids.stack(row.stack),
                    row.summed_stacks);
      });
      if (auto const& request = moment.request)
        _json.key("request").tuple(text(request->site), _ids.stack(request->stack), request->bytes);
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

  void add_advice(pool_advice const& advice) {
    auto const& was = advice.as_it_was;
    _json.field("need", for_page(questions::predict::describe_need(was)));
    _json.field("limit", was.limit_bytes);
    _json.key("caveats").array(was.caveats, [&](auto const& each) { _json.value(for_page(each)); });
    _json.key("remedies").array(advice.remedies, [&](drawn_remedy const& each) {
      _json.object([&] {
        _json.field("text", for_page(each.advised.text));
        _json.field("need", questions::predict::with_range(each.advised));
        _json.field("reserved", each.advised.peak_reserved_bytes);
        _json.field("fits", each.advised.fits);
        _json.key("curve").array(each.curve,
                                 [&](auto level) { _json.tuple(level.events, level.bytes); });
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
  view_ids _ids{_view.names, _names};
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
