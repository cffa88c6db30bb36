#include "render/data/table.hpp"
#include "bindings.hpp"
#include "render/data/arrow_stream.hpp"

namespace memprof::python {
namespace {

std::vector<std::string> column_names(shared_table const& self) {
  std::vector<std::string> names;
  std::ranges::transform(self.rows->columns, std::back_inserter(names),
                         &render::table_column::name);
  return names;
}

nb::list row_of(shared_table const& self, std::size_t row) {
  if (row >= self.rows->rows) throw nb::index_error("no such row");
  nb::list cells;
  for (auto const& column : self.rows->columns) {
    auto const cell = [row](auto const& values) { return nb::cast(values[row]); };
    cells.append(column.is_known(row) ? std::visit(cell, column.values) : nb::none());
  }
  return cells;
}

/// As Arrow's PyCapsule interface asks: the capsule releases a stream that nobody has taken out.
nb::capsule stream_of(shared_table const& self) {
  auto stream = std::make_unique<ArrowArrayStream>();
  render::export_stream(self.rows, stream.get());
  return {stream.release(), "arrow_array_stream", [](void* pointer) noexcept {
            std::unique_ptr<ArrowArrayStream> const owned{static_cast<ArrowArrayStream*>(pointer)};
            if (owned->release) owned->release(owned.get());
          }};
}

}  // namespace

void bind_table(nb::module_& module) {
  nb::class_<shared_table>(module, "Columns")
      .def("__len__", [](shared_table const& self) { return self.rows->rows; })
      .def("names", column_names)
      .def("row", row_of)
      .def("stream", stream_of);
}

}  // namespace memprof::python
