#include "questions/compare/caveats.hpp"
#include "questions/compare/check/fields.hpp"
#include "questions/compare/check/verdicts.hpp"

namespace memprof {

using namespace questions;

namespace {

/// ` (baseline 10.00 GiB in old/rank0.pickle)`
std::string baseline_of(checked_pool const& pool, check_result const& answer) {
  if (!pool.baseline_bytes) return {};
  auto const& saved = answer.saved_baselines;
  return fmt::format(" (baseline {} in {}{})", format_bytes(*pool.baseline_bytes),
                     pool.baseline_path, saved.empty() ? "" : ", from " + name_some(saved));
}

std::string against_limit(checked_pool const& pool) {
  auto const [peak, limit] = std::pair{pool.peak_bytes, pool.limit_bytes};
  if (limit == INT64_MAX) return "peaks at " + format_bytes(peak);
  if (peak == limit) return "peaks at its limit of " + format_bytes(peak);
  auto const [measured, allowed] = format_against(peak, limit);
  return fmt::format("peaks at {}, {} {} the limit of {}", measured,
                     format_bytes(std::abs(limit - peak)), peak < limit ? "under" : "over",
                     allowed);
}

class check_sentence {
 public:
  explicit check_sentence(check_result const& answer) : _answer{answer} {}

  std::string text() const {
    if (auto const* const limit = deciding_limit(_answer)) return of_limit(*limit);
    if (_answer.verdict == check_verdict::passed) return passed();
    return _answer.verdict == check_verdict::failed ? failed() : inconclusive();
  }

 private:
  std::string of_limit(checked_limit const& limit) const {
    auto const said = fmt::format("{} {}", _name(limit), limit.text);
    if (limit.verdict == check_verdict::failed) return "FAILED: " + said;
    if (limit.verdict == check_verdict::passed)
      return "PASSED: every limit is kept. At the closest, " + said;
    if (_answer.caveats.empty()) return "INCONCLUSIVE: " + said;
    return fmt::format("INCONCLUSIVE: {} {}.", said,
                       describe_caveat(_answer.caveats.front(), "baseline", ""));
  }

  std::string figures() const {
    auto const& top = _answer.pools.front();
    return against_limit(top) + baseline_of(top, _answer);
  }
  std::string closest() const { return _name(_answer.pools.front()) + ' ' + figures(); }

  std::string inconclusive() const {
    std::string text = "INCONCLUSIVE: there is nothing to check.";
    if (!_answer.pools.empty()) {
      text =
          _answer.pools.front().passed()
              ? "INCONCLUSIVE: what could be checked is within its limit, but the input has gaps."
              : fmt::format("INCONCLUSIVE: {}, but that is in doubt.", closest());
    }
    if (_answer.caveats.empty()) return text;
    return fmt::format("{} {}.", text, describe_caveat(_answer.caveats.front(), "baseline", ""));
  }

  std::string passed() const {
    auto const ran_out = std::ranges::any_of(_answer.caveats, [](caveat const& doubt) {
      return doubt.kind == caveat_kind::ran_out && !doubt.is_of_old;
    });
    auto const pools = _answer.pools.size();
    return fmt::format(
        "PASSED: {}{}.{}",
        pools == 1 ? ""
                   : fmt::format("all {} peaks are within their limits. At the closest, ", pools),
        closest(), ran_out ? " An allocation failed in this run, which then went on." : "");
  }

  std::string failed() const {
    auto const& top = _answer.pools.front();
    auto cause = main_cause(top.changes, 1);
    if (cause.empty() && !top.at_peak.empty()) {
      cause = fmt::format(" The largest holder is {} ({}).", top.at_peak.front().site,
                          format_bytes(top.at_peak.front().bytes));
    }
    if (top.ended_by_oom) {
      return fmt::format("FAILED: {} ran out of memory, which ended the run. It {}.{}", _name(top),
                         figures(), cause);
    }
    auto const over = _answer.failed_pools();
    return fmt::format("FAILED: {}{}.{}",
                       over == 1 ? ""
                                 : fmt::format("{} of {} peaks are too high; at the worst, ", over,
                                               _answer.pools.size()),
                       closest(), cause);
  }

  check_result const& _answer;
  pool_namer _name{pointers_to<pool_origin const>(_answer.pools)};
};

}  // namespace

conclusions conclude(check_result const& answer) {
  conclusions drawn{{{name_of(answer.verdict), check_sentence{answer}.text()}},
                    remedies_for(answer.caveats)};
  if (answer.pools.empty()) return drawn;
  auto const& top = answer.pools.front();
  auto& found = drawn.findings.front();
  found.pool = top;
  found.figures = {{"failed_pools", answer.failed_pools()},
                   {"peak_bytes", top.peak_bytes},
                   {"limit_bytes", top.limit_bytes},
                   {"baseline_bytes", top.baseline_bytes}};
  if (auto const* const limit = deciding_limit(answer)) {
    found.pool = *limit;
    found.figures = {{"bytes", limit->bytes}, {"limit_bytes", limit->limit_bytes}};
  }
  if (top.ended_by_oom) {
    drawn.advice.push_back({.kind = "see_oom",
                            .text = "Next, see why it ran out",
                            .pool = top,
                            .command = {"oom", top.path}});
  }
  return drawn;
}

}  // namespace memprof
