// Instructions through which threads meet, wait or leave. The scheduler does the waiting, so by the
// time a handler here runs, every lane that takes part is in `lanes`.

#include <map>

#include "ptx_sim/decoder.hpp"
#include "ptx_sim/integer_operations.hpp"
#include "ptx_sim/stop.hpp"
#include "ptx_sim/warp.hpp"

namespace ptx_sim {
namespace {

namespace op = operations;

enum class shuffle_mode : std::uint8_t { up, down, butterfly, index };

template <shuffle_mode Mode>
int shuffle_source(int lane, int distance, int segment_mask) {
  switch (Mode) {
    case shuffle_mode::up: return lane - distance;
    case shuffle_mode::down: return lane + distance;
    case shuffle_mode::butterfly: return lane ^ distance;
    case shuffle_mode::index: break;
  }
  return (lane & segment_mask) | (distance & ~segment_mask);
}

template <shuffle_mode Mode>
void shuffle(warp& w, instruction const& in, lane_mask lanes) {
  row offered = w.values(in.operands[in.output_count]);
  row const& distances = w.values(in.operands[in.output_count + 1]);
  row const& limits = w.values(in.operands[in.output_count + 2]);
  for_each_lane(~lanes, [&](unsigned absent) { offered[absent] = 0xcdcdcdcd; });

  std::array<unsigned, warp_size> sources;  // NOLINT(*-member-init): filled just below.
  lane_mask in_range = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    int const self = static_cast<int>(lane);
    int const segment_mask = static_cast<int>(limits[lane] >> 8U & 31U);
    int const bound =
        (self & segment_mask) | (static_cast<int>(limits[lane] & 31U) & ~segment_mask);
    int const source =
        shuffle_source<Mode>(self, static_cast<int>(distances[lane] & 31U), segment_mask);
    bool const valid = Mode == shuffle_mode::up ? source >= bound : source <= bound;
    sources[lane] = static_cast<unsigned>(valid ? source : self);
    in_range |= (valid ? 1U : 0U) << lane;
  }
  w.assign(in.operands[0], lanes, [&](unsigned lane) { return offered[sources[lane]]; });
  if (in.output_count == 2) w.assign_truths(in.operands[1], lanes, in_range);
}

void ballot(warp& w, instruction const& in, lane_mask lanes) {
  word const votes = w.truths(in.operands[1]) & lanes;
  row const& members = w.values(in.operands[2]);
  w.assign(in.operands[0], lanes, [&](unsigned lane) { return votes & members[lane]; });
}

/// "All are true" is "none is false".
template <bool All>
void vote(warp& w, instruction const& in, lane_mask lanes) {
  lane_mask const inversion = All ? all_lanes : 0;
  word const witnesses = (w.truths(in.operands[1]) ^ inversion) & lanes;
  row const& members = w.values(in.operands[2]);
  lane_mask found = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    if ((witnesses & members[lane]) != 0) found |= 1U << lane;
  });
  w.assign_truths(in.operands[0], lanes, found ^ inversion);
}

template <typename T>
void match_any(warp& w, instruction const& in, lane_mask lanes) {
  row const offered = w.values(in.operands[1]);
  row const& members = w.values(in.operands[2]);
  w.assign(in.operands[0], lanes, [&](unsigned lane) {
    word peers = 0;
    for_each_lane(lanes, [&](unsigned other) {
      if (static_cast<T>(offered[other]) == static_cast<T>(offered[lane])) peers |= 1U << other;
    });
    return peers & members[lane];
  });
}

template <typename T, auto Operation>
void reduce(warp& w, instruction const& in, lane_mask lanes) {
  row const offered = w.values(in.operands[1]);
  row const& members = w.values(in.operands[2]);
  w.assign(in.operands[0], lanes, [&](unsigned lane) {
    word total = offered[lane];
    lane_mask const others = static_cast<lane_mask>(members[lane]) & lanes & ~(1U << lane);
    for_each_lane(others, [&](unsigned other) {
      total = Operation(static_cast<T>(total), static_cast<T>(offered[other]));
    });
    return total;
  });
}

void active_mask(warp& w, instruction const& in, lane_mask lanes) {
  w.assign(in.operands[0], lanes, [lanes](unsigned /*lane*/) { return lanes; });
}

void barrier_any(warp& w, instruction const& in, lane_mask lanes) {
  w.assign_truths(in.operands[0], lanes, w.block->true_votes > 0 ? all_lanes : 0);
}

