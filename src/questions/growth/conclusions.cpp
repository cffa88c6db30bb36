#include <tuple>

#include "questions/growth/fields.hpp"
#include "render/text/purposes.hpp"

namespace memprof::questions {
namespace {

constexpr std::size_t convincing_steps = 6;

/// `12 steps`, or `3.000 s` if they are spans of time.
std::string format_steps(pool_growth const& pool, std::int64_t steps) {
  if (!pool.step_ns) return format_count(steps, unit_of(pool));
  return format_duration(std::min(steps, model::magnitude_limit / *pool.step_ns) * *pool.step_ns);
}

std::string outlook(pool_growth const& pool) {
  if (pool.ran_out) return " It then ran out of memory.";
  if (!pool.steps_left) return {};
  auto const capacity = format_bytes(*pool.capacity_bytes);
  if (*pool.steps_left == 0) return fmt::format(" Its {} leave no room for more.", capacity);
  return fmt::format(" At that rate it fills its {} within {}.", capacity,
                     format_steps(pool, *pool.steps_left + 1));
}

/// The largest site with this cause, if those together matter beside the peak; else null.
growing_site const* worth_a_mention(pool_growth const& pool, growth_cause cause) {
  if (pool.levels.empty() || gained_by(pool, cause) <= pool.levels.back().peak_bytes / 20)
    return nullptr;
  return &*std::ranges::max_element(pool.sites, {}, [=](growing_site const& site) {
    return std::pair{site.cause == cause, site.gained_bytes};
  });
}

std::string describe_sawtooth(pool_growth const& pool, growing_site const& site) {
  return fmt::format("{} piles up {}, to as much as {}, and is emptied only now and then.",
                     for_terminal(site.site), format_rate(pool, site.bytes_per_step),
                     format_bytes(site.gained_bytes));
}

/// What a reader of the levels would wonder about, though it is no leak.
std::string describe_piles(pool_growth const& pool) {
  if (auto const* const site = worth_a_mention(pool, growth_cause::sawtooth))
    return " But " + describe_sawtooth(pool, *site);
  if (auto const* const site = worth_a_mention(pool, growth_cause::released)) {
    return fmt::format(" But {} piled up {} before that was freed.", for_terminal(site->site),
                       format_bytes(site->gained_bytes));
  }
  auto const* const site = worth_a_mention(pool, growth_cause::levelled_off);
  if (!site) return {};
  return fmt::format(" But {} holds {} more than after the first {}.", for_terminal(site->site),
                     format_bytes(site->gained_bytes), unit_of(pool));
}

std::string describe_leak(pool_growth const& pool, std::string_view where) {
  auto const& top = pool.sites.front();
  auto const part = top.bytes_per_step == pool.leaked_bytes_per_step
                        ? "all"
                        : format_share(top.bytes_per_step, pool.leaked_bytes_per_step);
  auto source = top.kind == row_kind::site
                    ? fmt::format("{} of it from {}", part, for_terminal(top.site))
                    : "but the file does not pin it on one site";
  if (top.purpose != category::unknown && top.site != name_of(top.purpose))
    source += fmt::format(" ({})", noun_of(top.purpose));
  if (top.site == unknown_label) source += ", which has no stack, as in a backward pass";
  if (top.streams) {
    source += fmt::format(", which holds a block for each of {} streams", *top.streams);
  } else if (top.jumps && pool.source != step_source::time) {
    source += fmt::format(", in {} jumps of about {}", *top.jumps,
                          format_bytes(top.gained_bytes / *top.jumps));
  }
  auto const when =
      pool.after_step ? fmt::format("In a loop that follows step {}, ", *pool.after_step) : "";
  auto const piled =
      gained_by(pool, growth_cause::sawtooth) + gained_by(pool, growth_cause::levelled_off);
  return fmt::format(
      "{}{} leaks {}, {}.{}{}", when, where, format_rate(pool, pool.leaked_bytes_per_step), source,
      piled > gained_by(pool, growth_cause::leak) ? describe_piles(pool) : "", outlook(pool));
}

/// More than a job needs for its copies and collectives.
bool has_many_streams(pool_growth const& pool) {
  constexpr std::int64_t pooled_by_pytorch = 32;
  return pool.streams >= 8 && pool.streams >= std::min(pool.steps / 2, pooled_by_pytorch);
}

std::string describe_reserved(pool_growth const& pool, std::string_view where) {
  auto const live = pool.leaked_bytes_per_step == 0
                        ? "No tensors leak: the allocator's cache grows."
                        : fmt::format("Tensors leak only {}, the most from {}.",
                                      format_rate(pool, pool.leaked_bytes_per_step),
                                      for_terminal(pool.sites.front().site));
  return fmt::format(
      "The reserved bytes of {}, which nvidia-smi shows, rise by {}.{} {}{}", where,
      format_rate(pool, pool.reserved_bytes_per_step), outlook(pool), live,
      has_many_streams(pool) ? fmt::format(" It has used {} streams.", pool.streams) : "");
}

std::string say_steady(trace_list const& traces, std::span<located<pool_growth> const> pools,
                       std::string_view where) {
  auto const& pool = *pools.front().pool;
  auto const untold = std::ranges::count_if(pools, [](located<pool_growth> each) {
    return each.pool->verdict == growth_verdict::unknown;
  });
  auto const steady = std::ssize(pools) - untold;
  // Without stacks, what repeats may be layers.
  auto const length = pool.source == step_source::repetition
                          ? format_count(pool.steps, "repetition")
                          : format_steps(pool, pool.steps);
  auto text = steady == 1 ? fmt::format("No leak on {} in {}.", where, length)
                          : fmt::format("No leak in {}.", format_count(steady, "pool"));
  text += describe_piles(pool);
  if (pool.ran_out) text += " It ran out of memory all the same.";
  if (untold > 0)
    return fmt::format("{} {} could not be judged.", text, format_count(untold, "other pool"));
  return traces.has_gaps() ? text + " But some of the input is missing." : text;
}

bool has_rising_floor(pool_growth const& pool) {
  return pool.levels.back().end_bytes - pool.levels[1].end_bytes >
         pool.levels.back().peak_bytes / 20;
}

/// The other ranks on which the same site leaks.
std::string describe_spread(result<pool_growth> const& answer, located<pool_growth> worst) {
  auto const leaks = all_leaks(answer);
  auto const same = std::ranges::find_if(leaks, [&](job_leak const& leak) {
    return leak.site->site == worst.pool->sites.front().site;
  });
  auto ranks = same->ranks;
  std::erase(ranks, worst.trace->rank);
  return ranks.empty() ? "" : fmt::format(" That site also leaks on {}.", name_ranks(ranks));
}

std::string describe_verdict(trace_list const& traces,
                             std::span<located<pool_growth> const> pools) {
  auto const& pool = *pools.front().pool;
  auto const where = traces.name_pool(*pools.front().trace, pool.name);
  switch (pool.verdict) {
    case growth_verdict::leak: return describe_leak(pool, where);
    case growth_verdict::sawtooth: {
      auto const top = std::ranges::find(pool.sites, growth_cause::sawtooth, &growing_site::cause);
      return fmt::format("On {}, {}{}", where, describe_sawtooth(pool, *top), outlook(pool));
    }
    case growth_verdict::rising_reserved: return describe_reserved(pool, where);
    case growth_verdict::rising_peak:
      return fmt::format(
          "No leak, but the peak of {} rises by {}{}, as larger batches "
          "would cause.{}",
          where, format_rate(pool, pool.peak_bytes_per_step),
          pool.sites.empty() && !has_rising_floor(pool) ? " over a flat floor" : "", outlook(pool));
    case growth_verdict::steady: return say_steady(traces, pools, where);
    default:
      return fmt::format("Cannot tell whether {} leaks: {}.", where,
                         for_terminal(pool.why_unknown));
  }
}

finding advise_reusing_streams(std::string site) {
  return {.kind = "reuse_streams",
          .text =
              "Make each stream once, and reuse it. Every stream gets a cache of its own, and may "
              "keep\na cuBLAS workspace.",
          .site = std::move(site)};
}

finding advise_on_leak(growing_site const& site) {
  if (site.streams) return advise_reusing_streams(site.site);
  std::string text =
      "Look for a list or a cache that keeps those tensors, or a loss kept with its graph.\n";
  if (!site.freed_by.empty())
    text += fmt::format("Those that do go are freed at {}.\n", for_terminal(site.freed_by));
  return {.kind = "find_holder",
          .text = text + "For their whole stacks, add --by stack.",
          .site = site.site};
}

/// What would mend the job.
std::optional<finding> remedy_for(located<pool_growth> worst) {
  auto const& pool = *worst.pool;
  if (pool.verdict == growth_verdict::leak) return advise_on_leak(pool.sites.front());
  if (pool.verdict == growth_verdict::rising_reserved && has_many_streams(pool))
    return advise_reusing_streams("");
  if (pool.verdict == growth_verdict::rising_reserved) {
    return finding{.kind = "see_whatif",
                   .text =
                       "Requests do not fit the blocks in the cache. PyTorch empties it when the "
                       "device is full, but NCCL\nand other processes fail first. See which "
                       "allocator setting reserves less",
                   .command = {"whatif", worst.trace->path}};
  }
  if (auto const* const site = worth_a_mention(pool, growth_cause::sawtooth);
      site != nullptr && (pool.ran_out || site->gained_bytes > pool.levels.back().peak_bytes / 3)) {
    return finding{
        .kind = "collect_garbage",
        .text =
            "Tensors in a reference cycle last until Python's collector runs. Break the cycle, or "
            "call\ngc.collect() in each step. If a list keeps them, empty it more often.",
        .site = site->site};
  }
  if (!pool.ran_out) return std::nullopt;
  return finding{
      .kind = "see_oom", .text = "Next, see why it ran out", .command = {"oom", worst.trace->path}};
}

std::vector<finding> advise(located<pool_growth> worst) {
  auto const& pool = *worst.pool;
  std::vector<finding> advice;
  auto const add = [&](std::string_view kind, std::string text) {
    advice.push_back({kind, std::move(text)});
  };
  if (auto remedy = remedy_for(worst)) advice.push_back(std::move(*remedy));
  if (pool.verdict == growth_verdict::unknown) {
    add("record_more",
        pool.levels.size() > least_steps
            ? "Record more steps."
            : "Record three steps or more, or give three dumps or more of one process.");
  } else if (pool.verdict != growth_verdict::steady && !pool.capacity_bytes && !pool.ran_out) {
    add("give_capacity", "With --capacity SIZE, this also says when the device will be full.");
  }
  if (pool.source == step_source::repetition && !pool.mark_is_code &&
      pool.verdict < growth_verdict::steady) {
    add("mark_steps",
        "No steps are marked. If what repeats here is a layer, this is only a forward pass.");
  }
  if (pool.verdict == growth_verdict::leak && !pool.ran_out &&
      (pool.levels.size() < convincing_steps || pool.sites.front().jumps == 2)) {
    add("record_more",
        "In so short a run, a cache that is filling looks the same. Record more to be sure.");
  }
  for (auto& each : advice) {
    each.pool = worst.origin();
    each.figures = {{"steps", pool.steps}};
  }
  return advice;
}

}  // namespace

std::vector<located<pool_growth>> most_alarming_first(result<pool_growth> const& answer) {
  auto pools = all_pools(answer);
  std::ranges::stable_sort(pools, {}, [](located<pool_growth> each) {
    auto const& pool = *each.pool;
    return std::tuple{std::min(pool.verdict, growth_verdict::steady),
                      !pool.kind.is_gpu(),
                      pool.verdict,
                      pool.steps_left.value_or(INT64_MAX),
                      -pool.leaked_bytes_per_step,
                      -pool.peak_bytes_per_step,
                      -pool.reserved_bytes_per_step,
                      !pool.ran_out,
                      pool.levels.empty() ? 0 : -pool.levels.back().peak_bytes};
  });
  return pools;
}

std::string_view unit_of(pool_growth const& pool) {
  if (pool.source == step_source::time) return "span";
  return pool.source == step_source::dumps ? "dump" : "step";
}

std::optional<std::int64_t> per_second(pool_growth const& pool, std::int64_t bytes) {
  if (!pool.step_ns) return std::nullopt;
  return static_cast<std::int64_t>(
      std::min(static_cast<double>(bytes) * 1e9 / static_cast<double>(*pool.step_ns), 0x1p62));
}

std::string format_rate(pool_growth const& pool, std::int64_t bytes) {
  if (auto const rate = per_second(pool, bytes)) return format_bytes(*rate) + " a second";
  return fmt::format("{} a {}", format_bytes(bytes), unit_of(pool));
}

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

conclusions conclude(result<pool_growth> const& answer) {
  auto const pools = most_alarming_first(answer);
  if (pools.empty()) return {};
  auto const& pool = *pools.front().pool;
  finding found{name_of(pool.verdict),
                describe_verdict(trace_list{answer}, pools),
                pools.front().origin(),
                {{"steps", pool.steps}}};
  if (pool.verdict != growth_verdict::unknown) {
    found.figures.insert(found.figures.end(),
                         {{"leaked_bytes_per_step", pool.leaked_bytes_per_step},
                          {"peak_bytes_per_step", pool.peak_bytes_per_step},
                          {"reserved_bytes_per_step", pool.reserved_bytes_per_step},
                          {"steps_left", pool.steps_left}});
  }
  if (pool.verdict == growth_verdict::leak) found.text += describe_spread(answer, pools.front());
  auto advice = advise(pools.front());
  if (pool.verdict <= growth_verdict::sawtooth) found.site = advice.front().site;
  return {{std::move(found)}, std::move(advice)};
}

}  // namespace memprof
