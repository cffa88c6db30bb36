#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/trace.hpp"
#include "readers/shared_trace.hpp"
#include "readers/xplane/line_decoder.hpp"

namespace memprof::readers::xplane {

/// For each of two terms of a sum that must stay within the model's limit.
inline constexpr std::int64_t half_limit = model::magnitude_limit / 2;

constexpr bool in_range(std::int64_t value) { return value > -half_limit && value < half_limit; }

/// Where a memory event is stored.
struct row_place {
  static constexpr std::uint32_t skipped = UINT32_MAX;
  static constexpr model::string_id new_op{UINT32_MAX};

  std::size_t row = 0;
  std::uint32_t pool = skipped;
  model::string_id op{};  ///< `new_op` until it has an id.
};

/// Stores what memory events say of themselves. Each piece goes through the four stages in turn.
class row_writer {
 public:
  /// A piece's rows in one pool.
  struct pool_part {
    std::string name;
    std::size_t rows = 0;
    std::int64_t bytes = 0;
    std::optional<std::int64_t> capacity{};
    stat_set in_all{UINT32_MAX};
    stat_set in_any{};
    /// For each optional column, whether any row needs it.
    struct {
      bool requested, stack_reserved, available, lifetime_peak, fragmentation, unusual_types,
          tensor, thread;
    } needs{};
    std::uint32_t pool = 0;
    std::size_t first_row = 0;
  };

  struct part {
    std::vector<pool_part> pools;
    /// One for each memory event. Until `fill`, they count within the piece.
    model::column<row_place> places;
    std::int64_t first_position = 0;
    std::vector<std::size_t> unnamed;  ///< Memory events with a name that is new.
  };

  row_writer(model::trace& target, model::column_store& store, shared_trace& shared)
      : _trace{target}, _store{store}, _shared{shared} {}

  /// On any thread.
  static void survey(line_piece const& piece, part& rows);
  /// In file order. `has_threads` is false if all rows will be of thread 0.
  void make_room(line_piece const& piece, part& rows, bool has_threads);
  /// On any thread, with the lock to fill. It leaves out the time and the site.
  void fill(line_piece const& piece, part& rows) const;
  /// In file order, with the lock to change.
  void add_names(line_piece const& piece, part& rows);

 private:
  std::uint32_t pool_named(std::string const& name);
  void make_room(pool_part& rows);
  model::tensor_id tensor_of(memory_details const& details, auto& id_of, row_place& place) const;

  model::trace& _trace;
  model::column_store& _store;
  shared_trace& _shared;
  id_map<model::string_id> _type_names;
  alignas(64) std::map<std::string, std::uint32_t> _pools;
  std::int64_t _position = 0;
};

}  // namespace memprof::readers::xplane
