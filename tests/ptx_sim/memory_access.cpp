// Loads, stores and atomics, with the checks on each.

#include <algorithm>
#include <cstring>
#include <map>

#include "ptx_sim/decoder.hpp"
#include "ptx_sim/integer_operations.hpp"
#include "ptx_sim/stop.hpp"
#include "ptx_sim/warp.hpp"

namespace ptx_sim {
namespace {

namespace op = operations;

// In a generic address the top byte names the state space. It is zero for global memory.
constexpr unsigned space_shift = 56;

constexpr word window_of(state_space space) { return static_cast<word>(space) << space_shift; }

/// Addresses within a space other than global may come from 32-bit registers.
constexpr word address_mask(state_space space) {
  return op::low_bits(space == state_space::generic ? 64 : 32);
}

/// A run of addresses that the same bytes and the same checks stand behind.
struct region {
  word base = 0;
  word size = 0;
  std::byte* data = nullptr;
  std::size_t lane_stride = 0;  ///< Not zero only for local memory.
  std::uint64_t global = 0;     ///< 1 if accesses count as global traffic.
  written_map* written = nullptr;
  access_history* history = nullptr;
  stamp horizon = 0;
  stamp lane_step = 0;  ///< Zero makes the whole warp count as one thread.
};

region global_region(warp const& w, word address, std::size_t bytes, std::string_view action) {
  allocation& memory = w.grid->memory->require(address, bytes, action);
  if (memory.device != w.grid->device && memory.device != host_device) {
    stop("{} of device {}'s memory from device {}", action, memory.device, w.grid->device);
  }
  return {.base = memory.base(),
          .size = memory.size,
          .data = memory.data,
          .global = 1,
          .written = memory.checked ? &memory.written : nullptr,
          .history = memory.checked ? &memory.history : nullptr,
          .horizon = w.grid->start,
          .lane_step = one_thread};
}

/// The region that holds the whole access. Stops if there is none.
region find_region(warp& w, word address, std::size_t bytes, std::string_view action) {
  auto const space = static_cast<state_space>(address >> space_shift);
  region found{.base = window_of(space)};
  std::string_view name;
  if (space == state_space::shared) {
    name = "shared";
    found.size = w.block->shared.size();
    found.data = w.block->shared.data();
    // CUB orders a warp's own shared accesses by shuffles and votes, which leave no stamp.
    found.history = w.grid->checked ? &w.block->shared_history : nullptr;
    found.horizon = w.block->now;
  } else if (space == state_space::local) {
    name = "local";
    found.size = found.lane_stride = w.grid->kernel->local_bytes;
    found.data = w.local.data();
  } else if (space == state_space::parameter) {
    name = "parameter";
    found.size = w.grid->parameters->size();
    found.data = w.grid->parameters->data();
  } else {
    return global_region(w, address, bytes, action);
  }
  if (address - found.base + bytes > found.size) {
    stop("out-of-bounds {} at offset {} of {} bytes of {} memory", action, address - found.base,
         found.size, name);
  }
  return found;
}

/// One lane's access, known to be aligned and in bounds.
template <std::size_t Bytes>
struct lane_access {
  region const& in;
  std::size_t offset;
  unsigned lane;
  stamp accessor;

  std::byte* data() const { return in.data + offset + lane * in.lane_stride; }

  void require_written() const {
    if (in.written && !in.written->any(offset, Bytes)) {
      stop("read of uninitialised memory at offset {} of a {}-byte allocation", offset, in.size);
    }
  }

  template <bool Writes>
  bool races() const {
    return in.history && in.history->record<Bytes, Writes>(offset, accessor, in.horizon);
  }

