#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include "memprof/access.hpp"
#include "memprof/errors.hpp"
#include "memprof/options.hpp"
#include "memprof/results.hpp"

/// Where accelerator memory went.
///
/// A query reports a file that cannot be read as a failed trace, and goes on with the others.
/// It throws `usage_error` for a request that cannot be met, `input_error` if the paths hold no
/// trace at all, `backend_error` if a requested back end fails, and `verify_error`.
namespace memprof {

std::string_view version();

/// Each pool's start, peak and end, and what holds the peak.
result<pool_summary> analyze(job const& input, analyze_options const& options = {});
/// What was live at one moment.
result<pool_live> live(job const& input, live_options const& options = {});
/// Live bytes over time. Sampling keeps the highest point of each box, and so the peak.
result<pool_timeline> timeline(job const& input, timeline_options const& options = {});
/// Allocations paired with their frees.
result<pool_blocks> blocks(job const& input, blocks_options const& options = {});
/// Allocations, frees and net growth by site.
result<pool_sites> sites(job const& input, sites_options const& options = {});

/// Joins saved results of `analyze`, such as those of a job's shards. `input.paths` are their files
/// or folders. A missing shard shows in `job_info::shards`; a repeated one counts once.
/// @throws input_error if they contradict each other
result<pool_summary> merge(job const& input, std::size_t top = 0);
/// Sums the sites beyond the first `top` (0: none) into one row, in an answer that has them all.
result<pool_summary> with_top_rows(result<pool_summary> answer, std::size_t top);

/// One trace in another tool's format.
export_result export_trace(job const& input, export_options const& options = {});

hardware devices();
/// Times each stage on the CPU, and on CUDA if it can run.
bench_result bench(job const& input, bench_options const& options = {});

enum class output_format : std::uint8_t { text, json, csv };

/// As text, a job is shown as an overview, unless `each_trace` is set.
void write(std::ostream& out, result<pool_summary> const& answer, output_format format,
           bool each_trace = false);
void write(std::ostream& out, result<pool_live> const& answer, output_format format);
void write(std::ostream& out, result<pool_timeline> const& answer, output_format format);
void write(std::ostream& out, result<pool_blocks> const& answer, output_format format);
void write(std::ostream& out, result<pool_sites> const& answer, output_format format);
void write(std::ostream& out, hardware const& answer, output_format format);
void write(std::ostream& out, bench_result const& answer, output_format format);

/// The limits of those files of `input` that not everyone may read.
std::vector<access_limit> access_limits_of(job const& input);

/// Runs `writer` on a stream to `path`, or to standard output if that is empty or `-`.
/// An existing file is replaced only once everything is written.
/// @throws usage_error if that file is a recording
/// @throws output_error, also if it is read-only
void save(std::string const& path, std::function<void(std::ostream&)> const& writer,
          std::span<access_limit const> limits = {});

/// `text` with everything that a terminal would act on spelled out.
std::string printable(std::string_view text);

/// One line for a terminal, of at most 80 columns: a bar, bytes, rate and time left.
std::string progress_line(progress const& state, double seconds_so_far);

/// Where the file ended, and what its problems make of its peaks; empty if there is no doubt.
std::string doubt_text(trace_info const& trace);

/// What an answer lacks of its job, in a sentence each: ranks, and shards.
std::string missing_ranks_text(job_info const& answer);
std::string missing_shards_text(job_info const& answer);

}  // namespace memprof
