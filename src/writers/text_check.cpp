#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analysis/job_shape.hpp"
#include "writers/comparison.hpp"
#include "writers/remedies.hpp"
#include "writers/text_changes.hpp"
#include "writers/text_common.hpp"

namespace memprof::writers {
namespace {

/// ` (baseline 10.00 GiB in old/rank0.pickle)`
std::string baseline_of(checked_pool const& pool, check_result const& answer) {
  if (!pool.baseline_bytes) return {};
  auto const& saved = answer.saved_baselines;
  return fmt::format(" (baseline {} in {}{})", format_bytes(*pool.baseline_bytes),
                     pool.baseline_path, saved.empty() ? "" : ", from " + name_some(saved));
}

/// Sizes that would round to the same text are given exactly.
std::string against_limit(checked_pool const& pool) {
  auto const exact = [](std::int64_t bytes) { return format_count(bytes) + " B"; };
  auto const [peak, limit] = std::pair{pool.peak_bytes, pool.limit_bytes};
  if (limit == INT64_MAX) return "peaks at " + format_bytes(peak);
  if (peak == limit) return "peaks at its limit of " + format_bytes(peak);
  bool const look_alike = format_bytes(peak) == format_bytes(limit);
  return fmt::format("peaks at {}, {} {} the limit of {}",
                     look_alike ? exact(peak) : format_bytes(peak),
                     format_bytes(std::abs(limit - peak)), peak < limit ? "under" : "over",
                     look_alike ? exact(limit) : format_bytes(limit));
}

std::ptrdiff_t count_failed(check_result const& answer) {
  return std::ranges::count(answer.pools, check_verdict::failed, &checked_pool::verdict);
}

class check_text {
 public:
  check_text(std::ostream& out, check_result const& answer) : _out{out}, _answer{answer} {}

  void print() {
    _out << for_terminal(conclusion()) << '\n';
    // The conclusion has already given the first gap.
    std::span caveats{_answer.caveats};
    std::string_view remedy;
    if (_answer.verdict == check_verdict::inconclusive && !caveats.empty()) {
      remedy = remedy_for(caveats.front());
      if (!remedy.empty()) _out << remedy << '\n';
      caveats = caveats.subspan(1);
    }
    print_selections(_out, _answer.baseline.value_or(_answer.input), _answer.input);
    if (_answer.verdict == check_verdict::failed) print_failures();
    print_caveats(_out, caveats, "baseline", "", remedy);
    if (!_answer.pools.empty() && _answer.pools.front().ended_by_oom) {
      _out << "\nNext, see why it ran out:\n  memprof-gpu oom "
           << for_shell(_answer.pools.front().path) << '\n';
    }
  }

 private:
  std::string figures() const {
    auto const& top = _answer.pools.front();
    return against_limit(top) + baseline_of(top, _answer);
  }
  std::string subject() const { return _name(_answer.pools.front()) + ' ' + figures(); }

  std::string conclusion() const {
    if (_answer.verdict == check_verdict::passed) return passed();
    return _answer.verdict == check_verdict::failed ? failed() : inconclusive();
  }

  std::string inconclusive() const {
    std::string text = "INCONCLUSIVE: there is nothing to check.";
    if (!_answer.pools.empty()) {
      text =
          _answer.pools.front().passed()
              ? "INCONCLUSIVE: what could be checked is within its limit, but the input has gaps."
              : fmt::format("INCONCLUSIVE: {}, but that is in doubt.", subject());
    }
    if (_answer.caveats.empty()) return text;
    return fmt::format("{} {}.", text, caveat_text(_answer.caveats.front(), "baseline", ""));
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
        subject(), ran_out ? " An allocation failed in this run, which then went on." : "");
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
    auto const over = count_failed(_answer);
    return fmt::format("FAILED: {}{}.{}",
                       over == 1 ? ""
                                 : fmt::format("{} of {} peaks are too high; at the worst, ", over,
                                               _answer.pools.size()),
                       subject(), cause);
  }

  void print_failures() {
    auto const over = static_cast<std::size_t>(count_failed(_answer));
    text_table table{{"<pool", "peak", "limit", "over by", "baseline", "<", "<baseline file"}};
    for (auto const& pool : _answer.pools | std::views::take(std::min(over, shown_pools))) {
      auto const excess = pool.peak_bytes - pool.limit_bytes;
      table.add({_name(pool), format_bytes(pool.peak_bytes),
                 pool.limit_bytes == INT64_MAX ? "-" : format_bytes(pool.limit_bytes),
                 excess > 0 ? format_bytes(excess) : "-",
                 pool.baseline_bytes ? format_bytes(*pool.baseline_bytes) : "-",
                 pool.ended_by_oom ? "OOM" : "", pool.baseline_path});
    }
    if (over > 1) print_pools(_out, table, over);
    auto const& worst = _answer.pools.front();
    if (worst.changes.empty() && worst.at_peak.empty()) return;
    _out << "\nAt the peak of " << for_terminal(_name(worst)) << ":\n";
    worst.changes.empty() ? print_breakdown(_out, worst.at_peak, worst.peak_bytes)
                          : print_changes(_out, worst.changes);
  }

  std::ostream& _out;
  check_result const& _answer;
  pool_namer _name{analysis::pointers_to<pool_origin const>(_answer.pools)};
};

}  // namespace

void write_text(std::ostream& out, check_result const& answer) { check_text{out, answer}.print(); }

}  // namespace memprof::writers
