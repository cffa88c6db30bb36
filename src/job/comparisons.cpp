#include <fmt/format.h>

#include <algorithm>

#include "analysis/comparison/comparison.hpp"
#include "job/summaries.hpp"
#include "job/write_as.hpp"
#include "memprof/memory_watch.hpp"
#include "writers/text_caveats.hpp"

namespace memprof {
namespace {

std::pair<analysis::summaries, analysis::summaries> both_sides(job const& old_run,
                                                               job const& new_run, grouping by) {
  auto sides = std::pair{jobs::summaries_of(jobs::as_one_side(old_run), by),
                         jobs::summaries_of(jobs::as_one_side(new_run), by)};
  jobs::expect_like_options(old_run, sides.first, new_run, sides.second, by);
  return sides;
}

job with_every_rank(job run) {
  run.ranks.worst = false;
  return run;
}

check_result check_all(job const& input, check_options const& options) {
  bool const every_pool = !input.pools.empty();
  if (!options.baseline) {
    return analysis::check_peaks(jobs::summaries_of(input, options.rows.by), {}, options,
                                 every_pool);
  }
  auto const baseline = with_every_rank(*options.baseline);
  auto [before, after] = both_sides(baseline, input, options.rows.by);
  auto answer = analysis::check_peaks(std::move(after), std::move(before), options, every_pool);
  std::ranges::copy_if(baseline.paths, std::back_inserter(answer.saved_baselines),
                       [&](auto const& path) { return jobs::holds_saved_results(path, baseline); });
  return answer;
}

}  // namespace

margin parse_margin(std::string_view text) {
  static_assert(margin::percent == 1'000'000, "a megabyte's factor scales the number");
  bool const is_share = text.ends_with('%');
  // Whoever writes 0.02 means 2%, not a fraction of a byte.
  bool const is_bare_fraction = text.find('.') != std::string_view::npos &&
                                text.find_first_not_of("0123456789.") == std::string_view::npos;
  auto const refusal = fmt::format("'{}' is not a share or a size, such as 2% or 64MiB", text);
  if (is_bare_fraction) throw usage_error{refusal};
  try {
    if (!is_share) return {.bytes = parse_size(text)};
    return {.share = parse_size(std::string{text.substr(0, text.size() - 1)} + "MB")};
  } catch (usage_error const&) {
    throw usage_error{refusal};
  }
}

std::string caveat_text(caveat const& doubt) { return writers::caveat_text(doubt, "old", {}); }

ranks_result ranks(job const& input, ranks_options const& options) {
  if (options.group_size > 0 && options.group_stride > 0) {
    throw usage_error{"peers have a group size or a stride, not both"};
  }
  memory_watch const watch{input};
  return analysis::compare_ranks(jobs::summaries_of(input, options.rows.by), options);
}

diff_result diff(job const& old_run, job const& new_run, diff_options const& options) {
  memory_watch const watch{new_run};
  auto const [before, after] = both_sides(old_run, new_run, options.rows.by);
  return analysis::compare_runs(before, after, options.rows.top);
}

check_result check(job const& input, check_options const& options) {
  if (!options.max_peak_bytes && !options.baseline) {
    throw usage_error{"check needs --max-peak or --baseline"};
  }
  memory_watch const watch{input};
  // A rank that is unreadable, in doubt or higher in an earlier dump may be the worst.
  auto answer = check_all(with_every_rank(input), options);
  if (input.ranks.worst && answer.pools.size() > 1) answer.pools.resize(1);
  return answer;
}

void write(std::ostream& out, ranks_result const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, diff_result const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}
void write(std::ostream& out, check_result const& answer, output_format format) {
  jobs::write_as(out, answer, format);
}

}  // namespace memprof
