#pragma once

#include <memory>

#include "engine/backend.hpp"
#include "kernels/device_chunk.hpp"
#include "kernels/transfer.hpp"

namespace memprof::cuda {

/// The host's side of the stages: it moves columns and answers, and calls the kernels.
class cuda_stages final : public engine::stages {
 public:
  cuda_stages(transfer_channel& channel, engine::host_resources const& host)
      : _channel{channel}, _host{host} {}

  void order(std::span<std::span<std::int64_t const> const> runs,
             std::span<std::uint32_t> order) override;
  std::unique_ptr<engine::ordered_series> hold(std::span<engine::unsorted_series const> series,
                                               engine::rules const& how) override;
  void load(engine::chunk const& events, engine::rules const& how) override;

  void sort_by_address() override;
  void pair() override;
  std::vector<engine::chunk_tally> sum_levels() override;
  std::vector<engine::box> boxes(engine::edges ranges, engine::tie winner) override;
  std::vector<engine::live_block> live_blocks(engine::probes after) override;
  std::vector<engine::site_total> live_totals(engine::probes after) override;
  engine::flows flow_totals(engine::edges ranges) override;
  void read_partners(std::span<position> partners) override;
  void read_levels(std::span<std::int64_t> levels) override;

 private:
  class device_order;

  struct chunk_layout {
    position first = 0;
    bool last = true;
    std::vector<std::uint32_t> edges{0};
    std::vector<segment_counter> counters{};

    void add_segment(std::size_t events, segment_counter counter) {
      edges.push_back(edges.back() + static_cast<std::uint32_t>(events));
      counters.push_back(counter);
    }
  };

  void wait() override { synchronize(_stream); }

  /// Replaces the chunk with one that has its carried rows, and room for its events.
  void begin_chunk(chunk_layout const& layout, engine::rules const& how);
  /// Sends the events of `sources` end to end, from row `first` on. `counter` may be empty.
  void send_events(std::span<engine::event_columns const> sources, device_rows const& rows,
                   std::size_t first, device_buffer<std::int64_t> const& counter);
  device_buffer<std::int64_t> send_keys(std::span<std::span<std::int64_t const> const> runs);
  template <typename T>
  void fetch(device_buffer<T> const& source, std::span<T> target);
  std::size_t sites();

  transfer_channel& _channel;
  engine::host_resources const& _host;
  stream_view _stream = _channel.stream();
  device_chunk _chunk;
  std::size_t _sites = 0;  ///< 0 until totals are asked of this chunk.
  engine::level_source _source{};
};

}  // namespace memprof::cuda
