#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "replay/selected_trace.hpp"

/// The reports of TensorFlow's own tools.
namespace memprof::exports::tensorflow {

struct listing_row {
  std::int64_t time_us = 0;  ///< Since the first row.
  std::int64_t total = 0;
  std::int64_t change = 0;
  std::string node;
};

struct device_listing {
  std::string device;
  std::vector<listing_row> rows;
};

/// Every event of each device's pools with a running total from 0, which leaves out the events
/// below `min_bytes` too. Unless the pools were chosen, only the first CPU is listed.
std::vector<device_listing> list_events(replay::selected_trace const& selected,
                                        bool pools_were_chosen, std::int64_t min_bytes);

struct live_tensor {
  std::string name;
  std::int64_t bytes = 0;
};

struct device_peak {
  std::string device;
  std::int64_t bytes = 0;
  std::vector<live_tensor> tensors;  ///< By node, then port.
};

/// Grappler's memory report.
/// @throws input_error if the trace is not from a graph
std::vector<device_peak> find_peaks(replay::selected_trace const& selected, bool brief);

/// Each listing gets its device as a heading if there are several.
void write_tf_timeline(std::ostream& out, std::span<tensorflow::device_listing const> listings);

void write_grappler(std::ostream& out, std::span<tensorflow::device_peak const> peaks);

}  // namespace memprof::exports::tensorflow
