#include <memory>

#include "cli/commands.hpp"
#include "memprof/modules.hpp"
#include "memprof/oom.hpp"

namespace memprof::cli {
namespace {

/// A query's options, and the one whose default depends on the output format.
template <typename Options>
struct settings {
  Options options;
  std::optional<std::size_t> length;
};

struct summary_settings {
  grouping by = grouping::site;
  std::optional<std::size_t> top;
  bool each = false;

  void add_flags(flag_list& flags) {
    flags.top(top);
    flags.on("--each", each, "Text: every trace in full, not an overview of the job");
  }
  /// @throws usage_error if a flag has no bearing on the output
  std::size_t rows(invocation const& call) const {
    call.refuse_in({output_format::json, output_format::csv}, each, "--each");
    call.refuse_in({output_format::csv}, by != grouping::site, "--by");
    call.refuse_in({output_format::csv}, top > 0U, "--top");
    return call.saves_a_result() ? 0 : call.for_text_or_data(top, 10, 0);
  }
};

void add_query_flags(command& query, invocation& call, std::string const& picture = {}) {
  call.add_format_flag(query.flags, picture);
  call.add_output_flags(query.flags);
  call.add_job_flags(query.flags);
}

}  // namespace

command analyze_command(invocation& call) {
  command query{"analyze", "Each pool's peak, and what holds it; for a job, the worst ranks",
                "logs/ --by shape --top 5"};
  auto const given = std::make_shared<summary_settings>();
  query.flags.by(given->by);
  given->add_flags(query.flags);
  add_query_flags(query, call);
  query.run = [&call, given] {
    call.report(analyze(call.input(), {{given->by, given->rows(call)}}), given->each);
  };
  return query;
}

command merge_command(invocation& call) {
  command joiner{"merge", "Join saved results, such as those of analyze --shard",
                 "part*.json -o job.json"};
  auto const given = std::make_shared<summary_settings>();
  given->add_flags(joiner.flags);
  call.add_format_flag(joiner.flags);
  call.add_output_flags(joiner.flags);
  call.add_result_flags(joiner.flags);
  joiner.run = [&call, given] {
    call.protect(call.input(), input_kind::saved_results);
    auto const merged = merge(call.input(), given->rows(call));
    call.protect_shards(merged);
    call.report(merged, given->each);
  };
  return joiner;
}

command oom_command(invocation& call) {
  command query{"oom", "Why each allocation failed, and what to try", "dumps/ --capacity 80GiB"};
  auto const given = std::make_shared<settings<oom_options>>();
  query.flags.by(given->options.rows.by);
  query.flags.top(given->length);
  add_query_flags(query, call);
  query.run = [&call, given] {
    given->options.rows.top = call.for_text_or_data(given->length, 5, 0);
    call.report(oom(call.input(), given->options));
  };
  return query;
}

command modules_command(invocation& call) {
  command query{"modules", "The compiler's buffer plan of each JAX or XLA module",
                "run.xplane.pb --module jit_train_step"};
  auto const given = std::make_shared<settings<modules_options>>();
  query.flags.by(given->options.rows.by);
  query.flags.top(given->length);
  add_query_flags(query, call);
  query.run = [&call, given] {
    given->options.rows.top = call.for_text_or_data(given->length, 10, 0);
    call.report(modules(call.input(), given->options));
  };
  return query;
}

command live_command(invocation& call) {
  command query{"live", "What was live at one moment", "run.xplane.pb --at 12.5ms --blocks"};
  auto const given = std::make_shared<settings<live_options>>();
  query.flags.moment(given->options.at, given->options.time, "Default: peak");
  query.flags.on("--blocks", given->options.list_blocks, "Block by block, not grouped");
  query.flags.by(given->options.rows.by);
  query.flags.top(given->length);
  add_query_flags(query, call);
  query.run = [&call, given] {
    given->options.rows.top = call.for_text_or_data(given->length, 20, 0);
    call.refuse_in({output_format::text, output_format::csv},
                   given->options.list_blocks && given->options.rows.by != grouping::site,
                   "With --blocks, --by");
    call.report(live(call.input(), given->options));
  };
  return query;
}

command timeline_command(invocation& call) {
  command query{"timeline", "Live bytes over time; the peak is always among the samples",
                "run.xplane.pb --samples 500 --format csv -o memory.csv"};
  auto const given = std::make_shared<settings<timeline_options>>();
  query.flags.sampling(given->length, "At most this many; default: 30 in text, else 1000");
  query.flags.size("--min-size", given->options.min_bytes,
                   "Leave out smaller events, also of the levels");
  using curve = timeline_options::curve;
  query.flags.choice("--curve", given->options.which,
                     {{"allocated", curve::allocated},
                      {"reserved", curve::reserved},
                      {"peak-allocated", curve::peak_allocated},
                      {"peak-reserved", curve::peak_reserved}},
                     "Default: allocated");
  add_query_flags(query, call, "svg");
  query.run = [&call, given] {
    if (call.is_format("svg")) {
      given->options.samples = given->length.value_or(given->options.samples);
      call.save_for_viewer({.to = viewer_format::svg, .timeline = given->options});
      return;
    }
    given->options.samples = call.for_text_or_data(given->length, 30, given->options.samples);
    call.report(timeline(call.input(), given->options));
  };
  query.form = [&call] { return call.is_format("svg") ? "svg" : ""; };
  return query;
}

command blocks_command(invocation& call) {
  command query{"blocks", "Allocations paired with their frees",
                "run.xplane.pb --min-size 1MiB --name MatMul --sort lifetime"};
  auto const given = std::make_shared<settings<blocks_options>>();
  using order = blocks_options::order;
  query.flags.choice("--sort", given->options.sort,
                     {{"size", order::size}, {"time", order::time}, {"lifetime", order::lifetime}},
                     "Default: size");
  query.flags.size("--min-size", given->options.min_bytes, "Like 4096, 512KiB or 1.5GB");
  query.flags.size("--max-size", given->options.max_bytes, "Likewise");
  query.flags.text("--name", "TEXT", given->options.name,
                   "Only sites or operators that contain this");
  query.flags.top(given->length);
  add_query_flags(query, call);
  query.run = [&call, given] {
    given->options.top = call.for_text_or_data(given->length, 20, 0);
    call.report(blocks(call.input(), given->options));
  };
  return query;
}

command sites_command(invocation& call) {
  command query{"sites", "Allocations, frees and net growth by site",
                "run.xplane.pb --by op --from 2ms"};
  auto const given = std::make_shared<settings<sites_options>>();
  query.flags.on("--by-freer", given->options.by_freer,
                 "Count each free for the site that made it");
  query.flags.on("--reserved", given->options.reserved, "Reservations and releases, not blocks");
  query.flags.by(given->options.rows.by);
  query.flags.top(given->length);
  add_query_flags(query, call);
  query.run = [&call, given] {
    given->options.rows.top = call.for_text_or_data(given->length, 20, 0);
    call.report(sites(call.input(), given->options));
  };
  return query;
}

}  // namespace memprof::cli
