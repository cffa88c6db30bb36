#include <charconv>

#include "job/options/cards.hpp"
#include "job/options/flags.hpp"
#include "memprof/errors.hpp"

namespace memprof::jobs {
namespace {

shard parse_shard(std::string const& text) {
  shard part;
  auto const* const end = text.data() + text.size();
  auto const index = std::from_chars(text.data(), end, part.index);
  if (index.ec == std::errc{} && *index.ptr == '/') {
    auto const count = std::from_chars(index.ptr + 1, end, part.count);
    if (count.ec == std::errc{} && count.ptr == end) return part;
  }
  throw usage_error{"'" + text + "' is not I/N, such as 0/16"};
}

void add_selectors(flag_list& flags, job& input) {
  flags.start_group("What to look at");
  flags
      .add("--rank", "LIST|worst",
           "Only these ranks, like 3,8-15; or the one that analyze lists first",
           [&input](std::string const& text) {
             if (text == "worst") {
               input.ranks.worst = true;
             } else {
               for (auto const range : parse_ranges(text)) input.ranks.listed.push_back(range);
             }
           })
      .repeatable = true;
  flags.add("--step", "N[-M]", "Only from the first to the last event of these steps",
            [&input](std::string const& text) {
              auto const ranges = parse_ranges(text);
              if (ranges.size() > 1) throw usage_error{"takes one step, or one range"};
              input.steps = ranges.front();
            });
  flags.window(input.window);
  flags.texts("--pool", "NAME", input.pools, "Only this pool; a glob works; repeatable");
  flags.on("--gpu-only", input.gpu_pools_only, "Only the pools on a GPU");
  flags.texts("--module", "NAME", input.modules,
              "JAX and XLA: this compiled module's plan, not the allocator; a glob works");
}

void add_world_size_flag(flag_list& flags, job& input) {
  flags.count("--world-size", input.world_size, 1, "How many ranks there should be");
}

void add_graph_flags(flag_list& flags, graph_options& options) {
  flags.start_group(graph_flags_heading, true);
  flags.text("--run-metadata", "FILE", options.run_metadata,
             "A recorded run of the graph; default: simulate one");
  flags.add("--machine", "LIST",
            "local, or rates a nanosecond like gpu-ops=19500,gpu-bytes=1555; "
            "default: cpu-ops=1,cpu-bytes=32",
            [&options](auto const& text) { options.simulated = parse_machine(text); });
  flags.count("--batch-size", options.batch_size, 1, "For unknown leading dimensions");
  flags.texts("--fetch", "NAME", options.fetches, "A signature or node to run; repeatable")
      .excludes = "--run-metadata";
}

void add_facts(flag_list& flags, job& input) {
  flags.start_group("What the files do not say");
  auto& capacity =
      flags.add("--capacity", "SIZE|CARD", "The memory of each GPU, like 80GiB or H100-80GB",
                [&input](std::string const& text) {
                  auto const of_card = capacity_of_card(text);
                  input.capacity_bytes = of_card ? *of_card : parse_capacity(text);
                  input.capacity_is_of_a_card = of_card.has_value();
                });
  capacity.words = card_names();
  flags.texts("--framework-path", "GLOB", input.framework_paths,
              "Never blame code in these files; repeatable");
}

void add_large_job_flags(flag_list& flags, job& input) {
  flags.start_group("For large jobs", true);
  flags.text("--rank-pattern", "REGEX", input.rank_pattern,
             "Its first group is the rank in a path, as in 'worker(\\d+)'");
  add_world_size_flag(flags, input);
  flags.add("--shard", "I/N",
            "Only part I, from 0, of the files; merge joins the results of analyze",
            [&input](std::string const& text) { input.part = parse_shard(text); });
}

void add_memory_limit_flag(flag_list& flags, job& input) {
  flags.add("--memory-limit", "SIZE", "Default: 3/4 of what the machine or the cgroup has",
            [&input](std::string const& text) {
              input.memory_limit = std::max<std::int64_t>(1, parse_size(text));
            });
}

void add_engine_flags(flag_list& flags, job& input) {
  flags.start_group("Speed and memory (never change an answer)", true);
  flags.choice("--backend", input.backend, {"auto", "cpu", "cuda"},
               "Default: auto, which adds an idle GPU for long pools");
  flags.add("--devices", "LIST", "The GPUs to use, like 0,2-3; default: all",
            [&input](std::string const& text) {
              input.devices = text == "all" ? std::vector<number_range>{} : parse_ranges(text);
            });
  flags.on("--verify", input.verify, "Run both back ends, and compare");
  flags.count("--threads", input.threads, 1, "Default: one for each core");
  add_memory_limit_flag(flags, input);
  flags.text("--temp-dir", "FOLDER", input.temp_dir, "For what exceeds the limit; default: TMPDIR");
  flags.count("--chunk-events", input.chunk_events, 1, "Events that a back end holds at once");
  flags.count("--gpu-min-events", input.gpu_min_events, 0,
              "Events in one pool for auto to try a GPU");
}

}  // namespace

void add_job_flags(flag_list& flags, job& input) {
  add_selectors(flags, input);
  add_facts(flags, input);
  add_large_job_flags(flags, input);
  add_graph_flags(flags, input.graph);
  add_engine_flags(flags, input);
  flags.start_group("Options");
}

void add_saved_result_flags(flag_list& flags, job& input) {
  add_world_size_flag(flags, input);
  add_memory_limit_flag(flags, input);
}

}  // namespace memprof::jobs
