#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "memprof/graph_options.hpp"
#include "model/trace.hpp"

/// A trace as it lies in memory, saved so that it need not be parsed again. See docs/pack.md.
namespace memprof::pack {

inline constexpr std::string_view file_ending = ".mempack";

/// How the note starts that stands in a folder for a trace that could not be packed.
inline constexpr std::string_view failure_mark = "not packed: ";

/// What the first bytes of a pack tell.
struct label {
  std::string format;  ///< Of the file that was packed.
  std::optional<std::int64_t> rank;
  std::uint64_t source = 0;  ///< The fingerprint of that file; 0 if it is unknown.
};

bool recognises(std::string_view head);

/// Nothing unless `head` starts with an intact header of a version that this release reads.
std::optional<label> label_in(std::string_view head);

inline std::optional<std::int64_t> rank_in(std::string_view head) {
  return label_in(head).value_or(label{}).rank;
}

/// The trace's columns point into the file, so they can be neither changed nor extended.
/// @throws input_error; usage_error if it holds a graph, and `options` ask for another run of it
model::trace read(io::input_file& file, model::column_store& store, graph_options const& options);

/// Streams `trace` to `out`, with the rank of `origin` in place of its own. Names that nothing in
/// it refers to are left out.
/// @throws input_error if `read` would refuse the result
void write(std::ostream& out, model::trace const& trace, label const& origin);

}  // namespace memprof::pack
