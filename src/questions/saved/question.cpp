#include "memprof/analyze.hpp"
#include "questions/analyze/summary_command.hpp"
#include "questions/answers.hpp"
#include "questions/saved/summaries.hpp"

namespace memprof::questions {
namespace {

/// @throws usage_error if `output` holds a shard of the same job that `merged` lacks
void protect_shards(std::string const& output, job_info const& merged) {
  if (!merged.shards || merged.shards->is_whole() || !std::filesystem::is_regular_file(output)) {
    return;
  }
  job earlier;
  earlier.paths = {output};
  auto const stored = merge(earlier).shards;
  if (!stored || stored->job != merged.shards->job || stored->count != merged.shards->count ||
      std::ranges::includes(merged.shards->held, stored->held)) {
    return;
  }
  throw usage_error{"-o would overwrite " + output + ", which holds a shard that the input lacks"};
}

}  // namespace

struct merge_command final : summary_command {
  description describe() const override {
    return {"merge", "Join saved results, such as those of analyze --shard",
            "part*.json -o job.json", input::saved_results};
  }

  void add_flags(flag_list& flags) override {
    summary_command::add_flags(flags);
    flags.on("--hide-shards", _hides_shards, "A whole job keeps no mark of its division")
        .is_for_python = true;
  }

  outcome run(request& call) override {
    call.protect(call.input, input_kind::saved_results);
    auto merged = merge(call.input, rows(call));
    protect_shards(call.output, merged);
    if (_hides_shards && merged.shards && merged.shards->is_whole()) merged.shards.reset();
    return present(call, std::move(merged));
  }

 private:
  bool _hides_shards = false;
};

template std::unique_ptr<command> make<merge_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_summary> merge(job const& input, std::size_t top) {
  memory_watch const watch{input};
  return with_top_rows(merge_saved(input, timelines::kept), top);
}

}  // namespace memprof
