#pragma once

#include <iosfwd>
#include <ostream>

#include "memprof/conclusions.hpp"

// docs/growth.md describes each field; what is unknown is `nullopt`.

namespace memprof {

enum class step_source : std::uint8_t {
  none,
  step_ids,
  optimizer,
  repetition,
  time,  ///< Nothing repeats evenly. A "step" is then one of some equal spans of time.

  numbered_dumps,  ///< A series of dumps, each at a known step.
  dumps,           ///< Any other series. A "step" is then the time from one dump to the next.
};

/// The most alarming first.
enum class growth_verdict : std::uint8_t {
  leak,
  sawtooth,
  rising_reserved,
  rising_peak,
  steady,
  unknown,
};

/// Why a site holds more after each step.
enum class growth_cause : std::uint8_t {
  leak,
  larger_blocks,  ///< As many blocks as before, which grow with the rest of the work.
  turnover,       ///< Its blocks take the place of others.
  released,       ///< A later part of the trace frees them.
  sawtooth,       ///< They pile up, are freed together, and pile up again.
  levelled_off,   ///< It rose after the second step, but does not keep rising.
};

struct growing_site {
  std::string site;
  row_kind kind = row_kind::site;
  growth_cause cause = growth_cause::leak;
  std::int64_t bytes_per_step = 0;
  /// From the end of the first step to the end of the last. For a sawtooth, its height.
  std::int64_t gained_bytes = 0;
  std::optional<std::int64_t> gained_blocks;
  std::optional<std::int64_t> jumps{};    ///< Set if it rises only in so many steps.
  std::optional<std::int64_t> streams{};  ///< Set if each new stream leaves it a block.
  std::string freed_by{};  ///< What frees those of its blocks that do go, here or on another rank.
  category purpose = category::unknown;  ///< Of most of what it holds at the end.
};

/// One step, or a run of steps in a long trace.
struct step_levels {
  std::int64_t step = 0;  ///< The file's own number, if those have no gaps; else from 1.
  std::int64_t end_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::optional<std::int64_t> reserved_bytes{};  ///< At its end.
};

struct pool_growth {
  std::string name;
  pool_kind kind{};
  growth_verdict verdict = growth_verdict::unknown;
  std::string why_unknown;
  step_source source = step_source::none;
  std::string step_mark;  ///< The annotation, or the site, that ends each step.
  std::int64_t steps = 0;
  std::int64_t leaked_bytes_per_step = 0;
  std::int64_t peak_bytes_per_step = 0;  ///< 0 unless the peak keeps rising.
  std::optional<std::int64_t> capacity_bytes;
  std::optional<std::int64_t> steps_left;  ///< Until the peak reaches the capacity.
  bool ran_out = false;                    ///< The trace ends with a failed allocation.
  std::vector<step_levels> levels;
  std::vector<growing_site> sites;           ///< Leaks first, then by bytes per step.
  bool mark_is_code = false;                 ///< Stacks show that what repeats is no layer.
  std::int64_t reserved_bytes_per_step = 0;  ///< 0 unless they keep rising.
  std::int64_t streams = 0;  ///< How many it allocates on. Counted only for `rising_reserved`.
  std::optional<std::int64_t> step_ns{};  ///< The length of a step, if they are spans of time.
  /// Set if these steps are those of a loop that follows the run's own, such as an evaluation.
  std::optional<std::int64_t> after_step{};
};

struct growth_options {
  std::string by = "site";  ///< As `breakdown::by`, but not `step`.
  std::optional<category> only{};
};

/// What each step leaves behind. A series of dumps is answered for under its latest.
result<pool_growth> growth(job const& input, growth_options const& options = {});

conclusions conclude(result<pool_growth> const& answer);

/// `top` limits the sites in text; 0 shows all.
void write(std::ostream& out, result<pool_growth> const& answer, output_format format,
           std::size_t top = 0);

}  // namespace memprof
