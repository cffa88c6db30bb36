#include "ptx_sim/executor.hpp"

#include <algorithm>
#include <limits>

#include "ptx_sim/stop.hpp"
#include "ptx_sim/warp.hpp"

namespace ptx_sim {
namespace {

constexpr std::size_t resident_blocks = 4;
constexpr std::uint64_t longest_turn = 512;  ///< In instructions.

unsigned count(lane_mask lanes) { return static_cast<unsigned>(std::popcount(lanes)); }

/// Lanes of one warp that are at the same instruction.
struct path {
  std::uint32_t position;
  lane_mask lanes;
};

/// A warp and where its lanes are. The path earliest in the code runs first, which lets lanes
/// that a branch has parted catch up with each other and go on as one.
class scheduled_warp {
 public:
  void start(grid_state const& grid, block_state& block, thread_position const& first_lane,
             unsigned threads) {
    program const& kernel = *grid.kernel;
    _code = kernel.code.data();
    _state.grid = &grid;
    _state.block = &block;
    _state.first_thread = first_lane.thread_rank;
    _state.constants = kernel.constants.data();
    // Registers start with whatever the last warp left, as they do on a GPU.
    if (_state.variables.size() < kernel.variable_count) {
      _state.variables.resize(kernel.variable_count);
    }
    if (_state.predicates.size() < kernel.predicate_count) {
      _state.predicates.resize(kernel.predicate_count);
    }
    _state.predicates[true_predicate] = all_lanes;
    _state.local.assign(kernel.local_bytes * warp_size, poison);
    for (special_register const& special : kernel.special_registers) {
      special.fill(_state.variables[special.variable], first_lane);
    }
    _alive = all_lanes >> (warp_size - threads);
    _ready.assign(1, {0, _alive});
  }

  /// Runs about `budget` instructions, or fewer if the warp has to wait.
  void take_turn(std::int64_t budget) {
    while (budget > 0 && !_ready.empty()) {
      path current = _ready.back();
      _ready.pop_back();
      std::uint32_t const from = current.position;
      run_straight(current);
      std::uint32_t const executed = current.position - from + 1;
      _state.grid->totals->warp_instructions += executed;
      budget -= executed;
      if (!steer(current)) break;
    }
    if (_ready.empty() && !_awaiting_lanes.empty()) {
      stop("deadlock: lanes named in the mask of a warp-level operation never reach it");
    }
  }

  void pass_barrier() {
    for (path const waiting : _at_barrier) {
      instruction const& in = _code[waiting.position];
      in.execute(_state, in, waiting.lanes);
      make_ready({waiting.position + 1, waiting.lanes});
    }
    _at_barrier.clear();
  }

 private:
  lane_mask enabled(instruction const& in, lane_mask lanes) const {
    return lanes & (_state.predicates[in.guard] ^ in.guard_inversion);
  }

  std::uint32_t next_ready_position() const {
    return _ready.empty() ? std::numeric_limits<std::uint32_t>::max() : _ready.back().position;
  }

  /// The hot loop: advances until `current` is at an instruction that needs `steer`.
  void run_straight(path& current) {
    std::uint32_t meeting = next_ready_position();
    for (;; ++current.position) {
      if (current.position == meeting) {
        current.lanes |= _ready.back().lanes;
        _ready.pop_back();
        meeting = next_ready_position();
      }
      instruction const& in = _code[current.position];
      lane_mask const lanes = enabled(in, current.lanes);
      if (lanes == 0) continue;
      bool const nobody_to_await = in.flow == control::warp_sync && lanes == _alive;
      if (in.flow != control::none && !nobody_to_await) return;
      in.execute(_state, in, lanes);
    }
  }

  /// Carries out an instruction that moves or parks lanes. False ends the turn.
  bool steer(path current) {
    instruction const& in = _code[current.position];
    lane_mask const lanes = enabled(in, current.lanes);
    make_ready({current.position + 1, current.lanes & ~lanes});
    switch (in.flow) {
      case control::branch: make_ready({in.target, lanes}); break;
      case control::exit: retire(lanes); break;
      case control::warp_sync: meet_in_warp(in, {current.position, lanes}); break;
      case control::block_sync: arrive_at_barrier(in, {current.position, lanes}); break;
      case control::sleep:
      case control::none: make_ready({current.position + 1, lanes}); return false;
    }
    return true;
  }

  void make_ready(path added) {
    if (added.lanes == 0) return;
    auto const place = std::ranges::find_if(
        _ready, [&](path const& other) { return other.position <= added.position; });
    if (place != _ready.end() && place->position == added.position) {
      place->lanes |= added.lanes;
    } else {
      _ready.insert(place, added);
    }
  }

  void retire(lane_mask lanes) {
    _alive &= ~lanes;
    _state.block->running -= count(lanes);
    // Nobody waits for a lane that has exited, so let those who did look again.
    for (path const waiting : _awaiting_lanes) make_ready(waiting);
    _awaiting_lanes.clear();
  }

