#include "job/files/job_files.hpp"

#include "questions/oom/failures.hpp"

namespace memprof::questions {

job one_pool_of(job input, std::string const& path, std::string const& pool) {
  return {.paths = {path},
          .pools = {pool},
          .framework_paths = input.framework_paths,
          .backend = backend_choice::cpu,
          .threads = input.threads,
          .memory_limit = input.memory_limit,
          .temp_dir = input.temp_dir,
          .in_memory = std::move(input.in_memory),
          .stop = input.stop,
          .remote = std::move(input.remote)};
}

void add_remedies(result<pool_ooms>& answer, job input) {
  auto const failures = all_failures(answer);
  if (failures.empty()) return;
  auto const [trace, pool, failure] = leading_failure(failures);
  bool const lacks_room =
      failure->verdict == oom_verdict::full || failure->verdict == oom_verdict::fragmented;

  if (!lacks_room || !failure->ended_run || !can_read_again(trace->path, input) ||
      !failure->purpose || failure->purpose->during == phase::unknown ||
      failure->purpose->during == phase::set_up)
    return;

  // Only now is it known which of a job's files is worth the search.
  auto const one = one_pool_of(std::move(input), trace->path, pool->name);
  std::vector<remedy> found;
  try {
    found = memprof::advise(one).remedies;
  } catch (usage_error const&) {
    return;  // The file does not say how much room there was.
  }

  auto& own = answer.traces[static_cast<std::size_t>(trace - answer.traces.data())];
  own.pools[static_cast<std::size_t>(pool - own.pools.data())].remedies = std::move(found);
}

}  // namespace memprof::questions
