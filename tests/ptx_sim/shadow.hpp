#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ptx_sim {

/// The byte that fills memory which nothing has written.
inline constexpr std::byte poison{0xcd};

/// Who made an access and when. From the top: the block's serial number, which rises over the
/// life of the process; the barriers that block has passed; the thread; the bytes of the cell.
using stamp = std::uint64_t;
inline constexpr stamp one_thread = stamp{1} << 4U;
inline constexpr stamp one_barrier = stamp{1} << 14U;
inline constexpr stamp one_block = stamp{1} << 36U;

/// Finds data races by remembering the last reader and the last writer of every four bytes.
///
/// Accesses stamped below `horizon` are known to have finished, so nothing is ever cleared.
class access_history {
 public:
  void cover(std::size_t bytes) {
    _cells.resize(std::max(_cells.size(), (bytes + cell_bytes - 1) / cell_bytes));
  }

  /// Records an aligned access, and says whether it races with an earlier one.
  template <std::size_t Bytes, bool Writes>
  bool record(std::size_t offset, stamp accessor, stamp horizon) {
    accessor |=
        Bytes >= cell_bytes ? 0xf : ((stamp{1} << Bytes % cell_bytes) - 1) << offset % cell_bytes;
    cell* const cells = _cells.data() + offset / cell_bytes;
    bool races = false;
    for (std::size_t i = 0; i < (Bytes + cell_bytes - 1) / cell_bytes; ++i) {
      cell& last = cells[i];
      if (last.write >= horizon) races |= conflict(last.write, accessor);
      if (Writes && last.read >= horizon) races |= conflict(last.read, accessor);
      (Writes ? last.write : last.read) = accessor;
    }
    return races;
  }

 private:
  static constexpr std::size_t cell_bytes = 4;

  struct cell {
    stamp read = 0;
    stamp write = 0;
  };

  static bool conflict(stamp a, stamp b) {
    stamp const difference = a ^ b;
    if (difference < one_thread) return false;
    bool const barrier_between = difference >= one_barrier && difference < one_block;
    return !barrier_between && (a & b) % one_thread != 0;
  }

  std::vector<cell> _cells;
};

/// Which parts of an allocation have been written, in aligned units of eight bytes.
///
/// Copying a struct reads its padding, which nothing need have written. Padding shares its eight
/// bytes with a member, so at this grain such a copy is not mistaken for a bug.
class written_map {
 public:
  void cover(std::size_t bytes) { _units.resize((bytes + unit_bytes - 1) / unit_bytes); }

  /// Both of these need `bytes > 0`.
  void mark(std::size_t offset, std::size_t bytes) {
    for (std::size_t i = offset / unit_bytes; i * unit_bytes < offset + bytes; ++i) _units[i] = 1;
  }
  bool any(std::size_t offset, std::size_t bytes) const {
    for (std::size_t i = offset / unit_bytes; i * unit_bytes < offset + bytes; ++i) {
      if (_units[i] != 0) return true;
    }
    return false;
  }

  /// Follows a copy, so that moving unwritten bytes does not make them count as written.
  void inherit(std::size_t offset, written_map const& from, std::size_t from_offset,
               std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
      std::size_t const step = std::min(bytes - done, unit_bytes - (offset + done) % unit_bytes);
      if (from.any(from_offset + done, step)) mark(offset + done, step);
      done += step;
    }
  }

 private:
  static constexpr std::size_t unit_bytes = 8;

  std::vector<std::uint8_t> _units;
};

}  // namespace ptx_sim
