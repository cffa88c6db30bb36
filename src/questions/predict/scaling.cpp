#include "questions/predict/scaling.hpp"

#include "questions/predict/changes.hpp"
#include "questions/predict/pairing.hpp"

namespace memprof::questions::predict {
namespace {

struct point {
  double value = 0;
  double size = 0;
};

void expect_one_program(run const& base, run const& other, run_pairing const& paired, double ratio,
                        bool is_batch) {
  auto const refuse = [&](std::string const& why) {
    throw usage_error{fmt::format("{} and {} differ in more than what --vary names: {}",
                                  other.origin.path, base.origin.path, why)};
  };
  auto const [fewer, more] =
      std::minmax({base.parameter_sizes().bytes(), other.parameter_sizes().bytes()});
  if (more - fewer > more / 10)
    refuse(fmt::format("their parameters take {} and {}", format_bytes(fewer), format_bytes(more)));
  if (paired.share < 0.5)
    refuse(fmt::format("only {:.0f}% of their allocated bytes pair up", 100 * paired.share));

  if (paired.share_of_activations < 0.8)
    refuse(fmt::format("only {:.0f}% of their activations pair up",
                       100 * paired.share_of_activations));

  // With the batch a size grows in proportion, or with its square. A length may have a constant
  // added.
  double plain = 0;
  double odd = 0;
  double same = 0;
  for (std::size_t i = 0; i < paired.sizes.size(); ++i) {
    auto const& own = base.tensors[i];
    if (paired.sizes[i] <= 0 || own.role != batch_role::grows) continue;
    auto const size = static_cast<double>(own.size.best);
    auto const exponent = std::log(size / static_cast<double>(paired.sizes[i])) / std::log(ratio);
    bool const is_plain =
        is_batch ? std::abs(exponent - std::round(exponent)) < 0.2 : exponent > 0.6;
    if (exponent < 0.2) {
      same += size;
    } else {
      (is_plain ? plain : odd) += size;
    }
  }
  if (plain < same / 8)
    refuse(
        "the larger value's tensors are hardly larger, so are the values in the order of the "
        "files?");
  if (odd > plain) refuse("their tensors do not grow as the values do");
}

/// For a size that is no whole power, such as one with a constant added, or a padded one.
estimate fit(std::span<point const> lower, point top, double value) {
  auto const near = lower.back();
  auto const slope = [](point a, point b) { return (b.size - a.size) / (b.value - a.value); };
  auto const line = top.size + slope(near, top) * (value - top.value);
  auto const exponent = std::log(std::max(top.size, 1.0) / std::max(near.size, 1.0)) /
                        std::log(top.value / near.value);

  // Through both points, as the sum of the two powers on either side of that exponent.
  auto const below = std::clamp(std::floor(exponent - 0.1), 0.0, 2.0);
  auto const reduced = [below](point each) {
    return point{each.value, each.size / std::pow(each.value, below)};
  };
  auto best = (reduced(top).size + slope(reduced(near), reduced(top)) * (value - top.value)) *
              std::pow(value, below);
  if (lower.size() == 2) {
    auto const bend =
        (slope(near, top) - slope(lower.front(), near)) / (top.value - lower.front().value);
    best = line + std::max(bend, 0.0) * (value - top.value) * (value - near.value);
  }
  auto const as_power = top.size * std::pow(value / top.value, std::round(std::max(exponent, 0.0)));
  if (exponent < 0.1) best = top.size;  // Only its padding differs.
  auto const [least, most] = std::minmax({best, as_power, below == 0 ? line : best});
  return {estimate::bytes(least), estimate::bytes(best), estimate::bytes(most)};
}

}  // namespace

scaled_runs::scaled_runs(std::vector<run> runs, varied_value const& varied) : _what{varied.what} {
  if (runs.size() == 1 && _what == varied_value::quantity::length) {
    throw usage_error{
        "one run cannot show what grows with the square of the length; give runs at two lengths"};
  }
  std::map<std::int64_t, run*> by_value;
  for (std::size_t i = 0; i < runs.size(); ++i) by_value.emplace(varied.values[i], &runs[i]);
  auto const [top, largest] = *by_value.rbegin();
  for (auto const& [value, other] : by_value) {
    _values.push_back(static_cast<double>(value));
    if (runs.size() > 1 && other->failed_at) {
      throw usage_error{other->origin.path +
                        " died before the end of a step, so it cannot be paired with another run"};
    }
    if (other == largest) break;
    auto const ratio = static_cast<double>(top) / static_cast<double>(value);
    auto paired = pair_runs(*largest, *other, ratio);
    expect_one_program(*largest, *other, paired, ratio, _what == varied_value::quantity::batch);
    _share = std::min(_share.value_or(1), paired.share);
    _partners.push_back(std::move(paired.sizes));
  }
  _base = std::move(*largest);
}

double scaled_runs::beyond_data(std::int64_t value) const {
  auto const wanted = static_cast<double>(value);
  return wanted / std::clamp(wanted, _values.front(), _values.back());
}

run scaled_runs::at(std::int64_t value) const {
  auto made = _base;
  made.is_as_recorded = static_cast<double>(value) == _values.back();
  // A kernel may take scratch space only at another size.
  made.margin += 0.003 * std::abs(std::log2(beyond_data(value)));
  if (_partners.empty()) {
    scale_batch(made, static_cast<double>(value) / _values.back());
    return made;
  }
  for (std::size_t i = 0; i < made.tensors.size(); ++i)
    made.tensors[i].size = size_at(i, static_cast<double>(value));
  made.margin += 0.005;
  return made;
}

estimate scaled_runs::size_at(std::size_t index, double value) const {
  auto const& own = _base.tensors[index];
  auto const top = _values.back();
  auto const factor = value / top;
  std::array<point, 2> points;
  std::size_t known = 0;
  std::optional<int> power;
  bool is_power = true;
  for (std::size_t i = 0; i < _partners.size(); ++i) {
    auto const size = _partners[i][index];
    if (size < 0) continue;
    auto const found = whole_power(size, own.size.best, top / _values[i]);
    is_power = is_power && found && (!power || power == found);
    power = found;
    points.at(known++) = {_values[i], static_cast<double>(size)};
  }
  if (known == 0) {
    if (own.role < batch_role::probably_grows) return own.size;
    auto const steepest = _what == varied_value::quantity::length ? factor * factor : factor;
    return own.size.times(std::min(1.0, steepest), factor, std::max(1.0, steepest));
  }
  if (own.is_scratch) {  // It grows only up to some size.
    auto const fitted =
        fit(std::span{points}.first(known), {top, static_cast<double>(own.size.best)}, value);
    return {std::min(fitted.low, factor < 1 ? 0 : own.size.best), fitted.best,
            std::max(fitted.high, own.size.best)};
  }
  if (is_power)
    return own.size.times(std::array{1.0, factor, factor * factor,
                                     factor * factor * factor}[static_cast<std::size_t>(*power)]);
  return fit(std::span{points}.first(known), {top, static_cast<double>(own.size.best)}, value);
}

}  // namespace memprof::questions::predict
