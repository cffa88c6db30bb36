// Where a trace is cut into pieces for the threads changes nothing that is read.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <random>

#include "readers/formats.hpp"
#include "readers/snapshot/device_log.hpp"
#include "readers/span_sweep.hpp"
#include "tests/support/files.hpp"
#include "tests/support/xspace.hpp"

namespace memprof::test {
namespace {

model::trace read_on_threads(std::string_view bytes) {
  scratch_folder const folder;
  io::input_file file{folder.write("t", bytes)};
  tbb::global_control const even_on_two_cores{tbb::global_control::max_allowed_parallelism, 4};
  return tbb::task_arena{4}.execute([&] {
    return readers::read(*readers::recognise(file.head()), file, model::memory_store(), {});
  });
}

/// Outermost first.
std::string stack_text(model::symbols const& names, model::site_id site) {
  std::string text;
  for (auto const frame : names.shown_frames(names.sites[site].stack)) {
    text.insert(0, fmt::format("/{}", names.strings[names.frames[frame].name]));
  }
  return text;
}

std::vector<std::string> table_text(model::event_table const& table, model::symbols const& names) {
  std::vector<std::string> rows;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    auto const site = names.sites[table.site[i]];
    auto const tensor = names.tensors[table.tensor[i]];
    rows.push_back(fmt::format(
        "{} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", static_cast<int>(table.kind[i]),
        table.time[i], table.address[i], table.size[i], table.position[i], table.thread[i],
        table.step[i], table.requested[i], table.stream[i],
        static_cast<std::uint64_t>(table.private_pool[i]), stack_text(names, table.site[i]),
        names.strings[site.op], names.strings[site.scope], names.strings[tensor.shape],
        names.strings[tensor.type]));
  }
  return rows;
}

/// Spans that nest, overlap and link across threads, and memory events that lack any of their
/// stats.
xevent any_xevent(std::int64_t time, std::mt19937_64& random) {
  auto const below = [&](std::uint64_t bound) {
    return static_cast<std::int64_t>(random() % bound);
  };
  xstats stats;
  auto const add_sometimes = [&](std::uint64_t one_in, xstats more) {
    if (below(one_in) == 0) stats.merge(more);
  };
  add_sometimes(8, {{"_pt", 1}, {"_p", below(20)}});
  add_sometimes(8, {{"_ct", 1}, {"_c", below(20)}});
  add_sometimes(15, {{"_a", 1}});
  if (below(2) == 0) {
    add_sometimes(12, {{"_r", 1}});
    auto const name = fmt::format("{}{}", below(20) == 0 ? "PjitFunction(f" : "span", below(9));
    return {name, time, below(4) == 0 ? below(300) : below(8), stats};
  }
  add_sometimes(5, {{"allocator_name", "host"}});
  add_sometimes(30, {{"requested_bytes", below(9)}});
  add_sometimes(30, {{"group_id", below(9)}});
  add_sometimes(9, {{"shape", fmt::format("[{}]", below(30))}, {"data_type", below(4)}});
  return alloc(time, below(50), below(40) - 1, below(3) == 0 ? fmt::format("op{}", below(9)) : "",
               stats);
}

TEST(pieces, an_xplane_with_a_few_events_in_each_reads_as_one_with_all_in_one) {
  // These bytes look like events, so that many guesses of where one starts are wrong.
  std::string misleading;
  while (misleading.size() < 30'000) misleading += "\x22\x04\x08\x01\x10\x05";
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    std::mt19937_64 random{seed};
    std::vector<xline> lines(3);
    for (auto& line : lines) {
      for (std::int64_t time = 0; time < 250; ++time)
        line.events.push_back(any_xevent(time, random));
    }
    auto const whole = read_on_threads(xspace(lines));
    for (auto& line : lines) {
      for (auto& event : line.events) {
        if (random() % 3 != 0) continue;
        event.stats["padding"] = seed % 2 == 0 ? misleading : std::string(random() % 200'000, 'x');
      }
    }
    auto const cut = read_on_threads(xspace(lines));
    ASSERT_EQ(cut.pools.size(), 2U);
    for (std::size_t i = 0; i < cut.pools.size(); ++i) {
      ASSERT_EQ(table_text(cut.pools[i].allocated, cut.names),
                table_text(whole.pools[i].allocated, whole.names))
          << seed;
    }
  }
}

TEST(pieces, a_sweep_that_starts_late_finds_what_one_from_the_start_does) {
  using sweep = readers::span_sweep<int, std::string>;
  auto const enter = [](std::string const& outer, int label) {
    return fmt::format("{}/{}", outer, label);
  };
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random{seed};
    model::column<readers::labelled_span<int>> spans;
    for (int label = 0; label < 40; ++label) {  // On a coarse clock, with many ties.
      auto const begin = static_cast<std::int64_t>(random() % 20);
      spans.push_back({begin, begin + static_cast<std::int64_t>(random() % 5), label});
    }
    readers::sort_spans(spans);
    sweep steady{spans};
    for (std::int64_t time = 0; time < 25; ++time) {
      sweep late{spans};
      late.move_to(time - static_cast<std::int64_t>(random() % 3));
      ASSERT_EQ(late.fork().around(time, enter), steady.around(time, enter))
          << seed << " at " << time;
    }
  }
}

TEST(pieces, each_row_of_a_long_profiler_trace_has_the_spans_around_it) {
  constexpr int rows = 30'000;
  constexpr int threads = 3;
  constexpr int step = 7001;
  constexpr std::array lengths{9000, 300, 6};  // Each divides the one before it.
  auto const name_of = [](int length, int time, int thread) {
    return fmt::format("{}_{}_{}", length, time / length % 500, thread);
  };
  std::string events;
  auto const add_span = [&](std::string const& name, int time, int length, int thread) {
    events += fmt::format(
        R"({{"ph":"X","cat":"cpu_op","name":"{}","pid":1,"tid":{},"ts":{},"dur":{}.5}},)", name,
        thread, time, length - 1);
  };
  for (int time = 0; time < rows; ++time) {
    if (time % step == 0) add_span(fmt::format("ProfilerStep#{}", time / step), time, step, 0);
    for (auto const length : lengths) {
      for (int thread = 0; thread < threads && time % length == 0; ++thread) {
        add_span(name_of(length, time, thread), time, length, thread);
      }
    }
    events += fmt::format(R"({{"ph":"i","name":"[memory]","pid":1,"tid":{},"ts":{},)"
                          R"("args":{{"Bytes":1,"Addr":{},"Device Id":0,"Device Type":1}}}},)",
                          time / 1000 % threads, time, time);
  }
  auto const trace =
      read_on_threads(R"({"schemaVersion":1,"traceEvents":[)" + events + R"({"ph":"M"}]})");
  auto const& table = trace.pools.at(0).allocated;
  ASSERT_EQ(table.rows(), rows);
  for (int time = 0; time < rows; ++time) {
    std::string expected;
    for (auto const length : lengths)
      expected += "/" + name_of(length, time, time / 1000 % threads);
    auto const row = static_cast<std::size_t>(time);
    ASSERT_EQ(stack_text(trace.names, table.site[row]), expected);
    ASSERT_EQ(table.step[row], time / step);
  }
}

using readers::snapshot::device_log;

std::vector<device_log::entry> any_entries(std::uint64_t seed) {
  using enum readers::snapshot::word;
  constexpr std::array actions{
      alloc,         alloc, free_requested,    free_requested, free_completed,
      segment_alloc, oom,   workspace_snapshot};
  std::mt19937_64 random{seed};
  auto const rarely = [&] { return random() % 20 == 0; };
  std::vector<device_log::entry> events;
  for (std::int64_t i = 0; i < 40; ++i) {
    bool const completes = i > 0 && events.back().action == free_requested && !rarely();
    events.push_back(
        {.action = completes ? free_completed : actions[random() % (rarely() ? actions.size() : 4)],
         .has_address = !rarely(),
         .names_pool = i == 20,
         .private_pool = model::private_pool(0, rarely() ? 1 : 0),
         .address = completes && !rarely() ? events.back().address : random() % 3,
         .stream = rarely() ? 1U : 0U,
         .size = rarely() ? -1 : i,
         .time_us = rarely() ? i - 5 : i});
  }
  return events;
}

TEST(pieces, a_snapshots_events_are_logged_alike_in_runs_and_one_by_one) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    auto const events = any_entries(seed);
    auto const logged = [&](std::size_t run) {
      device_log log{model::memory_store()};
      model::problem_counts problems;
      readers::page_fetcher pages;
      for (std::size_t i = 0; i < events.size(); i += run) {
        run == 1 ? log.add(events[i], problems)
                 : log.add(std::span{events}.subspan(i, run), problems, pages);
      }
      bool const has_all_times = log.has_all_times();
      auto pool = std::move(log).finish({}, problems);
      std::vector<std::vector<std::string>> tables;
      for (auto const* table : pool.tables()) tables.push_back(table_text(*table, {}));
      return std::tuple{tables, has_all_times, pool.events_name_pools,
                        problems[model::problem::invalid_event]};
    };
    ASSERT_EQ(logged(10), logged(1)) << seed;
  }
}

}  // namespace
}  // namespace memprof::test
