#pragma once

#include <span>
#include <vector>

#include "engine/answer_builder.hpp"

namespace memprof::engine {

/// Takes chunks through a back end's stages, and hands the results to each series' builder.
class chunk_runner {
 public:
  chunk_runner(stages& device, ordered_series& ordered, std::span<answer_builder> builders,
               rules const& how, query const& wanted, host_resources const& host)
      : _device{device},
        _ordered{ordered},
        _builders{builders},
        _rules{how},
        _wanted{wanted},
        _host{host} {}

  /// `pieces` is either whole series, or the next piece of one series. Sets their counters.
  void run(std::span<piece> pieces);

 private:
  /// The ranges into which the series' cuts divide a chunk.
  struct tiling {
    struct owner {
      piece const* part;
      std::size_t range;  ///< In the series.
    };
    std::vector<std::uint32_t> edges{0};
    std::vector<owner> owners;
  };

  template <typename CutsOf>
  tiling tile(CutsOf cuts_of) const;

  answer_builder& builder(piece const& part) const { return _builders[part.series]; }
  /// What to add to a position in `part`'s series to get its position in the chunk.
  static position shift(piece const& part) { return part.offset; }

  std::int64_t counter_before(piece const& part);
  void run_stages();
  void find_peaks(std::span<chunk_tally const> tallies);
  void find_probed_levels();
  void find_live_sets();
  void find_flows();
  void find_boxes();
  void read_columns();

  stages& _device;
  ordered_series& _ordered;
  std::span<answer_builder> _builders;
  rules const& _rules;
  query const& _wanted;
  host_resources const& _host;
  std::span<piece const> _pieces;
  model::column<std::int64_t> _per_event{*_host.store};
};

}  // namespace memprof::engine
