#pragma once

#include <iosfwd>
#include <span>

#include "analysis/upstream/tensorflow.hpp"

namespace memprof::writers {

void write_text(std::ostream& out, result<graph_cost> const& answer);
void write_json(std::ostream& out, result<graph_cost> const& answer);
void write_csv(std::ostream& out, result<graph_cost> const& answer);

/// Each listing gets its device as a heading if there are several.
void write_tf_timeline(std::ostream& out,
                       std::span<analysis::tensorflow::device_listing const> listings);

void write_grappler(std::ostream& out, std::span<analysis::tensorflow::device_peak const> peaks);

}  // namespace memprof::writers
