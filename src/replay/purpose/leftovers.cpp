#include "replay/purpose/rules.hpp"

#include <ranges>
#include <set>

#include "replay/purpose/size_counts.hpp"

namespace memprof::replay {
namespace {

class input_finder {
 public:
  input_finder(evidence const& found, purposes& known) : _found{found}, _known{known} {
    for (auto const& each : found.stages) {
      if (!each.is_call()) continue;
      if (!_first_call) _first_call = &each;
      _last_call = &each;
    }
  }

  void find() && {
    if (!_first_call) return;
    _found.lives.for_each_live(_first_call->begin, [&](block_life const& life) {
      if (life.purpose != category::parameters) return;
      _parameters.add(life.size);
      _last_parameter = std::max(_last_parameter, life.begin);
    });
    _parameter_bytes = _parameters.bytes();
    for (auto const& gap : _found.stages) {
      if (gap.does == work::other) collect(gap);
    }
    std::set<std::uint32_t> loading;
    for (auto const* life : _candidates) {
      if (life->end <= _last_call->begin) loading.insert(maker_of(*life));
    }
    // If no batch takes the place of another, the model is fed what was made just before it ran.
    bool const feeds_the_same =
        loading.empty() && (_parameter_bytes > 0 || _found.replayed.start_bytes > 0);
    for (auto* life : _candidates) {
      // Without stacks, one site moves the model and the batches.
      bool const may_be_the_model =
          life->born_in == phase::set_up && life->end == never && !_found.of(*life).has_python;
      if ((loading.contains(maker_of(*life)) && !may_be_the_model) ||
          (feeds_the_same && life->begin < _first_call->begin))
        life->purpose = category::inputs;
    }
  }

 private:
  /// In a snapshot, its innermost line, which training and validation often share. A profiler
  /// trace has no lines, so there it is the whole site.
  std::uint32_t maker_of(block_life const& life) {
    if (!_found.replayed.pool->tracks_awaiting_free) return life.site;
    auto const [entry, is_new] = _makers.try_emplace(life.site);
    if (!is_new) return entry->second;
    auto const& namer = *_found.replayed.namer;
    for (auto const id : namer.names().shown_frames(namer.names().sites[life.site].stack)) {
      entry->second = static_cast<std::uint32_t>(id);
      if (namer.owner(namer.names().frames[id]) >= frame_owner::library) break;
    }
    return entry->second;
  }

  void collect(stage const& gap) {
    auto const is_like_a_parameter = [&](block_life const& life) {
      return life.purpose == category::unknown && _parameters[life.size] > 0;
    };
    std::int64_t alike = 0;
    std::int64_t count = 0;
    for (auto const& life : _found.born_in(gap) | std::views::filter(is_like_a_parameter)) {
      alike += life.size;
      ++count;
    }
    bool const copies_the_model = count > 2 && alike > _parameter_bytes / 2;
    _known.has_parameter_copies = _known.has_parameter_copies || copies_the_model;
    for (auto& life : _found.born_in(gap)) {
      if (life.purpose == category::unknown && life.begin > _last_parameter &&
          !(copies_the_model && is_like_a_parameter(life)))
        _candidates.push_back(&life);
    }
  }

  evidence const& _found;
  purposes& _known;
  stage const* _first_call = nullptr;
  stage const* _last_call = nullptr;
  size_counts _parameters;
  std::unordered_map<model::site_id, std::uint32_t> _makers;
  std::int64_t _parameter_bytes = 0;
  engine::position _last_parameter = engine::no_position;
  std::vector<block_life*> _candidates;
};

}  // namespace

void classify_like_later_blocks(evidence const& found) {
  using twin = std::pair<std::int64_t, model::site_id>;
  auto const twin_of = [&](block_life const& life) {
    return twin{life.size, found.replayed.table().site[found.replayed.row(life.end)]};
  };
  std::map<twin, category> later;
  for (auto& life : found.lives.older) {
    if (life.purpose != category::unknown || life.end == never || found.stages.empty()) continue;
    if (found.ends_in(life, work::backward)) {
      life.purpose = category::activations;
    } else {
      later.emplace(twin_of(life), category::unknown);
    }
  }
  if (later.empty()) return;
  // An older block has outlived some stage, and steps repeat, so the first few are enough.
  constexpr std::size_t most_stages = 64;
  for (auto const& each : found.stages | std::views::take(most_stages)) {
    for (auto const& life : found.born_in(each)) {
      if (life.end == never || life.end < each.end) continue;
      if (auto const known = later.find(twin_of(life)); known != later.end())
        known->second = life.purpose;
    }
  }
  for (auto& life : found.lives.older) {
    if (life.purpose == category::unknown && life.end != never)
      life.purpose = later.at(twin_of(life));
  }
}

void find_inputs(evidence const& found, purposes& known) { input_finder{found, known}.find(); }

}  // namespace memprof::replay
