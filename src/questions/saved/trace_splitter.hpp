#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/input_file.hpp"

namespace memprof::questions {

/// Is given the text of one element of `traces`, and the byte at which it begins.
using trace_visitor = std::function<void(std::string_view, std::int64_t)>;

/// Hands over the traces of a saved result one by one, and returns the rest of its text.
/// A tree of the whole would take several times the size of the file.
/// @throws input_error
std::string split_traces(io::input_file& file, trace_visitor const& visit);

}  // namespace memprof::questions
