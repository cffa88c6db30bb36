#include "exports/tensorboard/board.hpp"

#include "questions/plan/peaks.hpp"

namespace memprof::exports::tensorboard {

using namespace replay;

namespace {

/// `196.000 KiB`
std::string size_text(std::int64_t bytes) {
  static constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; bytes >> 10 * unit >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.3f} {}", value, units.at(unit));
}

/// `9.091%`, `50.0%`
std::string share_text(double share) {
  auto digits = fmt::format("{:.3f}", share * 100);
  while (digits.ends_with('0') && !digits.ends_with(".0")) digits.pop_back();
  return digits + '%';
}

using nodes_by_name = std::unordered_map<std::string_view, std::size_t>;

/// Constants are left out. Operators that share a name become one node, which has the place of the
/// first and the inputs of the last.
std::vector<node> plain_graph(model::trace const& trace, nodes_by_name& places) {
  auto const& strings = trace.names.strings;
  auto const& operators = *trace.plan->graph;
  auto const is_shown = [&](auto const& op) { return strings[op.type] != "ImmutableTensor"; };
  for (auto const& op : operators) {
    if (is_shown(op)) places.try_emplace(strings[op.name], places.size());
  }
  std::vector<node> nodes(places.size());
  for (auto const& op : operators) {
    if (!is_shown(op)) continue;
    auto& shown = nodes[places[strings[op.name]]];
    shown = {std::string{strings[op.name]}, strings[op.type], {}, {}};
    for (auto const input : op.inputs) {
      if (is_shown(operators[input])) {
        shown.inputs.push_back(places[strings[operators[input].name]]);
      }
    }
  }
  return nodes;
}

void add_peak(board& shown, nodes_by_name const& places, pool_plan const& plan,
              std::size_t number) {
  auto const& peak = plan.peaks[number];
  auto const total = size_text(plan.peak_bytes);
  auto const summary = fmt::format("PEAK{}/<SUMMARY_INFO>", number);
  shown.texts.push_back({summary, 0, "reached_max_opr_name:    " + peak.reached_by});
  shown.texts.push_back({summary, 1, "max_used_size:    " + total});
  for (std::size_t rank = 0; rank < peak.chunks.size(); ++rank) {
    auto const& chunk = peak.chunks[rank];
    auto const tag = fmt::format("PEAK{}/MAX{}_OPR", number, rank);
    auto const share = share_text(chunk.share);
    auto const size = size_text(chunk.bytes);
    shown.texts.push_back({tag, 0, "percent:    " + share});
    shown.texts.push_back({tag, 1, "memory_size:    " + size});
    shown.texts.push_back({tag, 2, "owner_opr:    " + chunk.owner});

    auto const place = places.find(chunk.owner);
    if (place == places.end()) continue;
    auto& owner = (*shown.graph)[place->second];
    owner.name += fmt::format("_PEAK{}_MAX{}", number, rank);
    owner.attributes[fmt::format("memory_{}", *chunk.id)] = size;
    owner.attributes["memory_percent"] = share;
    owner.attributes[fmt::format("summary_memory_{}", number)] = total;
  }
}

}  // namespace

board graph_info(selected_trace const& selected) {
  auto const plans = questions::explain_plan(selected, {});
  board shown;
  nodes_by_name places;
  if (selected.trace.plan->graph) shown.graph = plain_graph(selected.trace, places);
  for (auto const& plan : plans) {
    auto const add_total = [&](std::string tag, std::int64_t bytes) {
      shown.texts.push_back({std::move(tag), 0, fmt::format("{}({} B)", size_text(bytes), bytes)});
    };
    add_total("PEAK_MEMORY_SIZE", plan.arena_bytes);
    add_total("WEIGHT_MEMORY_SIZE", plan.weight_bytes);
    for (std::size_t number = 0; number < plan.peaks.size(); ++number) {
      add_peak(shown, places, plan, number);
    }
  }
  return shown;
}

}  // namespace memprof::exports::tensorboard
