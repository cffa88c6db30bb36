#include "tests/engine/properties.hpp"

#include <fmt/format.h>

#include <set>

#include "engine/workload.hpp"
#include "tests/engine/oracle.hpp"
#include "tests/engine/random_series.hpp"

namespace memprof::test {
namespace {

using namespace engine;

constexpr std::array pairings{pairing::replace, pairing::first_wins, pairing::lifo,
                              pairing::last_wins, pairing::none};

query everything(std::int64_t events, box_plan boxes = {box_plan::unit::events, 7}) {
  return {.live_sets = {moment::end(), moment::peak(), moment::at_time(events / 2),
                        moment::after_events(0), moment::after_events(events / 3),
                        moment::after_events(events / 3)},
          .list_live_blocks = true,
          .flow_cuts = {{-100, events / 4, events / 4, events / 2}},
          .boxes = boxes,
          .partners = true,
          .levels = true};
}

/// The positions whose rows `found` must know.
std::vector<position> known_positions(answer const& found, query const& wanted) {
  std::vector<position> known;
  auto const add = [&](position at) {
    if (0 <= at && at < found.order.events) known.push_back(at);
  };
  for (position at = 0; wanted.needs_order() && at < found.order.events; ++at) add(at);
  auto const& window = found.window;
  for (auto const at : {position{0}, window.begin - 1, window.begin, window.end - 1}) add(at);
  add(found.peak.at);
  for (auto const& each : found.boxes) add(each.top.at);
  for (auto const& live : found.live_sets) {
    add(live.after.at);
    std::ranges::for_each(live.blocks, add);
  }
  return known;
}

void expect_same(answer const& got, answer const& want, query const& wanted) {
  ASSERT_EQ(got.order.events, want.order.events);
  for (auto const at : known_positions(want, wanted)) {
    ASSERT_EQ(got.order.row(at), want.order.row(at)) << "order at " << at;
  }
  ASSERT_TRUE(got.partners == want.partners);
  EXPECT_EQ(got.counts, want.counts);
  EXPECT_EQ(got.counter_start, want.counter_start);
  ASSERT_TRUE(got.levels == want.levels);
  EXPECT_EQ(got.end_level, want.end_level);
  EXPECT_TRUE(got.window == want.window);
  EXPECT_EQ(got.peak, want.peak);
  EXPECT_TRUE(got.live_sets == want.live_sets);
  EXPECT_TRUE(got.begun == want.begun);
  EXPECT_TRUE(got.ended == want.ended);
  EXPECT_TRUE(got.boxes == want.boxes);
}

void check(backend const& device, std::vector<series_view> const& series, rules const& how,
           query const& wanted, event_limits limits = {}) {
  auto const answers = replay(device, series, how, wanted, {.limits = limits});
  ASSERT_EQ(answers.size(), series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    SCOPED_TRACE(fmt::format("series {} of {} events, pairing {}, chunks of {}, {} held", i,
                             series[i].events.rows(), static_cast<int>(how.pairs), limits.chunk,
                             limits.held));
    expect_same(answers[i], oracle(series[i], i, how, wanted), wanted);
  }
}

TEST_P(engine_properties, a_worked_example) {
  constexpr auto a = event_kind::alloc;
  constexpr auto f = event_kind::free;
  // An old block's free, a block, a lost free, a stray free, and the same peak again.
  std::vector const kind{f, a, a, f, f, a};
  std::vector<std::uint64_t> const address{9, 1, 1, 1, 1, 2};
  std::vector<std::int64_t> const size{10, 100, 30, 30, 30, 100};
  std::vector<site_id> const site{0, 1, 2, 0, 0, 3};
  std::vector<std::int64_t> const time{1, 2, 3, 4, 5, 6};
  series_view const series{{kind, address, size, site, {}}, time};
  auto const got = std::move(replay(GetParam()(), {&series, 1}, {}, everything(6)).at(0));
  EXPECT_EQ(std::vector(got.levels.begin(), got.levels.end()),
            (std::vector<std::int64_t>{-10, 90, 20, -10, -10, 90}));
  EXPECT_EQ(std::vector(got.partners.begin(), got.partners.end()),
            (std::vector<position>{before_trace, no_position, 1, 2, no_position, no_position}));
  EXPECT_EQ(got.peak, (point{1, 90}));
  EXPECT_EQ(got.live_sets.at(1).totals, (std::vector<site_total>{{0, 1, 1, 100}}));
  EXPECT_EQ(got.counts, (tally{.older_bytes = 10,
                               .allocs = 3,
                               .allocs_at_open_address = 1,
                               .older_frees = 1,
                               .stray_frees = 1}));
}

TEST_P(engine_properties, positions_go_beyond_32_bits) {
  constexpr position far = (position{1} << 33) + 5;
  std::vector const kind{event_kind::alloc, event_kind::alloc, event_kind::free};
  std::vector<std::uint64_t> const address{1, 2, 2};
  std::vector<std::int64_t> const size{10, 20, 20};
  std::vector<site_id> const site{1, 2, 2};
  host_resources const host;
  auto const device = GetParam()().make_stages(host);
  segment part;
  std::vector<position> partner(1);
  for (std::size_t i = 0; position const first : {position{0}, far, far + 1}) {
    auto const one = [i](auto const& column) { return std::span{column}.subspan(i, 1); };
    part = {{one(kind), one(address), one(size), one(site), {}}};
    device->load({{&part, 1}, first, ++i == kind.size()}, {});
    device->sort_by_address();
    device->pair();
    device->sum_levels();
    EXPECT_EQ(device->boxes(std::array{0U, 1U}, tie::first).at(0).top.at, first);
  }
  device->read_partners(partner);
  EXPECT_EQ(partner.front(), far);
  std::set<position> begins;
  for (auto const block : device->live_blocks(std::array{far})) begins.insert(block.begin);
  EXPECT_EQ(begins, (std::set<position>{0, far}));
}

TEST_P(engine_properties, no_series) {
  EXPECT_TRUE(replay(GetParam()(), {}, {}, everything(0)).empty());
}

TEST_P(engine_properties, lengths_around_a_warp_and_a_block) {
  for (std::size_t const events : {0U, 1U, 2U, 31U, 32U, 33U, 255U, 256U, 257U}) {
    random_series const series{events, {.events = events}};
    for (auto const pairs : pairings) {
      check(GetParam()(), {series.view()}, {.pairs = pairs}, everything(std::ssize(series.time)));
    }
  }
}

TEST_P(engine_properties, lengths_around_tiles) {
  // CUB's tiles are multiples of 128 items; 4864 is where its sort stops using a single one.
  std::size_t turn = 0;
  for (std::size_t const edge : {1024U, 1536U, 2048U, 4864U}) {
    for (auto const events : {edge - 1, edge, edge + 1}) {
      random_series const series{events, {.events = events, .addresses = 300}};
      check(GetParam()(), {series.view()}, {.pairs = pairings[turn++ % 4]},
            everything(std::ssize(series.time)));
    }
  }
}

TEST_P(engine_properties, many_tiles_and_long_runs_at_one_address) {
  for (auto const pairs : pairings) {
    random_series const series{
        5, {.events = 15'000, .addresses = pairs == pairing::replace ? 5000U : 2U}};
    check(GetParam()(), {series.view()}, {.pairs = pairs},
          everything(15'000, {box_plan::unit::events, 1000}));
  }
}

TEST_P(engine_properties, more_addresses_than_a_cache_holds) {
  random_series const series{6, {.events = 14'000, .addresses = 30'000}};
  check(GetParam()(), {series.view()}, {}, everything(14'000), {.chunk = 5000});
}

TEST_P(engine_properties, more_sites_than_shared_memory_holds) {
  random_series const series{7, {.events = 9000, .addresses = 4000, .sites = 3000}};
  check(GetParam()(), {series.view()}, {}, everything(9000));
}

TEST_P(engine_properties, every_chunk_size) {
  constexpr std::size_t events = 14;
  for (auto const pairs : pairings) {
    for (std::size_t chunk = 1; chunk <= events; ++chunk) {
      random_series const series{chunk, {.events = events, .addresses = 3}};
      check(GetParam()(), {series.view()}, {.pairs = pairs},
            everything(events, {box_plan::unit::events, 4}),
            {chunk, chunk % 2 == 0 ? events : chunk});
    }
  }
}

TEST_P(engine_properties, random_rules_over_many_series) {
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937_64 random{seed};
    rules how{static_cast<order_key>(seed % 4), pairings[seed % pairings.size()],
              static_cast<level_source>(random() % 2), static_cast<tie>(random() % 2)};
    if (random() % 3 == 0) {
      how.filter = [](std::size_t series, std::size_t row) {
        return (row * 7 + series) % 5 < 3 && series != 2;
      };
    }

    std::vector<random_series> all;
    std::vector<series_view> views;
    for (auto count = 1 + random() % 6; count > 0; --count) {
      // The same seed gives the same addresses, which must not pair across series.
      all.emplace_back(
          seed,
          series_traits{.events = random() % 4 == 0 ? random() % 2 : random() % 90,
                        .ordered = how.order == order_key::file || random() % 3 == 0,
                        .has_counter = how.levels == level_source::counter || random() % 2 == 0});
      views.push_back(all.back().view());
    }
    box_plan const boxes{static_cast<box_plan::unit>(random() % 2),
                         static_cast<std::int64_t>(1 + random() % 60)};
    auto wanted = everything(60, boxes);
    if (seed % 3 != 0) {
      auto const from = static_cast<std::int64_t>(random() % 60) - 10;
      wanted.window = {from, from + static_cast<std::int64_t>(random() % 40) - 2};
    }
    if (random() % 2 == 0) wanted.partners = wanted.levels = false;
    auto const any_limit = [&] { return random() % 2 == 0 ? 0 : 20 + random() % 100; };
    check(GetParam()(), views, how, wanted, {any_limit(), any_limit()});
  }
}

TEST_P(engine_properties, unordered_series_together_with_any_mix_of_counters_and_limits) {
  std::vector<random_series> all;
  std::vector<series_view> views;
  for (std::size_t const events : {40U, 3U, 0U, 70U, 25U, 25U}) {
    all.emplace_back(all.size(), series_traits{.events = events,
                                               .ordered = all.size() == 4,
                                               .has_counter = all.size() % 2 == 0});
    views.push_back(all.back().view());
  }
  auto wanted = everything(40, {box_plan::unit::time, 5});
  wanted.window = {3, 30};
  for (event_limits const limits : {event_limits{}, {30, 100}, {200, 50}}) {
    check(GetParam()(), views, {}, wanted, limits);
    wanted.partners = wanted.levels = !wanted.levels;
  }
}

TEST_P(engine_properties, a_row_that_was_not_asked_for_is_refused) {
  random_series const series{1, {.events = 50}};
  std::vector const views{series.view()};
  auto const few = std::move(replay(GetParam()(), views, {}, {}).at(0));
  auto const unnamed = few.peak.at == 20 ? 21 : 20;
  EXPECT_THROW(few.order.row(unnamed), std::logic_error);
  EXPECT_EQ(replay(GetParam()(), views, {}, {.order = true}).at(0).order.row(unnamed),
            oracle(views[0], 0, {}, {}).order.row(unnamed));
}

TEST_P(engine_properties, the_benchmark_workload_is_a_consistent_trace) {
  workload const generated{{.events = 6000, .sites = 50}};
  check(GetParam()(), {generated.view()}, {}, every_stage(), {.chunk = 2500});
  auto const want = oracle(generated.view(), 0, {}, {});
  EXPECT_EQ(want.counts, tally{.allocs = want.counts.allocs});
  EXPECT_FALSE(std::ranges::is_sorted(generated.view().time));
}

}  // namespace
}  // namespace memprof::test
