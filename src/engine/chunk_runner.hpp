#pragma once

#include <span>
#include <vector>

#include "engine/answer_builder.hpp"

namespace memprof::engine {

/// The part of one series that is in a chunk.
struct piece {
  std::size_t series = 0;
  position begin = 0;  ///< In the series.
  std::uint32_t length = 0;
  std::uint32_t offset = 0;  ///< In the chunk.

  position end() const { return begin + length; }
};

/// Takes chunks through a back end's stages, and hands the results to each series' builder.
class chunk_runner {
 public:
  chunk_runner(stages& device, std::span<answer_builder> builders, rules const& how,
               query const& wanted, model::column_store& store)
      : _device{device}, _builders{builders}, _rules{how}, _wanted{wanted}, _store{store} {}

  /// `pieces` is either whole series, or the next piece of one series.
  void run(std::span<piece const> pieces);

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

  struct gathered_columns {
    explicit gathered_columns(model::column_store& store)
        : kind{store}, address{store}, size{store}, site{store}, counter{store} {}

    model::column<event_kind> kind;
    model::column<std::uint64_t> address;
    model::column<std::int64_t> size;
    model::column<site_id> site;
    model::column<std::int64_t> counter;
  };

  template <typename CutsOf>
  tiling tile(CutsOf cuts_of) const;

  answer_builder& builder(piece const& part) const { return _builders[part.series]; }
  /// What to add to a position in `part`'s series to get its position in the chunk.
  static position shift(piece const& part) { return part.offset; }

  /// In replay order. `events` is the length of the chunk.
  event_columns columns_of(piece const& part, gathered_columns& into, std::size_t events) const;
  void load();
  void run_stages();
  void find_peaks(std::span<chunk_tally const> tallies);
  void find_probed_levels();
  void find_live_sets();
  void find_flows();
  void find_boxes();
  void read_columns();

  stages& _device;
  std::span<answer_builder> _builders;
  rules const& _rules;
  query const& _wanted;
  model::column_store& _store;
  std::span<piece const> _pieces;
  std::size_t _events = 0;
  std::vector<segment> _segments;
  gathered_columns _gathered{_store};
  gathered_columns _gathered_next{_store};
  std::optional<event_columns> _next_columns;  ///< Set if the next piece is gathered already.
  model::column<std::int64_t> _per_event{_store};
};

}  // namespace memprof::engine
