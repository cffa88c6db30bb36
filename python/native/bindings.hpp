#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <sstream>

#include "memprof/memprof.hpp"

// memprof_gpu/_native.pyi declares what these define.

namespace memprof::python {

namespace nb = nanobind;

void bind_job(nb::module_& module);
void bind_queries(nb::module_& module);
void bind_tables(nb::module_& module);

/// For each function that computes. It must then touch no Python object.
using without_gil = nb::call_guard<nb::gil_scoped_release>;

/// An answer, as the command line would print it.
struct rendering {
  std::string json;
  std::string text;
};

inline std::string_view view_of(nb::bytes const& bytes) { return {bytes.c_str(), bytes.size()}; }

std::string written(auto const& answer, output_format format, auto... style) {
  std::ostringstream out;
  write(out, answer, format, style...);
  return std::move(out).str();
}

/// The JSON of how an input was read, and of nothing that was found in it.
inline std::string provenance(job_info const& whole, auto const& traces) {
  result<pool_timeline> bare{whole, {}};
  for (trace_info const& trace : traces) bare.traces.push_back({trace, {}});
  return written(bare, output_format::json);
}

/// The value of `Enum` that has the place of `text` among `names`.
/// @throws usage_error
template <typename Enum>
Enum one_of(std::string_view text, std::initializer_list<std::string_view> names) {
  auto const* const found = std::ranges::find(names, text);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string known;
  for (auto const name : names) known.append(known.empty() ? "" : ", ").append(name);
  throw usage_error{"'" + std::string{text} + "' is not one of " + known};
}

inline grouping parse_grouping(std::string_view by) {
  return one_of<grouping>(by, {"site", "stack", "op", "file", "shape", "step"});
}

}  // namespace memprof::python
