// A series of more than 2^32 events, which are made up chunk by chunk and never stored.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/replay.hpp"

namespace memprof::test {
namespace {

using namespace engine;

// Event 0 allocates the weights. Then block k is allocated and freed in turn, with k + 1 bytes,
// until `turning_point`; later blocks have 1 byte. The last event frees the weights.
constexpr std::int64_t block_count = (std::int64_t{1} << 31) + 70'000;
constexpr std::int64_t event_count = 2 * block_count + 2;
constexpr std::int64_t turning_point = (std::int64_t{1} << 31) + 1000;
constexpr std::int64_t weights = 1'000'000;
constexpr site_id weights_site = 0;
constexpr site_id blocks_site = 1;

/// Hands the real stages made-up events in place of the driver's, which cannot be read.
class generating_stages final : public stages {
 public:
  explicit generating_stages(std::unique_ptr<stages> real) : _real{std::move(real)} {}

  void load(chunk const& events, rules const& how) override {
    auto const rows = events.segments.front().events.rows();
    _kind.resize(rows);
    _address.resize(rows);
    _size.resize(rows);
    _site.resize(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      auto const at = events.first + static_cast<position>(i);
      auto const block = (at - 1) / 2;
      bool const is_weights = at == 0 || at == event_count - 1;
      _kind[i] = (at % 2 == 1) != is_weights ? event_kind::alloc : event_kind::free;
      _address[i] = is_weights ? 0 : 1 + static_cast<std::uint64_t>(block % 64);
      _size[i] = block <= turning_point ? block + 1 : 1;
      if (is_weights) _size[i] = weights;
      _site[i] = is_weights ? weights_site : blocks_site;
    }
    _segment = {{_kind, _address, _size, _site, {}}};
    _real->load({{&_segment, 1}, events.first, events.last}, how);
  }

  void order(std::span<std::span<std::int64_t const> const> runs,
             std::span<std::uint32_t> order) override {
    _real->order(runs, order);
  }
  void sort_by_address() override { _real->sort_by_address(); }
  void pair() override { _real->pair(); }
  std::vector<chunk_tally> sum_levels() override { return _real->sum_levels(); }
  std::vector<box> boxes(edges ranges, tie winner) override { return _real->boxes(ranges, winner); }
  std::vector<live_block> live_blocks(probes after) override { return _real->live_blocks(after); }
  std::vector<site_total> live_totals(probes after) override { return _real->live_totals(after); }
  flows flow_totals(edges ranges) override { return _real->flow_totals(ranges); }
  void read_partners(std::span<position> partners) override { _real->read_partners(partners); }
  void read_levels(std::span<std::int64_t> levels) override { _real->read_levels(levels); }

 private:
  std::unique_ptr<stages> _real;
  model::column<event_kind> _kind;
  model::column<std::uint64_t> _address;
  model::column<std::int64_t> _size;
  model::column<site_id> _site;
  segment _segment;
};

class generating_backend final : public backend {
 public:
  std::string_view name() const override { return cpu_backend().name(); }
  bool batches_series() const override { return false; }
  std::unique_ptr<stages> make_stages(host_resources const& host) const override {
    return std::make_unique<generating_stages>(cpu_backend().make_stages(host));
  }

 private:
  event_limits own_limits() const override { return cpu_backend().limits(); }
};

template <typename T>
std::span<T const> column_at(void* nothing) {
  return {static_cast<T const*>(nothing), static_cast<std::size_t>(event_count)};
}

TEST(long_series, more_than_2_to_the_32_events_give_the_closed_form) {
  constexpr auto bytes = 8 * static_cast<std::size_t>(event_count);
  void* const nothing = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(nothing, MAP_FAILED);
  series_view const series{{column_at<event_kind>(nothing),
                            column_at<std::uint64_t>(nothing),
                            column_at<std::int64_t>(nothing),
                            column_at<site_id>(nothing),
                            {}},
                           column_at<std::int64_t>(nothing)};
  query const wanted{.live_sets = {moment::peak()},
                     .list_live_blocks = true,
                     .flow_cuts = std::vector<std::int64_t>{},
                     .boxes = {box_plan::unit::events, 2}};
  auto const got = std::move(
      replay(generating_backend{}, {&series, 1}, {.order = order_key::file}, wanted).front());
  munmap(nothing, bytes);

  constexpr point peak{2 * turning_point + 1, weights + turning_point + 1};
  static_assert(peak.at > UINT32_MAX);
  EXPECT_EQ(got.order.events, event_count);
  EXPECT_EQ(got.counts, tally{.allocs = block_count + 1});
  EXPECT_EQ(got.peak, peak);
  EXPECT_EQ(got.end_level, 0);
  EXPECT_EQ(got.live_sets.at(0).blocks, (std::vector<position>{0, peak.at}));
  constexpr auto total =
      (turning_point + 1) * (turning_point + 2) / 2 + block_count - turning_point - 1;
  std::vector<site_total> const flows{{0, weights_site, 1, weights},
                                      {0, blocks_site, block_count, total}};
  EXPECT_EQ(got.begun, flows);
  EXPECT_EQ(got.ended, flows);
  EXPECT_EQ(got.boxes.at(0).top, (point{block_count - 1, weights + block_count / 2}));
  EXPECT_EQ(got.boxes.at(1).top, peak);
}

}  // namespace
}  // namespace memprof::test
