#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "questions/registry.hpp"
#include "render/common_fields.hpp"
#include "render/data/json.hpp"
#include "render/text/layout.hpp"
#include "replay/grouping.hpp"

namespace memprof::python {
namespace {

/// A command, and the flags that are bound to it.
struct flagged_command {
  explicit flagged_command(std::string_view name) {
    for (auto& each : questions::all_commands()) {
      if (each.asked->describe().name == name) asked = std::move(each.asked);
    }
    if (!asked) throw usage_error{"there is no such command"};
    asked->add_flags(flags);
  }

  std::unique_ptr<questions::command> asked;
  jobs::flag_list flags;
};

struct answer {
  questions::outcome made;
  std::stop_token stop;
};

/// With an `output`, the command writes that file.
answer run(flagged_command& self, flagged_job const& read, flagged_job const* baseline,
           nb::bytes const& output) {
  questions::request call;
  call.input = read.input;
  if (baseline) call.baseline = baseline->input;
  call.output = view_of(output);

  nb::gil_scoped_release const others_may_run;
  if (call.has_output_file()) call.prepare_output(self.asked->form(call));
  auto made = self.asked->run(call);
  if (call.has_output_file() && made.write) {
    save(
        call.output, [&](std::ostream& out) { made.write(out, output_format::text); }, call.limits);
  }
  return {std::move(made), call.input.stop};
}

nb::bytes written(answer const& self, output_format format) {
  std::ostringstream out;
  {
    nb::gil_scoped_release const others_may_run;
    self.made.write(out, format);
  }
  return nb::bytes{out.view().data(), out.view().size()};
}

/// The JSON of how each input was read.
std::vector<std::string> inputs_of(answer const& self) {
  std::vector<std::string> all;
  for (auto const& input : self.made.inputs) {
    std::ostringstream out;
    render::write_json(out, input);
    all.push_back(std::move(out).str());
  }
  return all;
}

shared_table columns_of(answer const& self) {
  return {std::make_shared<render::table const>(render::to_table(self.made.add_rows, self.stop))};
}

/// The build saves this as records.py.
std::string records_source() {
  render::python_classes classes;
  classes.add_choice("Grouping", replay::grouping_names());
  auto const categories = names_of(category{});
  classes.add_choice("Category", {categories.begin(), categories.end()});
  classes.add<input_report>();
  for (auto const& each : questions::all_commands()) each.asked->add_classes(classes);
  return R"("""The parts of answers. Each field is the JSON key of that name, and what is unknown is None.

The build generates this file from the library's descriptions of its records.
"""

from dataclasses import dataclass, field
from typing import Literal)" +
         classes.source();
}

}  // namespace

void bind_commands(nb::module_& module) {
  nb::class_<flagged_command> commands{module, "Command"};
  bind_flags(commands);
  commands.def(nb::init<std::string_view>())
      .def("run", run, nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<answer>(module, "Answer")
      .def("inputs", inputs_of, without_gil{})
      .def("limits",
           [](answer const& self) {
             std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
             pairs.reserve(self.made.limits.size());
             for (auto const [mode, group] : self.made.limits) pairs.emplace_back(mode, group);
             return pairs;
           })

      .def("json", [](answer const& self) { return written(self, output_format::json); })
      .def("text", [](answer const& self) { return written(self, output_format::text); })
      .def("columns", columns_of, without_gil{});
  module.def("records_source", records_source);
  module.def("parse_size", parse_size);
  module.def("format_bytes", render::format_bytes);
}

}  // namespace memprof::python
