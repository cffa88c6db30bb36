#include "analysis/growth.hpp"

#include "job/job_runner.hpp"
#include "job/write_as.hpp"

namespace memprof {

result<pool_growth> growth(job const& input, growth_options const& options) {
  if (options.by == grouping::step) {
    throw usage_error{"growth compares steps, so it cannot also group by them"};
  }
  jobs::job_runner runner{input};
  std::vector<std::vector<pool_growth>> pools(runner.files().size());
  std::vector<std::vector<analysis::final_state>> ends(pools.size());
  auto infos =
      runner.ask_all([&](analysis::subject const& asked, trace_info& /*trace*/, std::size_t index) {
        auto found = analysis::find_growth(asked, options);
        pools[index] = std::move(found.pools);
        ends[index] = std::move(found.ends);
      });
  result<pool_growth> answer{runner.finish(), {}};
  for (std::size_t index = 0; auto& info : infos) {
    answer.traces.push_back({std::move(info), std::move(pools[index++])});
  }
  analysis::compare_dumps(answer, ends);
  return answer;
}

void write(std::ostream& out, result<pool_growth> const& answer, output_format format,
           std::size_t top) {
  jobs::write_as(out, answer, format, top);
}

}  // namespace memprof
