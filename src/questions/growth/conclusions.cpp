#include <tuple>

#include "questions/growth/fields.hpp"

namespace memprof::questions {
namespace {

constexpr std::size_t convincing_steps = 6;

std::string outlook(pool_growth const& pool) {
  if (pool.ran_out) return " It then ran out of memory.";
  if (!pool.steps_left) return {};
  auto const capacity = format_bytes(*pool.capacity_bytes);
  if (*pool.steps_left == 0) return fmt::format(" Its {} leave no room for more.", capacity);
  return fmt::format(" At that rate it fills its {} within {}.", capacity,
                     format_count(*pool.steps_left + 1, unit_of(pool)));
}

std::string say_steady(trace_list const& traces, std::span<located<pool_growth> const> pools,
                       std::string_view where) {
  auto const& pool = *pools.front().pool;
  auto const untold = std::ranges::count_if(pools, [](located<pool_growth> each) {
    return each.pool->verdict == growth_verdict::unknown;
  });
  auto const steady = std::ssize(pools) - untold;
  // Without stacks, what repeats may be layers.
  auto const unit = pool.source == step_source::repetition ? "repetition" : unit_of(pool);
  auto const text = steady == 1
                        ? fmt::format("No leak on {} in {}.", where, format_count(pool.steps, unit))
                        : fmt::format("No leak in {}.", format_count(steady, "pool"));
  if (untold > 0)
    return fmt::format("{} {} could not be judged.", text, format_count(untold, "other pool"));
  return traces.has_gaps() ? text + " But some of the input is missing." : text;
}

std::string describe_verdict(trace_list const& traces,
                             std::span<located<pool_growth> const> pools) {
  auto const& pool = *pools.front().pool;
  auto const where = traces.name_pool(*pools.front().trace, pool.name);
  switch (pool.verdict) {
    case growth_verdict::leak: {
      auto const& top = pool.sites.front();
      auto const part = top.bytes_per_step == pool.leaked_bytes_per_step
                            ? "all"
                            : format_share(top.bytes_per_step, pool.leaked_bytes_per_step);
      auto const source = top.kind == row_kind::site
                              ? fmt::format("{} of it from {}", part, for_terminal(top.site))
                              : "but the file does not pin it on one site";
      return fmt::format("{} leaks {}, {}.{}", where, format_rate(pool, pool.leaked_bytes_per_step),
                         source, outlook(pool));
    }
    case growth_verdict::rising_peak:
      return fmt::format(
          "No leak, but the peak of {} rises by {}{}, as larger batches would cause.{}", where,
          format_rate(pool, pool.peak_bytes_per_step),
          pool.sites.empty() ? " over a flat floor" : "", outlook(pool));
    case growth_verdict::steady: return say_steady(traces, pools, where);
    default: return fmt::format("Cannot tell whether {} leaks: {}.", where, pool.why_unknown);
  }
}

std::vector<finding> advise(located<pool_growth> worst) {
  auto const& pool = *worst.pool;
  std::vector<finding> advice;
  auto const add = [&](std::string_view kind, std::string text) {
    advice.push_back({kind, std::move(text), worst.origin(), {{"steps", pool.steps}}});
  };
  if (pool.verdict == growth_verdict::unknown) {
    add("record_more", "Record three steps or more, or give three dumps or more of one process.");
  } else if (pool.verdict != growth_verdict::steady && !pool.capacity_bytes && !pool.ran_out) {
    add("give_capacity", "With --capacity SIZE, this also says when the device will be full.");
  }
  if (pool.source == step_source::repetition && pool.verdict < growth_verdict::steady) {
    add("mark_steps",
        "No steps are marked. If what repeats here is a layer, this is only a forward pass.");
  }
  if (pool.verdict != growth_verdict::leak) return advice;
  if (pool.levels.size() < convincing_steps) {
    add("record_more",
        "In so short a run, a cache that is filling looks the same. Record more to be sure.");
  }
  add("find_holder",
      "Look for a list or a cache that keeps those tensors, or a loss kept with its graph.\n"
      "For their whole stacks, add --by stack.");
  advice.back().site = pool.sites.front().site;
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
                      pool.levels.empty() ? 0 : -pool.levels.back().peak_bytes};
  });
  return pools;
}

std::string_view unit_of(pool_growth const& pool) {
  return pool.source == step_source::dumps ? "dump" : "step";
}

std::string format_rate(pool_growth const& pool, std::int64_t bytes) {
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
                          {"steps_left", pool.steps_left}});
  }
  if (pool.verdict == growth_verdict::leak) found.site = pool.sites.front().site;
  return {{std::move(found)}, advise(pools.front())};
}

}  // namespace memprof
