#include "job/worst_pools.hpp"
#include "memprof/analyze.hpp"
#include "memprof/text.hpp"
#include "questions/analyze/parts.hpp"
#include "questions/modules/plans.hpp"
#include "render/text/purposes.hpp"

namespace memprof::questions {

std::optional<finding> highest_peak(summaries const& answer) {
  auto ranked = worst_first(answer);
  if (ranked.empty()) return std::nullopt;
  auto const [trace, pool] = std::ranges::max(ranked, {}, [](located_summary each) {
    return std::pair{each.pool->kind.is_gpu(), each.pool->peak_bytes};
  });
  trace_list const traces{answer};
  auto text = fmt::format("{}{} peaks at {}", ranked.size() > 1 ? "The highest, " : "",
                          traces.name_pool(*trace, pool->name) + (ranked.size() > 1 ? "," : ""),
                          format_bytes(pool->peak_bytes));
  if (pool->capacity_bytes) {
    text += fmt::format(", {} of its {}", format_share(pool->peak_bytes, *pool->capacity_bytes),
                        format_bytes(*pool->capacity_bytes));
  }
  if (pool->purpose && pool->purpose->during != phase::unknown)
    text += fmt::format(", {}", in_phase(pool->purpose->during));
  text += '.';
  if (tells_much(pool->purpose)) text += fmt::format(" It is {}.", name_shares(*pool->purpose));
  if (!pool->at_peak.empty()) {
    auto const& top = pool->at_peak.front();
    text +=
        fmt::format(" The largest part, {}, is {}{}.", format_share(top.bytes, pool->peak_bytes),
                    top.kind == row_kind::site ? "held by " : "", top.site);
  }
  if (auto const doubts = doubt_text(*trace); !doubts.empty()) text += ' ' + doubts;
  return finding{"peak",
                 text,
                 origin_of(*trace, *pool),
                 {{"peak_bytes", pool->peak_bytes}, {"capacity_bytes", pool->capacity_bytes}},
                 pool->at_peak.empty() ? "" : pool->at_peak.front().site};
}

std::vector<finding> next_question(summaries const& answer) {
  auto const ranked = worst_first(answer);
  if (ranked.empty()) return {};
  auto const [trace, highest] = ranked.front();
  std::string const folder{common_folder(answer)};
  auto const advise = [&](std::string_view kind, std::string const& text,
                          std::vector<std::string> command) {
    return std::vector<finding>{{.kind = kind,
                                 .text = "Next, " + text,
                                 .pool = ranked.front().origin(),
                                 .command = std::move(command)}};
  };
  auto const& module =
      highest->peak_plans.empty() ? highest->plan_of : highest->peak_modules.front();
  if (!module.empty()) {
    return advise("list_blocks", "list the buffers at the peak of the plan",
                  {"live", trace->path, "--module", module, "--blocks"});
  }
  if (highest->ooms > 0) {
    // Another rank may have failed earlier.
    bool const is_job = answer.traces.size() > 1 && trace->rank && !folder.empty();
    return advise("see_oom", "see why it ran out", {"oom", is_job ? folder : trace->path});
  }
  if (trace->dump >= 2 && !folder.empty()) {
    return advise("see_growth", "see what grows from dump to dump",
                  {"growth", folder, "--rank", std::to_string(*trace->rank)});
  }
  bool const keeps_much =
      !has_problem(*trace, model::problem::one_moment) &&
      highest->first_time_ns < highest->last_time_ns &&
      2 * (highest->end_bytes - highest->start_bytes) > highest->peak_bytes - highest->start_bytes;
  std::vector<std::string> command{keeps_much ? "growth" : "live", trace->path};
  if (trace->pools.size() > 1) command.insert(command.end(), {"--pool", highest->name});
  if (keeps_much) return advise("see_growth", "see whether what it keeps is a leak", command);
  command.insert(command.end(), {"--at", "peak", "--blocks"});
  return advise("list_blocks", "list the blocks at the highest peak", command);
}

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

conclusions conclude(result<pool_summary> const& answer) {
  auto const peak = highest_peak(answer);
  if (!peak) return {};

  // Where no rank ran out, the next question is whether one stands out.
  if (ranks_of(answer).size() < 2 || worst_first(answer).front().pool->ooms > 0) {
    auto advice = next_question(answer);
    auto const& worst = *worst_first(answer).front().pool;
    auto const& arguments =
        worst.peak_plans.empty() ? worst.arguments : worst.peak_plans.front().arguments;
    if (auto donation = suggest_donation(arguments, worst.peak_bytes))
      advice.push_back(std::move(*donation));
    return {{*peak}, std::move(advice)};
  }
  std::string const folder{common_folder(answer)};
  return {{*peak},
          {{.kind = "see_ranks",
            .text = "Next, see which ranks differ from their peers",
            .command = {"ranks", folder.empty() ? "." : folder}}}};
}

}  // namespace memprof
