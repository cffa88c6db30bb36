#pragma once

#include "memprof/results.hpp"

namespace memprof {

struct packed_trace {
  trace_info trace;
  std::string path;  ///< Of the pack; empty if the trace failed.
  std::int64_t events = 0;
};

/// Saves each trace whole, in a form that every query accepts and that needs no parsing.
/// `output` is the pack of a single file, or `-`; for anything else, a folder that mirrors the
/// input's. docs/pack.md has the details.
/// @throws usage_error if `input` narrows the traces, or if a pack would replace a recording
/// @throws output_error
std::vector<packed_trace> pack_traces(job const& input, std::string const& output);

}  // namespace memprof
