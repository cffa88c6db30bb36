#include "questions/predict/text.hpp"

#include <fmt/ranges.h>

#include "questions/answers.hpp"
#include "questions/predict/fields.hpp"
#include "render/text/purposes.hpp"

namespace memprof::questions::predict {
namespace {

std::string name_limit(prediction const& pool) {
  if (!pool.headroom_bytes)
    return fmt::format("the {} that the run had", format_bytes(*pool.limit_bytes));
  if (*pool.headroom_bytes == 0) return format_bytes(*pool.limit_bytes);
  return fmt::format("{}, of which {} is left for the context and NCCL",
                     format_bytes(*pool.limit_bytes + *pool.headroom_bytes),
                     format_bytes(*pool.headroom_bytes));
}

}  // namespace

std::string with_range(estimated_need const& need) {
  if (!need.high_bytes) return "at least " + format_bytes(need.low_bytes);
  if (need.low_bytes == *need.high_bytes) return format_bytes(need.peak_bytes);
  return fmt::format("{} ({} to {})", format_bytes(need.peak_bytes), format_bytes(need.low_bytes),
                     format_bytes(*need.high_bytes));
}

std::string describe_need(prediction const& pool) {
  auto const when = pool.high_bytes ? in_phase(pool.purpose.during) : "";
  auto text = fmt::format(
      "{}{} {} {}{}{}.",
      pool.changes.empty() ? "As it was, " : fmt::format("With {}, ", for_terminal(pool.changes)),
      pool_title(pool.pool.name), pool.changes.empty() ? "needs" : "would need", with_range(pool),
      when.empty() ? "" : ", ", when);
  if (!pool.limit_bytes) return text;
  std::string_view verdict = "Cannot tell whether it fits in";
  if (pool.fits) verdict = *pool.fits ? "It fits in" : "It does not fit in";
  text += fmt::format(" {} {}.", verdict, name_limit(pool));
  if (pool.largest == 0) return text + " No value is sure to fit.";
  return pool.largest ? fmt::format("{} The largest value that fits is {}.", text, *pool.largest)
                      : text;
}

}  // namespace memprof::questions::predict

namespace memprof {

using namespace questions;
using namespace questions::predict;

namespace {

constexpr std::string_view not_time = "This predicts memory, not time.";

std::string describe_basis(prediction const& pool) {
  auto text =
      fmt::format("  The recorded run peaked at {}.", format_bytes(pool.recorded_peak_bytes));
  if (pool.beyond_data == 1.0) {
    text += " This lies within the recorded values.";
  } else if (pool.beyond_data) {
    text += fmt::format(
        " This is {:.3g} times the {} recorded value, and a kernel that only such a size brings on "
        "would be missed.",
        *pool.beyond_data, *pool.beyond_data > 1 ? "largest" : "smallest");
  } else if (!pool.changes.empty()) {
    text += " No recording shows the change itself, which is modelled.";
  }
  if (pool.paired_share)
    text += fmt::format(" {:.1f}% of the runs' bytes pair up.", 100 * *pool.paired_share);
  return text;
}

void print_caveats(std::ostream& out, prediction const& pool) {
  out << '\n';
  for (auto const& each : pool.caveats) print_paragraph(out, each);
  out << not_time << '\n';
}

std::string_view name_fit(std::optional<bool> fits) {
  if (!fits) return "maybe";
  return *fits ? "yes" : "no";
}

}  // namespace

conclusions conclude(predict_result const& answer) {
  if (answer.pools.empty()) return {};
  auto const& pool = answer.pools.front();
  std::string_view kind = pool.limit_bytes ? "cannot_tell" : "peak";
  if (pool.fits) kind = *pool.fits ? "fits" : "does_not_fit";
  return {{{kind,
            describe_need(pool),
            pool.pool,
            {{"peak_bytes", pool.peak_bytes},
             {"low_bytes", pool.low_bytes},
             {"high_bytes", pool.high_bytes}}}}};
}

void write(std::ostream& out, predict_result const& answer, output_format format) {
  if (write_data(out, answer, format) || answer.pools.empty()) return;
  auto const& pool = answer.pools.front();
  print_paragraph(out, describe_need(pool));
  out << '\n';
  if (pool.peak_reserved_bytes)
    out << "  With no limit, the allocator would reserve "
        << format_bytes(*pool.peak_reserved_bytes) << ".\n";
  print_other_phases(out, pool.phases, pool.purpose.during);
  print_paragraph(out, describe_basis(pool), "  ");
  print_categories(out, pool.purpose);
  print_caveats(out, pool);
}

void write(std::ostream& out, advise_result const& answer, output_format format) {
  if (write_data(out, answer, format) || answer.pools.empty()) return;
  auto const& pool = answer.pools.front();
  print_paragraph(out, describe_need(pool));
  auto const sure = std::ranges::count(answer.remedies, true, &remedy::fits);
  if (!answer.remedies.empty())
    out << (sure > 0 ? "\nWhat would fit, least intrusive first:\n"
                     : "\nNo change is sure to fit. The most promising:\n");
  auto const shown = std::span{answer.remedies}.first(
      std::min<std::size_t>(answer.remedies.size(), sure > 0 ? static_cast<std::size_t>(sure) : 3));
  for (int number = 0; auto const& each : shown) {
    print_paragraph(out,
                    fmt::format("  {}. {} It would need {}{}.", ++number, each.text,
                                with_range(each), each.fits == false ? ", which is too much" : ""),
                    "     ");
  }
  text_table table{{"<fits", "<change", "<would need"}};
  for (auto const& each : std::span{answer.remedies}.subspan(shown.size()))
    table.add({std::string{name_fit(each.fits)}, each.kind, with_range(each)});
  if (shown.size() < answer.remedies.size())
    table.print_filled(out, "\nAlso tried, each at its strongest:");
  print_caveats(out, pool);
}

}  // namespace memprof
