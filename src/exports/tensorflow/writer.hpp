#pragma once

#include <ostream>

#include "exports/tensorflow/listings.hpp"

namespace memprof::exports::tensorflow {

/// Each listing gets its device as a heading if there are several.
void write_tf_timeline(std::ostream& out, std::span<tensorflow::device_listing const> listings);

void write_grappler(std::ostream& out, std::span<tensorflow::device_peak const> peaks);

}  // namespace memprof::exports::tensorflow