  void meet_in_warp(instruction const& in, path arriving) {
    auto const earlier = std::ranges::find(_awaiting_lanes, arriving.position, &path::position);
    if (earlier != _awaiting_lanes.end()) {
      arriving.lanes |= earlier->lanes;
      _awaiting_lanes.erase(earlier);
    }
    row const& masks = _state.values(in.operands[in.operand_count - 1]);
    lane_mask complete = 0;
    for_each_lane(arriving.lanes, [&](unsigned lane) {
      auto const members = static_cast<lane_mask>(masks[lane]);
      if (!has_lane(members, lane)) stop("lane {} is missing from its own member mask", lane);
      if ((members & _alive & ~arriving.lanes) == 0) complete |= 1U << lane;
    });
    if (complete != arriving.lanes) {
      _awaiting_lanes.push_back({arriving.position, arriving.lanes & ~complete});
    }
    if (complete != 0) in.execute(_state, in, complete);
    make_ready({arriving.position + 1, complete});
  }

  void arrive_at_barrier(instruction const& in, path arriving) {
    operand const barrier = in.operands[in.output_count];
    if (barrier.kind != operand_kind::constant || _state.values(barrier)[0] != 0) {
      stop("unsupported named barrier");
    }
    if (in.output_count != 0) {
      _state.block->true_votes += count(_state.truths(in.operands[2]) & arriving.lanes);
    }
    _state.block->arrived += count(arriving.lanes);
    _at_barrier.push_back(arriving);
  }

  warp _state;
  instruction const* _code = nullptr;
  lane_mask _alive = 0;
  std::vector<path> _ready;  ///< Latest in the code first.
  std::vector<path> _awaiting_lanes;
  std::vector<path> _at_barrier;
};

}  // namespace

class executor::resident_block {
 public:
  void start(grid_state const& grid, launch const& work, std::uint64_t rank, stamp serial) {
    unsigned const threads = work.block[0] * work.block[1] * work.block[2];
    _state.shared.assign(work.kernel->shared_bytes + work.dynamic_shared_bytes, poison);
    if (grid.checked) _state.shared_history.cover(_state.shared.size());
    _state.now = serial;
    _state.running = threads;

    _warp_count = (threads + warp_size - 1) / warp_size;
    if (_warps.size() < _warp_count) _warps.resize(_warp_count);
    for (unsigned first = 0; first < threads; first += warp_size) {
      _warps[first / warp_size].start(grid, _state, {work.grid, work.block, rank, first},
                                      std::min(warp_size, threads - first));
    }
  }

  /// Gives each warp a turn, starting from a random one.
  void take_turn(std::mt19937_64& random) {
    std::size_t const first = random() % _warp_count;
    for (std::size_t i = 0; i < _warp_count; ++i) {
      auto const budget = static_cast<std::int64_t>(1 + random() % longest_turn);
      _warps[(first + i) % _warp_count].take_turn(budget);
    }
    if (_state.arrived != 0 && _state.arrived == _state.running) pass_barrier();
  }

  bool finished() const { return _state.running == 0; }

 private:
  void pass_barrier() {
    for (std::size_t i = 0; i < _warp_count; ++i) _warps[i].pass_barrier();
    _state.arrived = _state.true_votes = 0;
    _state.now += one_barrier;
    if (_state.now % one_block == 0) stop("a block passed more barriers than can be counted");
  }

  block_state _state;
  std::vector<scheduled_warp> _warps;
  std::size_t _warp_count = 0;
};

executor::executor(device_memory& memory, counters& totals, settings const& wanted)
    : _memory{&memory},
      _totals{&totals},
      _checked{wanted.shadow_checks},
      _random{wanted.seed},
      _slots(resident_blocks) {}

executor::~executor() = default;

void executor::configure(settings const& wanted) {
  _checked = wanted.shadow_checks;
  _random.seed(wanted.seed);
}

void executor::run(launch& work) {
  kernel_scope const scope{work.kernel->name};
  grid_state const grid{work.kernel, &work.parameters,         _memory, _totals, work.device,
                        _checked,    _newest_block + one_block};
  std::uint64_t const blocks = std::uint64_t{work.grid[0]} * work.grid[1] * work.grid[2];

  // Blocks start in order of rank. Look-back relies on that, here as on a GPU.
  std::uint64_t started = 0;
  auto const start_next = [&](resident_block& slot) {
    _newest_block += one_block;
    if (_newest_block == 0) stop("the process ran more blocks than can be counted");
    slot.start(grid, work, started++, _newest_block);
  };
  std::vector<resident_block*> running;
  while (started < std::min<std::uint64_t>(blocks, _slots.size())) {
    start_next(*running.emplace_back(&_slots[started]));
  }

  while (!running.empty()) {
    resident_block* const chosen = running[_random() % running.size()];
    chosen->take_turn(_random);
    if (!chosen->finished()) continue;
    if (started < blocks) {
      start_next(*chosen);
    } else {
      std::erase(running, chosen);
    }
  }
}

}  // namespace ptx_sim
