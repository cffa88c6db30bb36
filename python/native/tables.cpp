#include "bindings.hpp"
#include "memprof/table.hpp"

namespace memprof::python {
namespace {

using text = std::string_view;

struct shared_columns {
  std::string provenance;
  std::shared_ptr<table const> rows;
};

shared_columns tabulate(job const& input, auto const& answer, auto... style) {
  return {provenance(answer, answer.traces),
          std::make_shared<table const>(to_table(answer, style..., input.stop))};
}

shared_columns run_events(job const& input) { return tabulate(input, events(input)); }

shared_columns run_pools(job const& saved) { return tabulate(saved, merge(saved)); }

shared_columns run_live(job const& input, text at, text by, std::size_t top, bool by_block) {
  live_options options{.rows = {parse_grouping(by), top}, .list_blocks = by_block};
  if (at == "peak" || at == "oom" || at == "end") {
    options.at = one_of<live_options::moment>(at, {"peak", "oom", "end"});
  } else {
    options.at = live_options::moment::time;
    options.time = parse_time(at);
  }
  return tabulate(input, live(input, options), by_block);
}

shared_columns run_timeline(job const& input, std::size_t samples, text min_size, text curve) {
  auto const which = one_of<timeline_options::curve>(
      curve, {"allocated", "reserved", "peak-allocated", "peak-reserved"});
  return tabulate(input, timeline(input, {samples, parse_size(min_size), which}));
}

shared_columns run_blocks(job const& input, text sort, std::size_t top, text min_size,
                          text max_size, text name) {
  blocks_options options{one_of<blocks_options::order>(sort, {"size", "time", "lifetime"}), top,
                         parse_size(min_size), parse_size(max_size)};
  options.name = name;
  return tabulate(input, blocks(input, options));
}

shared_columns run_sites(job const& input, text by, std::size_t top, bool by_freer, bool reserved) {
  return tabulate(input, sites(input, {{parse_grouping(by), top}, by_freer, reserved}));
}

std::vector<std::string> names_of(shared_columns const& self) {
  std::vector<std::string> names;
  std::ranges::transform(self.rows->columns, std::back_inserter(names), &table_column::name);
  return names;
}

nb::list row_of(shared_columns const& self, std::size_t row) {
  if (row >= self.rows->rows) throw nb::index_error("no such row");
  nb::list cells;
  for (auto const& column : self.rows->columns) {
    auto const cell = [row](auto const& values) { return nb::cast(values[row]); };
    cells.append(column.is_known(row) ? std::visit(cell, column.values) : nb::none());
  }
  return cells;
}

/// As Arrow's PyCapsule interface asks: the capsule releases a stream that nobody has taken out.
nb::capsule stream_of(shared_columns const& self) {
  auto stream = std::make_unique<ArrowArrayStream>();
  export_stream(self.rows, stream.get());
  return {stream.release(), "arrow_array_stream", [](void* pointer) noexcept {
            std::unique_ptr<ArrowArrayStream> const owned{static_cast<ArrowArrayStream*>(pointer)};
            if (owned->release) owned->release(owned.get());
          }};
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<shared_columns>(module, "Columns")
      .def_ro("provenance", &shared_columns::provenance)
      .def("__len__", [](shared_columns const& self) { return self.rows->rows; })
      .def("names", names_of)
      .def("row", row_of)
      .def("stream", stream_of);
  module.def("events", run_events, without_gil{});
  module.def("pools", run_pools, without_gil{});
  module.def("live", run_live, without_gil{});
  module.def("timeline", run_timeline, without_gil{});
  module.def("blocks", run_blocks, without_gil{});
  module.def("sites", run_sites, without_gil{});
}

}  // namespace memprof::python
