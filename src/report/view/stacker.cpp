#include "report/view/stacker.hpp"

#include <numeric>

#include "replay/purpose/layers.hpp"

namespace memprof::page {
namespace {

/// As many as there are hues that everyone can tell apart.
constexpr std::size_t least_bands = 7;

constexpr std::size_t index(string_id label) { return static_cast<std::size_t>(label); }

}  // namespace

stacker::stacker(replayed_pool const& replayed, stacking by, chosen_points const& chosen)
    : _replayed{replayed},
      _by{by},
      _chosen{chosen},
      _unknown{_labels.intern(by == stacking::site ? replayed.unknown_origin(0).site
                                                   : std::string{unknown_label})} {
  if (by != stacking::site) _keys = grouping_named(name_of(by)).keys_of_blocks(replayed);
}

std::int64_t stacker::key_of(block_life const& life) const {
  if (_keys.key) return _keys.key(life, life.begin).value_or(of_unknown_origin);
  return life.is_older() && life.site == 0 ? of_unknown_origin : life.site;
}

std::string stacker::spell(std::int64_t key) const {
  if (key == of_unknown_origin) return std::string{_labels[_unknown]};
  return _keys.label ? _keys.label(key) : _replayed.namer->site(static_cast<model::site_id>(key));
}

string_id stacker::label_of(block_life const& life) {
  auto const [known, is_new] = _by_key.try_emplace(key_of(life));
  if (is_new) {
    auto const text = spell(known->first);
    known->second = _labels.intern(_by == stacking::layer ? without_numbers(text) : text);
  }
  return known->second;
}

void stacker::weigh(block_life const& life, point_range lives) {
  auto const label = index(label_of(life));
  _weights.resize(_labels.size());
  auto const size = static_cast<double>(life.size);
  auto* weight = _weights[label].data();
  *weight += size * static_cast<double>(lives.end - lives.begin) /
             static_cast<double>(_chosen.points.size());
  for (auto const moment : _chosen.listed) *++weight += lives.contains(moment) ? size : 0;
}

std::vector<string_id> stacker::by_weight() const {
  auto const weight = [&](string_id label) { return std::ranges::max(_weights[index(label)]); };
  std::vector<string_id> labels;
  for (std::uint32_t id = 0; id < _weights.size(); ++id) {
    string_id const label{id};
    if (label != _unknown && weight(label) > 0) labels.push_back(label);
  }
  std::ranges::stable_sort(labels, std::greater{}, weight);
  return labels;
}

void stacker::choose(std::size_t most_bands) {
  _weights.resize(_labels.size());
  auto const labels = by_weight();
  weights rest{};
  for (auto const label : labels)
    std::ranges::transform(rest, _weights[index(label)], rest.begin(), std::plus{});
  weights largest{};
  auto const is_rest_small = [&] {
    return std::ranges::equal(rest, largest, [](double a, double b) { return a <= b / 2 + 1; });
  };
  for (auto const label : labels | std::views::take(most_bands)) {
    if (_by != stacking::category && _bands.size() >= least_bands && is_rest_small()) break;
    _bands.push_back({label});
    auto const& own = _weights[index(label)];
    std::ranges::transform(rest, own, rest.begin(), std::minus{});
    std::ranges::transform(largest, own, largest.begin(), std::ranges::max);
  }
  _bands.push_back({_unknown, row_kind::unknown_origin});
  _bands.push_back(
      {_labels.intern(_by == stacking::layer ? "other layers" : "other sites"), row_kind::other});
  _band_of.assign(_labels.size(), _bands.size() - 1);
  for (std::size_t i = 0; i < _bands.size(); ++i) _band_of[index(_bands[i].label)] = i;
}

void stacker::sum(block_life const& life, point_range lives) {
  auto& changes = _bands[_band_of[index(label_of(life))]].summed;
  changes.resize(_chosen.points.size());
  changes[lives.begin] += life.size;
  if (lives.end < changes.size()) changes[lives.end] -= life.size;
}

std::vector<band> stacker::finish(std::span<std::int64_t const> unexplained, view_names& names) && {
  auto const tells_of_one = [&](band const& each) {
    return each.kind == row_kind::site &&
           (_by == stacking::category || !_labels[each.label].ends_with(of_no_layer));
  };
  if (_by != stacking::site && std::ranges::none_of(_bands, tells_of_one)) return {};
  for (auto& [label, kind, summed] : _bands) {
    label = names.strings.intern(_labels[label]);
    std::partial_sum(summed.begin(), summed.end(), summed.begin());
    if (kind != row_kind::unknown_origin || std::ranges::none_of(unexplained, std::identity{}))
      continue;
    summed.resize(unexplained.size());
    std::ranges::transform(summed, unexplained, summed.begin(), std::plus{});
  }
  return std::move(_bands);
}

}  // namespace memprof::page