  [[noreturn]] void report_race() const {
    stop("data race at offset {} of {} bytes of {} memory", offset, in.size,
         in.global != 0 ? "global" : "shared");
  }
};

/// Calls `visit` with each lane's access, and returns the bytes of global memory touched.
template <std::size_t Bytes, typename Visit>
[[gnu::always_inline]] inline std::uint64_t for_each_access(warp& w, instruction const& in,
                                                            lane_mask lanes,
                                                            std::string_view action,
                                                            Visit const& visit) {
  row const& addresses = w.values(in.operands[in.output_count]);
  word const displacement = in.offset;
  word const mask = address_mask(in.space);
  word const window = window_of(in.space);
  auto const address_of_first = [&] {
    auto const lane = static_cast<unsigned>(std::countr_zero(lanes));
    return ((addresses[lane] + displacement) & mask) | window;
  };
  stamp const first_accessor = w.block->now + w.first_thread * one_thread;

  std::uint64_t global_bytes = 0;
  while (lanes != 0) {
    // Lanes nearly always share a region, so this outer loop nearly always runs once.
    region const current = find_region(w, address_of_first(), Bytes, action);
    for (; lanes != 0; lanes &= lanes - 1) {
      word const offset = address_of_first() - current.base;
      if (offset > current.size - Bytes) break;
      if (offset % Bytes != 0) {
        stop("misaligned {} of {} bytes at offset {}", action, Bytes, offset);
      }
      auto const lane = static_cast<unsigned>(std::countr_zero(lanes));
      visit(lane_access<Bytes>{current, offset, lane, first_accessor + lane * current.lane_step});
      global_bytes += current.global * Bytes;
    }
  }
  return global_bytes;
}

template <typename T, std::size_t Count>
void load(warp& w, instruction const& in, lane_mask lanes) {
  constexpr std::size_t bytes = sizeof(T) * Count;
  std::array<word*, Count> outputs{};
  for (std::size_t i = 0; i < Count; ++i) outputs[i] = w.variables[in.operands[i].index].data();
  bool const checked = !in.synchronizing;

  // With a literal address, all lanes read the same parameter: one of them can do it for the rest.
  bool const uniform =
      in.space == state_space::parameter && in.operands[Count].kind == operand_kind::constant;
  lane_mask const readers = uniform ? lanes & -lanes : lanes;

  w.grid->totals->global_bytes_read +=
      for_each_access<bytes>(w, in, readers, "read", [&](lane_access<bytes> const& access) {
        if (checked) {
          access.require_written();
          if (access.template races<false>()) access.report_race();
        }
        for (std::size_t i = 0; i < Count; ++i) {
          T value;
          std::memcpy(&value, access.data() + i * sizeof(T), sizeof(T));
          outputs[i][access.lane] = op::widen(value);
        }
      });

  for (std::size_t i = 0; uniform && i < Count; ++i) {
    word const value = outputs[i][std::countr_zero(readers)];
    w.assign(in.operands[i], lanes, [value](unsigned /*lane*/) { return value; });
  }
}

template <typename T, std::size_t Count>
void store(warp& w, instruction const& in, lane_mask lanes) {
  constexpr std::size_t bytes = sizeof(T) * Count;
  std::array<word const*, Count> inputs{};
  for (std::size_t i = 0; i < Count; ++i) inputs[i] = w.values(in.operands[1 + i]).data();
  bool const checked = !in.synchronizing;

  w.grid->totals->global_bytes_written +=
      for_each_access<bytes>(w, in, lanes, "write", [&](lane_access<bytes> const& access) {
        std::array<T, Count> values{};
        for (std::size_t i = 0; i < Count; ++i) values[i] = static_cast<T>(inputs[i][access.lane]);
        // A write that changes nothing is harmless in any order, as when many threads set a flag.
        if (checked && access.template races<true>() &&
            std::memcmp(access.data(), values.data(), bytes) != 0) {
          access.report_race();
        }
        if (access.in.written) access.in.written->mark(access.offset, bytes);
        std::memcpy(access.data(), values.data(), bytes);
      });
}

/// Replaces a value with `Update(old, first input, last input)`. Serves `red`, which has no output.
template <typename T, word (*Update)(T, T, T)>
void atomic(warp& w, instruction const& in, lane_mask lanes) {
  row const& first = w.values(in.operands[in.output_count + 1]);
  row const& last = w.values(in.operands[in.operand_count - 1]);
  std::uint64_t const bytes = for_each_access<sizeof(T)>(
      w, in, lanes, "atomic update", [&](lane_access<sizeof(T)> const& access) {
        access.require_written();
        T old;
        std::memcpy(&old, access.data(), sizeof(T));
        auto const updated = static_cast<T>(
            Update(old, static_cast<T>(first[access.lane]), static_cast<T>(last[access.lane])));
        std::memcpy(access.data(), &updated, sizeof(T));
        if (in.output_count != 0) w.variables[in.operands[0].index][access.lane] = op::widen(old);
      });
  w.grid->totals->global_bytes_read += bytes;
  w.grid->totals->global_bytes_written += bytes;
}

template <typename T, word (*Operation)(word, word)>
word combine(T old, T value, T /*unused*/) {
  return Operation(op::widen(old), op::widen(value));
}

template <typename T, word (*Operation)(T, T)>
word select(T old, T value, T /*unused*/) {
  return Operation(old, value);
}

template <typename T>
word exchange(T /*old*/, T value, T /*unused*/) {
  return op::widen(value);
}

template <typename T>
word compare_and_swap(T old, T expected, T desired) {
  return op::widen(old == expected ? desired : old);
}

template <typename T>
std::optional<form> decode_atomic(std::string_view stem) {
  if constexpr (sizeof(T) >= 4) {
    static std::map<std::string_view, handler> const updates{
        {".add", atomic<T, combine<T, op::add>>},
        {".and", atomic<T, combine<T, op::bit_and>>},
        {".or", atomic<T, combine<T, op::bit_or>>},
        {".xor", atomic<T, combine<T, op::bit_xor>>},
        {".min", atomic<T, select<T, op::minimum<T>>>},
        {".max", atomic<T, select<T, op::maximum<T>>>},
        {".exch", atomic<T, exchange<T>>},
        {".cas", atomic<T, compare_and_swap<T>>},
    };
    std::string_view const name = stem.substr(0, stem.find('.'));
    auto const found = updates.find(stem.substr(name.size()));
    if (found != updates.end() && (name == "atom" || name == "red")) {
      return form{found->second, name == "atom" ? "v" : "", found->first == ".cas" ? "vvv" : "vv"};
    }
  }
  return std::nullopt;
}

template <typename T>
std::optional<form> decode_access(std::string_view stem) {
  using unsigned_t = std::make_unsigned_t<T>;
  if (stem == "ld") return form{load<T, 1>, "v", "v"};
  if (stem == "ld.v2") return form{load<T, 2>, "vv", "v"};
  if (stem == "ld.v4") return form{load<T, 4>, "vvvv", "v"};
  if (stem == "st") return form{store<unsigned_t, 1>, "", "vv"};
  if (stem == "st.v2") return form{store<unsigned_t, 2>, "", "vvv"};
  if (stem == "st.v4") return form{store<unsigned_t, 4>, "", "vvvvv"};
  return decode_atomic<T>(stem);
}

template <bool ToGeneric>
void convert_address(warp& w, instruction const& in, lane_mask lanes) {
  row const& addresses = w.values(in.operands[1]);
  word const mask = address_mask(in.space);
  word const window = ToGeneric ? window_of(in.space) : 0;
  w.assign(in.operands[0], lanes, [&](unsigned lane) { return (addresses[lane] & mask) | window; });
}

state_space take_space(opcode& code) {
  if (code.take(".shared")) return state_space::shared;
  if (code.take(".local")) return state_space::local;
  if (code.take(".param")) return state_space::parameter;
  code.take(".global");
  return state_space::generic;
}

bool take_any(opcode& code, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view one) { return code.take(one); });
}

}  // namespace

std::optional<form> decode_memory_access(opcode code, instruction& decoded) {
  if (code.types.size() != 1) return std::nullopt;
  decoded.space = take_space(code);
  if (code.stem == "cvta") return form{convert_address<true>, "v", "v"};
  if (code.stem == "cvta.to") return form{convert_address<false>, "v", "v"};

  // CUB's look-back passes large values with `.cg`, and reads slots that it then ignores.
  decoded.synchronizing =
      take_any(code, {".volatile", ".relaxed", ".acquire", ".release", ".acq_rel", ".cg"});
  // Scopes and cache hints change nothing where there is one memory and no cache.
  take_any(code, {".cta", ".gpu", ".sys"});
  take_any(code, {".nc", ".ca", ".cs"});
  return with_type(code.types[0], [&]<typename T>(T) { return decode_access<T>(code.stem); });
}

}  // namespace ptx_sim
