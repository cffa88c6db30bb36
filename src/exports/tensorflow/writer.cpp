#include <fmt/format.h>

#include "exports/tensorflow/listings.hpp"
#include "render/escape.hpp"

namespace memprof::exports::tensorflow {

using namespace render;

void write_tf_timeline(std::ostream& out, std::span<device_listing const> listings) {
  for (auto const& [device, rows] : listings) {
    if (listings.size() > 1) out << "# " << for_terminal(device) << '\n';
    for (auto const& [time_us, total, change, node] : rows) {
      out << fmt::format("{:6} {:10} {:10} {}\n", time_us, total, change, for_terminal(node));
    }
  }
}

void write_grappler(std::ostream& out, std::span<device_peak const> peaks) {
  for (auto const& peak : peaks) {
    out << fmt::format("Peak usage for device {}: {} bytes\n", for_terminal(peak.device),
                       peak.bytes);
    for (auto const& [name, bytes] : peak.tensors) {
      out << fmt::format("  {} uses {} bytes\n", for_terminal(name), bytes);
    }
  }
}

}  // namespace memprof::exports::tensorflow
