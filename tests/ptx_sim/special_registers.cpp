#include "ptx_sim/special_registers.hpp"

#include <map>

namespace ptx_sim {
namespace {

template <std::size_t Axis>
word coordinate(std::uint64_t rank, extent const& size) {
  for (std::size_t axis = 0; axis != Axis; ++axis) rank /= size[axis];
  return rank < size[Axis] ? rank : rank % size[Axis];
}

template <std::size_t Axis>
void thread_index(row& out, thread_position const& at) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    out[lane] = coordinate<Axis>(at.thread_rank + lane, at.block);
  }
}

template <std::size_t Axis>
void block_index(row& out, thread_position const& at) {
  out.fill(coordinate<Axis>(at.block_rank, at.grid));
}

template <std::size_t Axis>
void block_size(row& out, thread_position const& at) {
  out.fill(at.block[Axis]);
}

template <std::size_t Axis>
void grid_size(row& out, thread_position const& at) {
  out.fill(at.grid[Axis]);
}

template <word (*Value)(unsigned)>
void by_lane(row& out, thread_position const& /*at*/) {
  for (unsigned lane = 0; lane < warp_size; ++lane) out[lane] = Value(lane);
}

word own_index(unsigned lane) { return lane; }
word own_bit(unsigned lane) { return word{1} << lane; }
word below(unsigned lane) { return own_bit(lane) - 1; }
word up_to(unsigned lane) { return below(lane + 1); }
word above(unsigned lane) { return ~up_to(lane); }
word from(unsigned lane) { return ~below(lane); }

}  // namespace

decltype(special_register::fill) find_special_register(std::string_view name) {
  static std::map<std::string_view, decltype(special_register::fill)> const known{
      {"%tid.x", thread_index<0>},      {"%tid.y", thread_index<1>},
      {"%tid.z", thread_index<2>},      {"%ntid.x", block_size<0>},
      {"%ntid.y", block_size<1>},       {"%ntid.z", block_size<2>},
      {"%ctaid.x", block_index<0>},     {"%ctaid.y", block_index<1>},
      {"%ctaid.z", block_index<2>},     {"%nctaid.x", grid_size<0>},
      {"%nctaid.y", grid_size<1>},      {"%nctaid.z", grid_size<2>},
      {"%laneid", by_lane<own_index>},  {"%lanemask_eq", by_lane<own_bit>},
      {"%lanemask_lt", by_lane<below>}, {"%lanemask_le", by_lane<up_to>},
      {"%lanemask_gt", by_lane<above>}, {"%lanemask_ge", by_lane<from>},
  };
  auto const found = known.find(name);
  return found == known.end() ? nullptr : found->second;
}

}  // namespace ptx_sim
