#include "questions/predict/layer_calls.hpp"

#include <fnmatch.h>

#include "replay/purpose/layers.hpp"

namespace memprof::questions::predict {
namespace {

/// `a`, `a/b` and `a/b/c` for the last.
std::vector<std::string_view> prefixes_of(std::string_view path) {
  std::vector<std::string_view> prefixes;
  for (auto end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1))
    prefixes.push_back(path.substr(0, end));
  prefixes.push_back(path);
  return prefixes;
}

/// A snapshot's layers have brackets, which a glob would take for a set of characters.
bool matches(std::string const& pattern, std::string_view path) {
  auto const is_match = [&](std::string_view text) {
    return fnmatch(pattern.c_str(), std::string{text}.c_str(), FNM_PATHNAME) == 0 ||
           pattern == text || pattern == without_numbers(text) ||
           pattern == text.substr(0, text.find('['));
  };
  return is_match(path) || is_match(path.substr(path.rfind('/') + 1));
}

/// What each module allocates in the forward passes, and how its siblings are named.
class layer_tree {
 public:
  explicit layer_tree(run const& recorded) {
    std::vector<totals> own(recorded.layers->size());
    for (auto const& each : recorded.tensors) {
      auto& sum = own[static_cast<std::size_t>(each.layer)];
      if (each.purpose != category::activations) continue;
      sum.bytes += static_cast<double>(each.size.best);
      sum.codes.insert(each.code);
      ++sum.tensors;
    }
    _passes = std::ranges::count(recorded.passes, phase::forward, &pass::during);
    for (std::uint32_t id = 1; id < own.size(); ++id) {
      for (auto const prefix : prefixes_of((*recorded.layers)[model::string_id{id}])) {
        auto& group = _groups[group_of(prefix)];
        group.bytes += own[id].bytes;
        group.tensors += own[id].tensors;
        group.codes.insert(own[id].codes.begin(), own[id].codes.end());
        group.members.insert(prefix);
        _bytes[prefix] += own[id].bytes;
      }
    }
    for (auto const& [key, group] : _groups) {
      if (is_of_blocks(group) && !key.first.empty() && group.bytes >= 0.9 * _bytes.at(key.first))
        _stacks.insert(key.first);
    }
  }

  /// Not if it is little more than a stack of layers itself, as an encoder and a decoder are.
  bool repeats(std::string_view layer) const {
    return is_of_blocks(_groups.at(group_of(layer))) && !_stacks.contains(layer);
  }

 private:
  struct totals {
    double bytes = 0;
    std::int64_t tensors = 0;
    std::set<std::uint32_t> codes;
    std::set<std::string_view> members;
  };

  static std::pair<std::string_view, std::string> group_of(std::string_view layer) {
    auto const own = layer.rfind('/') + 1;
    return {layer.substr(0, own == 0 ? 0 : own - 1), without_numbers(layer.substr(own))};
  }

  /// A single operator has nothing inside it to recompute.
  bool is_of_blocks(totals const& group) const {
    return group.members.size() > 1 &&
           (group.codes.size() > 1 || group.tensors >= 4 * std::ssize(group.members) * _passes);
  }

  std::int64_t _passes = 0;
  std::map<std::pair<std::string_view, std::string>, totals> _groups;
  std::map<std::string_view, double> _bytes;
  std::set<std::string_view> _stacks;
};

/// The last sizeable tensor that is still live. A norm's statistics may follow it.
tensor* result_of(std::span<tensor> born, tick at) {
  constexpr std::size_t most_tried = 64;
  std::vector<tensor*> last;
  for (auto& each : born | std::views::reverse | std::views::take(most_tried)) {
    if (each.end > at && each.role != batch_role::fixed && !each.is_weight_copy && last.size() < 4)
      last.push_back(&each);
  }
  if (last.empty()) return nullptr;
  auto const largest =
      std::ranges::max(last, {}, [](auto* each) { return each->size.best; })->size.best;
  return *std::ranges::find_if(last, [&](auto* each) { return each->size.best >= largest / 32; });
}

/// A call's part of the backward pass ends when the last of what it saved is freed, and begins when
/// those after it have freed theirs.
void find_backward_parts(run const& recorded, std::span<tensor const> forward,
                         std::span<layer_call> calls) {
  std::vector<tick> frees;
  for (auto const& each : forward) {
    if (each.purpose == category::activations) frees.push_back(each.end);
  }
  std::ranges::sort(frees);
  for (auto& call : calls) {
    pass own{after_all, before_all, phase::backward};
    for (auto const& each : call.born) {
      if (each.purpose != category::activations || &each == call.output) continue;
      auto const around = std::ranges::upper_bound(recorded.passes, each.end, {}, &pass::end);
      if (around == recorded.passes.end() || around->during != phase::backward) continue;
      own = {std::min(own.begin, each.end), std::max(own.end, each.end), phase::backward};
      call.whole_backward = *around;
    }
    if (own.begin == after_all) continue;
    auto const next = std::ranges::lower_bound(frees, own.begin);
    own.begin =
        std::max(call.whole_backward.begin, next == frees.begin() ? before_all : next[-1]) + 1;
    call.backward = own;
  }
}

}  // namespace

layer_choice choose_layers(run const& recorded, std::string const& pattern) {
  auto const& paths = *recorded.layers;
  layer_tree const tree{recorded};
  layer_choice chosen{std::vector<std::uint32_t>(paths.size())};
  std::map<std::string_view, std::uint32_t> numbers;
  std::map<std::string, std::int64_t> groups;
  for (std::uint32_t id = 1; id < paths.size(); ++id) {
    for (auto const prefix : prefixes_of(paths[model::string_id{id}])) {
      if (!(pattern == "all" ? tree.repeats(prefix) : matches(pattern, prefix))) continue;
      auto const [entry, is_new] = numbers.try_emplace(prefix, numbers.size() + 1);
      chosen.of_layer[id] = entry->second;
      if (is_new) ++groups[without_numbers(prefix)];
      if (chosen.name.empty()) chosen.name = without_numbers(prefix.substr(prefix.rfind('/') + 1));
      break;
    }
  }
  chosen.count = std::ssize(numbers);
  if (!groups.empty()) chosen.smallest_group = std::ranges::min(groups | std::views::values);
  return chosen;
}

std::vector<layer_call> find_calls(run& recorded, layer_choice const& chosen) {
  std::vector<layer_call> calls;
  for (auto const& forward : recorded.passes) {
    if (forward.during != phase::forward) continue;
    auto const first = calls.size();
    auto const born = recorded.born_in(forward);
    auto const layer_of = [&](tensor const& each) {
      return chosen.of_layer[static_cast<std::size_t>(each.layer)];
    };
    for (auto begin = born.begin(); begin != born.end();) {
      auto const end = std::find_if(begin, born.end(), [&](tensor const& each) {
        return layer_of(each) != layer_of(*begin);
      });
      if (layer_of(*begin) != 0) {
        auto& call = calls.emplace_back(
            layer_call{{begin, end}, static_cast<std::int64_t>(calls.size() - first)});
        call.input = result_of({born.begin(), begin}, begin->begin);
        call.output = result_of(call.born, call.born.back().begin);
        call.forward = forward;
      }
      begin = end;
    }
    find_backward_parts(recorded, born, std::span{calls}.subspan(first));
  }
  return calls;
}

}  // namespace memprof::questions::predict
