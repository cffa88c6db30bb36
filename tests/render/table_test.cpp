#include "render/data/table.hpp"

#include <gmock/gmock.h>

#include "memprof/stop.hpp"
#include "questions/listings/fields.hpp"
#include "render/data/arrow_stream.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

// tests/python has real consumers read the tables. These run under the sanitizers too.

namespace memprof::test {
namespace {

result<pool_events> events_in_memory() {
  auto const bytes = contents_of(data_path("snapshot/protocol4.pickle.gz"));
  auto input = job_of("held");
  input.in_memory["held"] = bytes;
  return events(input);
}

render::table table_of(result<pool_events> const& answer, std::stop_token const& stop = {}) {
  return render::to_table([&](auto& out) { add_rows(out, answer); }, stop);
}

TEST(arrow_stream, a_child_that_is_moved_out_outlives_its_batch_and_stream) {
  constexpr std::size_t time_column = 4;
  constexpr std::size_t batch_rows = 64;
  auto const answer = events_in_memory();
  ArrowArrayStream stream{};
  render::export_stream(std::make_shared<render::table const>(table_of(answer)), &stream,
                        batch_rows);

  ArrowSchema schema{};
  ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
  EXPECT_STREQ(schema.children[time_column]->name, "time_ns");
  schema.release(&schema);
  EXPECT_EQ(schema.release, nullptr);

  std::vector<ArrowArray> parts;
  for (ArrowArray batch{}; stream.get_next(&stream, &batch) == 0 && batch.release;) {
    parts.push_back(std::exchange(*batch.children[time_column], {}));
    batch.release(&batch);
  }
  stream.release(&stream);

  std::vector<std::int64_t> times;
  for (auto& part : parts) {
    auto const* const first = static_cast<std::int64_t const*>(part.buffers[1]);
    times.insert(times.end(), first, first + part.length);
    part.release(&part);
  }
  std::vector<std::int64_t> expected;
  for (auto const& pool : answer.traces.at(0).pools) {
    for (auto const& event : pool.events) expected.push_back(event.time_ns);
  }
  EXPECT_GT(parts.size(), 2);
  EXPECT_EQ(times, expected);
}

TEST(table, is_not_finished_once_a_stop_is_requested) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(table_of(events_in_memory(), stop.get_token()), stopped);
}

}  // namespace
}  // namespace memprof::test
