#include "analysis/events.hpp"
#include "job/job_runner.hpp"
#include "writers/arrow_stream.hpp"
#include "writers/column_table.hpp"
#include "writers/rows.hpp"

namespace memprof {
namespace {

using writers::column_table;

table filled_by(std::stop_token const& stop, auto write) {
  writers::table_in_progress out{stop};
  write(out);
  return std::move(out.made);
}

table table_of(auto const& answer, auto records_of, std::stop_token const& stop) {
  return filled_by(
      stop, [&](auto& out) { writers::write_records<column_table>(out, answer, records_of); });
}

}  // namespace

result<pool_events> events(job const& input) {
  return jobs::job_runner{input}.collect<pool_events>(
      [](analysis::subject const& asked, trace_info& /*trace*/) {
        return analysis::list_events(asked);
      });
}

table to_table(result<pool_summary> const& answer, std::stop_token const& stop) {
  return table_of(answer, writers::itself, stop);
}
table to_table(result<pool_timeline> const& answer, std::stop_token const& stop) {
  return table_of(answer, &pool_timeline::samples, stop);
}
table to_table(result<pool_sites> const& answer, std::stop_token const& stop) {
  return table_of(answer, &pool_sites::sites, stop);
}
table to_table(result<pool_events> const& answer, std::stop_token const& stop) {
  return table_of(answer, &pool_events::events, stop);
}
table to_table(result<pool_blocks> const& answer, std::stop_token const& stop) {
  return filled_by(stop, [&](auto& out) { writers::write_blocks<column_table>(out, answer); });
}
table to_table(result<pool_live> const& answer, bool by_block, std::stop_token const& stop) {
  return filled_by(stop,
                   [&](auto& out) { writers::write_live<column_table>(out, answer, by_block); });
}

void export_stream(std::shared_ptr<table const> rows, ArrowArrayStream* out) {
  writers::export_stream(std::move(rows), out);
}

}  // namespace memprof
