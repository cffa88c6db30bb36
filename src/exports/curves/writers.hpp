#pragma once

#include <ostream>

#include "exports/curves/tracks.hpp"

namespace memprof::exports {

void write_perfetto(std::ostream& out, result<pool_tracks> const& answer,
                    timeline_options::curve which);
void write_svg(std::ostream& out, result<replay::pool_curves> const& answer,
               timeline_options::curve which);

constexpr std::string_view curve_name(timeline_options::curve which) {
  switch (which) {
    case timeline_options::curve::reserved: return "reserved";
    case timeline_options::curve::peak_allocated: return "peak allocated";
    case timeline_options::curve::peak_reserved: return "peak reserved";
    default: return "allocated";
  }
}

}  // namespace memprof::exports
