#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ptx_sim {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned max_block_threads = 1024;

/// One bit per lane of a warp. A predicate register is stored as one of these.
using lane_mask = std::uint32_t;
inline constexpr lane_mask all_lanes = ~lane_mask{0};

constexpr bool has_lane(lane_mask lanes, unsigned lane) { return (lanes >> lane & 1U) != 0; }

template <typename Visit>
[[gnu::always_inline]] inline void for_each_lane(lane_mask lanes, Visit const& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

/// One lane of a register. Bits above the register's width are junk, so every reader truncates.
using word = std::uint64_t;

/// One register across a warp.
struct alignas(64) row : std::array<word, warp_size> {};

enum class operand_kind : std::uint8_t { variable, constant, predicate };

struct operand {
  operand_kind kind = operand_kind::variable;
  std::uint32_t index = 0;
};

/// Predicate registers that every kernel has, ahead of those it declares.
inline constexpr std::uint32_t false_predicate = 0;
inline constexpr std::uint32_t true_predicate = 1;
inline constexpr std::uint32_t carry_predicate = 2;

/// What the scheduler has to do about an instruction.
enum class control : std::uint8_t {
  none,
  branch,
  exit,
  sleep,
  warp_sync,   ///< Waits for the lanes named by the last operand.
  block_sync,  ///< Waits for the block, and only then runs its handler.
};

enum class state_space : std::uint8_t { generic, shared, local, parameter };

struct warp;
struct instruction;
using handler = void (*)(warp&, instruction const&, lane_mask);

/// A PTX instruction with every name and modifier resolved.
struct instruction {
  handler execute = nullptr;
  control flow = control::none;
  state_space space = state_space::generic;
  bool synchronizing = false;  ///< A memory access that is meant to race with others.
  std::uint8_t output_count = 0;
  std::uint8_t operand_count = 0;
  std::uint32_t guard = true_predicate;
  lane_mask guard_inversion = 0;
  std::uint32_t target = 0;           ///< Of a branch.
  word offset = 0;                    ///< Added to the address operand.
  std::array<operand, 6> operands{};  ///< Outputs first; vectors are flattened.

  std::span<operand> used_operands() { return {operands.data(), operand_count}; }
};

using extent = std::array<std::uint32_t, 3>;

/// Where a thread is in its launch: all that special registers are made from.
struct thread_position {
  extent grid;
  extent block;
  std::uint64_t block_rank;
  std::uint32_t thread_rank;
};

/// A variable that holds something like `%tid.x` when a warp starts.
struct special_register {
  std::uint32_t variable;
  void (*fill)(row&, thread_position const& first_lane);
};

struct parameter {
  std::size_t offset;
  std::size_t size;
};

/// A kernel ready to run. Its code ends in an exit.
struct program {
  std::string_view name;
  std::vector<instruction> code;
  std::vector<row> constants;
  std::vector<special_register> special_registers;
  std::vector<parameter> parameters;
  std::uint32_t variable_count = 0;
  std::uint32_t predicate_count = carry_predicate + 1;
  std::size_t parameter_bytes = 0;
  std::size_t shared_bytes = 0;  ///< Static; dynamic shared memory starts here.
  std::size_t local_bytes = 0;   ///< Per thread.
  std::uint64_t max_threads = max_block_threads;
};

}  // namespace ptx_sim
