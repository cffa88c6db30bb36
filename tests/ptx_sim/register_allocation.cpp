#include "ptx_sim/register_allocation.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

namespace ptx_sim {
namespace {

constexpr std::uint32_t nowhere = std::numeric_limits<std::uint32_t>::max();

struct basic_block {
  std::uint32_t first;
  std::uint32_t last;
  std::vector<std::uint32_t> predecessors;
};

/// The instructions from `first` to `last` include all those at which a variable is live.
struct live_range {
  std::uint32_t first = nowhere;
  std::uint32_t last = 0;
  std::vector<std::uint32_t> defining_blocks;  ///< They overwrite it unconditionally. Ascending.
  std::vector<std::uint32_t> needing_blocks;   ///< They read the value it had on entry.

  void include(std::uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

bool leaves_block(instruction const& in) {
  return in.flow == control::branch || in.flow == control::exit;
}

std::vector<basic_block> find_blocks(std::vector<instruction> const& code) {
  std::vector<bool> is_target(code.size());
  for (instruction const& in : code) {
    if (in.flow == control::branch) is_target[in.target] = true;
  }

  std::vector<basic_block> blocks;
  std::vector<std::uint32_t> block_at(code.size());
  for (std::uint32_t i = 0; i < code.size(); ++i) {
    if (i == 0 || is_target[i] || leaves_block(code[i - 1])) blocks.push_back({i, i, {}});
    blocks.back().last = i;
    block_at[i] = static_cast<std::uint32_t>(blocks.size() - 1);
  }

  for (std::uint32_t b = 0; b < blocks.size(); ++b) {
    instruction const& end = code[blocks[b].last];
    if (end.flow == control::branch) blocks[block_at[end.target]].predecessors.push_back(b);
    if (!leaves_block(end) || end.guard != true_predicate) blocks[b + 1].predecessors.push_back(b);
  }
  return blocks;
}

void note_operands(instruction const& in, std::uint32_t position, std::uint32_t block,
                   std::vector<live_range>& ranges) {
  // Backwards, because an instruction reads its inputs before it writes its outputs.
  for (std::size_t i = in.operand_count; i-- > 0;) {
    if (in.operands[i].kind != operand_kind::variable) continue;
    live_range& range = ranges[in.operands[i].index];
    range.include(position);
    if (!range.defining_blocks.empty() && range.defining_blocks.back() == block) continue;
    if (i >= in.output_count) {
      range.needing_blocks.push_back(block);
    } else if (in.guard == true_predicate) {
      range.defining_blocks.push_back(block);
    }
  }
}

std::vector<live_range> find_live_ranges(program const& kernel) {
  std::vector<basic_block> const blocks = find_blocks(kernel.code);
  std::vector<live_range> ranges(kernel.variable_count);
  for (std::uint32_t b = 0; b < blocks.size(); ++b) {
    for (std::uint32_t i = blocks[b].first; i <= blocks[b].last; ++i) {
      note_operands(kernel.code[i], i, b, ranges);
    }
  }
  for (special_register const& special : kernel.special_registers) {
    ranges[special.variable].include(0);
  }

  // Follow each need back through the graph to the definitions that can meet it.
  std::vector<live_range const*> last_visitor(blocks.size());
  for (live_range& range : ranges) {
    while (!range.needing_blocks.empty()) {
      std::uint32_t const b = range.needing_blocks.back();
      range.needing_blocks.pop_back();
      if (std::exchange(last_visitor[b], &range) == &range) continue;
      range.include(blocks[b].first);
      for (std::uint32_t const before : blocks[b].predecessors) {
        range.include(blocks[before].last);
        if (!std::ranges::binary_search(range.defining_blocks, before)) {
          range.needing_blocks.push_back(before);
        }
      }
    }
  }
  return ranges;
}

}  // namespace

void allocate_registers(program& kernel) {
  std::vector<live_range> const ranges = find_live_ranges(kernel);
  std::vector<std::uint32_t> by_start;
  for (std::uint32_t variable = 0; variable < ranges.size(); ++variable) {
    if (ranges[variable].first != nowhere) by_start.push_back(variable);
  }
  std::ranges::sort(by_start, {}, [&](std::uint32_t variable) { return ranges[variable].first; });

  // A linear scan. Ranges that merely touch stay apart, so that within one instruction an output
  // never shares a row with a different variable.
  using occupied_row = std::pair<std::uint32_t, std::uint32_t>;  // Until when, and which.
  std::priority_queue<occupied_row, std::vector<occupied_row>, std::greater<>> occupied;
  std::vector<std::uint32_t> vacant;
  std::vector<std::uint32_t> row_of(ranges.size());
  kernel.variable_count = 0;
  for (std::uint32_t const variable : by_start) {
    for (; !occupied.empty() && occupied.top().first < ranges[variable].first; occupied.pop()) {
      vacant.push_back(occupied.top().second);
    }
    if (vacant.empty()) vacant.push_back(kernel.variable_count++);
    row_of[variable] = vacant.back();
    vacant.pop_back();
    occupied.emplace(ranges[variable].last, row_of[variable]);
  }

  for (instruction& in : kernel.code) {
    for (operand& used : in.used_operands()) {
      if (used.kind == operand_kind::variable) used.index = row_of[used.index];
    }
  }
  for (special_register& special : kernel.special_registers) {
    special.variable = row_of[special.variable];
  }
}

}  // namespace ptx_sim