void barrier_all(warp& w, instruction const& in, lane_mask lanes) {
  w.assign_truths(in.operands[0], lanes, w.block->true_votes == w.block->arrived ? all_lanes : 0);
}

void barrier_count(warp& w, instruction const& in, lane_mask lanes) {
  w.assign(in.operands[0], lanes, [&](unsigned /*lane*/) { return w.block->true_votes; });
}

void nothing(warp& /*w*/, instruction const& /*in*/, lane_mask /*lanes*/) {}

void trap(warp& /*w*/, instruction const& /*in*/, lane_mask /*lanes*/) { stop("trap"); }

/// `T` matters only to the instructions that compare values.
template <typename T>
std::map<std::string_view, form> collective_forms() {
  using enum control;
  return {
      {"ret", {nothing, "", "", exit}},
      {"exit", {nothing, "", "", exit}},
      {"trap", {trap, "", ""}},
      {"nanosleep", {nothing, "", "v", sleep}},
      // Memory is sequentially consistent here, and a launch ends before the next begins.
      {"membar.cta", {nothing, "", ""}},
      {"membar.gl", {nothing, "", ""}},
      {"membar.sys", {nothing, "", ""}},
      {"fence.sc.gpu", {nothing, "", ""}},
      {"fence.acq_rel.gpu", {nothing, "", ""}},
      {"griddepcontrol.wait", {nothing, "", ""}},
      {"griddepcontrol.launch_dependents", {nothing, "", ""}},
      {"bar.sync", {nothing, "", "v", block_sync}},
      {"barrier.sync", {nothing, "", "v", block_sync}},
      {"bar.red.or.pred", {barrier_any, "p", "vp", block_sync}},
      {"bar.red.and.pred", {barrier_all, "p", "vp", block_sync}},
      {"bar.red.popc", {barrier_count, "v", "vp", block_sync}},
      {"activemask", {active_mask, "v", ""}},
      {"bar.warp.sync", {nothing, "", "v", warp_sync}},
      {"shfl.sync.up", {shuffle<shuffle_mode::up>, "v", "vvvv", warp_sync}},
      {"shfl.sync.down", {shuffle<shuffle_mode::down>, "v", "vvvv", warp_sync}},
      {"shfl.sync.bfly", {shuffle<shuffle_mode::butterfly>, "v", "vvvv", warp_sync}},
      {"shfl.sync.idx", {shuffle<shuffle_mode::index>, "v", "vvvv", warp_sync}},
      {"vote.sync.ballot", {ballot, "v", "pv", warp_sync}},
      {"vote.ballot.sync", {ballot, "v", "pv", warp_sync}},
      {"vote.sync.any.pred", {vote<false>, "p", "pv", warp_sync}},
      {"vote.sync.all.pred", {vote<true>, "p", "pv", warp_sync}},
      {"match.any.sync", {match_any<T>, "v", "vv", warp_sync}},
      {"redux.sync.add", {reduce<word, op::add>, "v", "vv", warp_sync}},
      {"redux.sync.and", {reduce<word, op::bit_and>, "v", "vv", warp_sync}},
      {"redux.sync.or", {reduce<word, op::bit_or>, "v", "vv", warp_sync}},
      {"redux.sync.xor", {reduce<word, op::bit_xor>, "v", "vv", warp_sync}},
      {"redux.sync.min", {reduce<T, op::minimum<T>>, "v", "vv", warp_sync}},
      {"redux.sync.max", {reduce<T, op::maximum<T>>, "v", "vv", warp_sync}},
  };
}

}  // namespace

std::optional<form> decode_collective(opcode const& code, operand_shape shape) {
  static auto const unsigned_forms = collective_forms<std::uint32_t>();
  static auto const signed_forms = collective_forms<std::int32_t>();
  static auto const wide_forms = collective_forms<std::uint64_t>();

  integer_type const type = code.types.empty() ? integer_type{32, false} : code.types.front();
  if (code.types.size() > 1 || type.bits < 32) return std::nullopt;
  auto const& narrow_forms = type.is_signed ? signed_forms : unsigned_forms;
  auto const& table = type.bits == 64 ? wide_forms : narrow_forms;

  auto const found = table.find(code.stem);
  if (found == table.end()) return std::nullopt;
  form result = found->second;
  if (code.stem.starts_with("shfl") && shape.first_width == 2) result.outputs = "vp";
  return result;
}

}  // namespace ptx_sim
