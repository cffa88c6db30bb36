// Series that stay on the device from their sort to their answer.

#include <algorithm>

#include "kernels/cuda_stages.hpp"
#include "kernels/stages.hpp"

namespace memprof::cuda {

class cuda_stages::device_order final : public engine::ordered_series {
 public:
  device_order(cuda_stages& owner, std::span<engine::unsorted_series const> series,
               engine::rules const& how)
      : _owner{owner}, _rules{how} {
    std::vector<std::uint32_t> edges{0};
    std::vector<std::span<std::int64_t const>> keys;
    for (auto const& each : series) {
      edges.push_back(edges.back() + static_cast<std::uint32_t>(each.keys.size()));
      keys.push_back(each.keys);
      _sources.push_back(each.events);
    }
    auto const stream = _held.stream = owner._stream;
    owner._chunk = {};
    owner.lap(engine::stage::order);
    _held.series = {edges, stream};
    _held.keys = owner.send_keys(keys);
    owner.lap(engine::stage::transfer);

    // Before the other columns: they then reuse the sort's memory.
    _held.order = order_runs(_held.keys, _held.series, stream);
    owner.lap(engine::stage::order);
    _held.rows = {edges.back(), how.pairs, stream};
    if (std::ranges::any_of(_sources, [](auto const& each) { return !each.counter.empty(); })) {
      _held.counter = {edges.back(), stream};
    }
    owner.send_events(_sources, _held.rows, 0, _held.counter);
    owner.lap(engine::stage::transfer);
  }

  std::int64_t events(std::size_t series) const override {
    return _held.series.length(static_cast<std::uint32_t>(series));
  }
  bool is_in_file_order(std::size_t /*series*/) const override { return false; }

  std::vector<position> events_before(std::span<engine::series_time const> times) override {
    auto const counts = count_earlier(_held, times);
    return {counts.begin(), counts.end()};
  }

  std::vector<std::int64_t> rows_at(std::span<engine::series_position const> positions) override {
    std::vector<std::uint32_t> indices;
    indices.reserve(positions.size());
    for (auto const [series, at] : positions) indices.push_back(index_of(series, at));
    auto const rows = read_order(_held, indices);
    return {rows.begin(), rows.end()};
  }

  void with_chunk(std::span<engine::piece const> pieces,
                  std::function<void()> const& use) override {
    chunk_layout layout{pieces.front().begin, pieces.back().end() == events(pieces.back().series)};
    for (auto const& part : pieces) {
      layout.add_segment(part.length,
                         {part.counter_before, !_sources[part.series].counter.empty()});
    }
    _owner.lap(engine::stage::order);
    _owner.begin_chunk(layout, _rules);
    gather(_held, index_of(pieces.front().series, pieces.front().begin), _owner._chunk);
    _owner.lap(engine::stage::order);
    use();
  }

  std::vector<model::column<std::int64_t>> take_rows() override {
    std::vector<model::column<std::int64_t>> rows;
    rows.reserve(_sources.size());
    for (auto const& each : _sources) rows.emplace_back(*_owner._host.store).resize(each.rows());

    auto const edges = _held.series.edges();
    auto const widen = [&](std::size_t offset, std::span<std::byte const> bytes) {
      auto index = static_cast<std::uint32_t>(offset / sizeof(std::uint32_t));
      std::span rest{reinterpret_cast<std::uint32_t const*>(bytes.data()),
                     bytes.size() / sizeof(std::uint32_t)};
      for (auto series = _held.series.range_of(index); !rest.empty(); index = edges[++series]) {
        auto const taken = std::min<std::size_t>(rest.size(), edges[series + 1] - index);
        std::ranges::copy(rest.first(taken), &rows[series][index - edges[series]]);
        rest = rest.subspan(taken);
      }
    };
    _owner._channel.fetch(_held.order.data(), edges.back() * sizeof(std::uint32_t), _owner._host,
                          widen);
    _owner.lap(engine::stage::transfer);
    return rows;
  }

 private:
  std::uint32_t index_of(std::size_t series, position at) const {
    return _held.series.edges()[series] + static_cast<std::uint32_t>(at);
  }

  cuda_stages& _owner;
  engine::rules const& _rules;
  std::vector<engine::event_columns> _sources;
  held_series _held;
};

std::unique_ptr<engine::ordered_series> cuda_stages::hold(
    std::span<engine::unsorted_series const> series, engine::rules const& how) {
  return std::make_unique<device_order>(*this, series, how);
}

}  // namespace memprof::cuda
