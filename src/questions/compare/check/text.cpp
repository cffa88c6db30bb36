#include "questions/answers.hpp"
#include "questions/compare/caveats.hpp"
#include "questions/compare/check/fields.hpp"
#include "questions/compare/check/verdicts.hpp"

namespace memprof {

using namespace questions;

namespace {

class check_text {
 public:
  check_text(std::ostream& out, check_result const& answer) : _out{out}, _answer{answer} {}

  void print() {
    auto const drawn = conclude(_answer);
    auto const said = for_terminal(drawn.findings.front().text);
    constexpr std::array tones{tone::good, tone::bad, tone::doubtful};
    _out << painted(_out, tones[static_cast<std::size_t>(_answer.verdict)],
                    said.substr(0, said.find(':')))
         << said.substr(said.find(':')) << '\n';
    // The conclusion has already given the first gap.
    std::span caveats{_answer.caveats};
    std::string_view remedy;
    if (_answer.verdict == check_verdict::inconclusive && !caveats.empty()) {
      remedy = remedy_for(caveats.front());
      if (!remedy.empty()) _out << remedy << '\n';
      caveats = caveats.subspan(1);
    }
    print_selections(_out, _answer.baseline.value_or(_answer.input), _answer.input);
    if (_answer.failed_pools() > 0) print_failures();
    print_limits();
    print_caveats(_out, caveats, "baseline", "", remedy);
    print_next_commands(_out, drawn.advice);
  }

 private:
  /// Those that were not kept, unless the conclusion has told them.
  void print_limits() {
    auto const* const told = deciding_limit(_answer);
    std::size_t count = 0;
    for (auto const& limit : _answer.limits) {
      if (limit.verdict == check_verdict::passed || &limit == told) continue;
      auto const line = for_terminal(fmt::format("{} {}", _name(limit), limit.text));
      if (count == 0) _out << '\n';
      if (++count <= shown_pools)
        print_paragraph(_out, fmt::format("Also {}: {}", name_of(limit.verdict), line), "  ");
    }
    print_rest(_out, count, shown_pools, "--format json lists all");
  }

  void print_failures() {
    auto const over = static_cast<std::size_t>(_answer.failed_pools());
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
  pool_namer _name{pointers_to<pool_origin const>(_answer.pools)};
};

}  // namespace

void write(std::ostream& out, check_result const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  check_text{out, answer}.print();
}

}  // namespace memprof
