#include "io/output_file.hpp"
#include "job/overwriting.hpp"
#include "job/write_as.hpp"
#include "memprof/memprof.hpp"
#include "writers/escape.hpp"
#include "writers/text_common.hpp"
#include "writers/text_job.hpp"

namespace memprof {

void write(std::ostream& out, result<pool_summary> const& answer, output_format format,
           bool each_trace) {
  if (format == output_format::text && !each_trace && writers::needs_overview(answer)) {
    writers::write_overview(out, answer);
    return;
  }
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, result<pool_live> const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, result<pool_timeline> const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, result<pool_blocks> const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, result<pool_sites> const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, result<graph_cost> const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, result<pool_plan> const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, hardware const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, bench_result const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}

void save(std::string const& path, std::function<void(std::ostream&)> const& writer,
          std::span<access_limit const> limits) {
  jobs::protect_recording(path);
  io::write_output(path, writer, limits);
}

std::string printable(std::string_view text) { return writers::for_terminal(text); }

std::string progress_line(progress const& state, double seconds_so_far) {
  return writers::progress_line(state, seconds_so_far);
}

std::string doubt_text(trace_info const& trace) { return writers::doubt_text(trace); }

std::string missing_ranks_text(job_info const& answer) {
  return writers::missing_ranks_text(answer);
}

std::string missing_shards_text(job_info const& answer) {
  return writers::missing_shards_text(answer);
}

std::string_view version() { return MEMPROF_VERSION; }

}  // namespace memprof
