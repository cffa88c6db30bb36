#pragma once

#include <ostream>

#include "memprof/comparison.hpp"
#include "memprof/conclusions.hpp"

namespace memprof {

struct diff_options {
  breakdown rows{};
};

/// What one site holds at each of two peaks.
struct site_change {
  std::string site;      ///< As the new run names it, if it has it.
  std::string old_site;  ///< Empty if the old peak lacks it.
  row_kind kind = row_kind::site;
  std::int64_t old_bytes = 0;
  std::int64_t new_bytes = 0;

  std::int64_t delta_bytes() const { return new_bytes - old_bytes; }
};

struct category_change {
  category what = category::unknown;
  std::int64_t old_bytes = 0;
  std::int64_t new_bytes = 0;

  std::int64_t delta_bytes() const { return new_bytes - old_bytes; }
};

/// A pool that only one of two paired traces has counts as empty in the other.
struct pool_change {
  std::optional<pool_origin> old_pool;
  std::optional<pool_origin> new_pool;
  std::int64_t old_peak_bytes = 0;
  std::int64_t new_peak_bytes = 0;
  std::optional<std::int64_t> reserved_delta_bytes;
  std::vector<site_change> sites;  ///< Those that changed, most first; they sum to the delta.
  std::vector<category_change> categories{};  ///< Likewise, but empty unless both runs tell them.
  phase old_phase = phase::unknown;
  phase new_phase = phase::unknown;

  pool_origin const& origin() const { return new_pool ? *new_pool : *old_pool; }
  std::int64_t peak_delta_bytes() const { return new_peak_bytes - old_peak_bytes; }
};

struct diff_result {
  input_report old_input;
  input_report new_input;
  std::vector<pool_change> pools;  ///< Those on a GPU first, then the largest change first.
  std::vector<caveat> caveats;
};

/// What changed at the peak between two files or two jobs, by site.
/// If no two traces can be paired there are no pools, and the caveats say why.
diff_result diff(job const& old_run, job const& new_run, diff_options const& options = {});

conclusions conclude(diff_result const& answer);
void write(std::ostream& out, diff_result const& answer, output_format format);

}  // namespace memprof
