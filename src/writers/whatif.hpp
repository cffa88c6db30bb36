#pragma once

#include <iosfwd>

#include "memprof/whatif.hpp"
#include "writers/fields.hpp"

namespace memprof::writers {

void write_text(std::ostream& out, result<pool_whatif> const& answer);
void write_json(std::ostream& out, result<pool_whatif> const& answer);
void write_csv(std::ostream& out, result<pool_whatif> const& answer);

/// Two sentences: what to do, and how far to trust that.
std::string conclusion_of(pool_whatif const& found, bool is_job, bool lacks_events);

inline std::string_view name_of(confirmation model) {
  return name_among(model, "yes", "partly", "no");
}
inline std::string_view name_of(replay_start start) {
  return name_among(start, "empty", "recorded", "repacked");
}
inline std::string_view name_of(setting_source source) {
  return name_among(source, "segments", "addresses", "assumed");
}

}  // namespace memprof::writers
