#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "graph/tensor.hpp"
#include "model/trace.hpp"

// What the readers of graphs and of their runs share.

namespace memprof::readers::tensorflow {

inline constexpr std::int64_t ns_per_us = 1000;
/// Times in a trace are picoseconds.
inline constexpr std::int64_t longest_run_ns = model::magnitude_limit / 1000 - ns_per_us;

/// `CPU:0`, if the device is on the only host there is.
inline std::string short_device_name(std::string_view device) {
  for (std::string_view const prefix : {"/job:localhost/replica:0/task:0/", "device:"}) {
    if (!device.starts_with(prefix)) break;
    device.remove_prefix(prefix.size());
  }
  return std::string{device};
}

inline model::tensor_id intern_tensor(model::symbols& names, std::string_view name,
                                      graph::tensor const& described) {
  return names.tensors.intern({.op = names.strings.intern(name),
                               .type = names.strings.intern(graph::type_name(described.type)),
                               .shape = names.strings.intern(graph::shape_text(described.shape))});
}

inline model::site_id intern_node(model::symbols& names, std::string_view name,
                                  std::string_view op) {
  return names.sites.intern({.op = names.strings.intern(op), .scope = names.strings.intern(name)});
}

inline void add_remark(model::trace& trace, std::string_view sentence) {
  trace.remark.append(trace.remark.empty() ? "" : " ").append(sentence);
}

}  // namespace memprof::readers::tensorflow
