#include "replay/sites/jax_names.hpp"

#include <fmt/ranges.h>

#include "model/export_marks.hpp"

namespace memprof::replay {
namespace {

/// Without the empty parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    auto const part = text.substr(0, text.find_first_of(separators));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(text.size(), part.size() + 1));
  }
  return parts;
}

}  // namespace

bool is_argument(model::symbols const& names, model::site const& site) {
  auto const scope = names.strings[site.scope];
  return scope == model::arguments_scope || scope == model::donated_arguments_scope;
}

std::string_view root_of_argument(std::string_view path) {
  // In `state['params']['w']` or `state[0]['w']`, the first key is what tells the parts apart.
  auto const name = path.substr(0, path.find_first_of(".["));
  if (name.size() == path.size() || argument_purpose(name) != category::unknown) return name;
  return path.substr(0, path.find_first_of(".[", name.size() + 1));
}

category argument_purpose(std::string_view path) {
  auto const words = split(path, "._[]'\"/");
  auto const has = [&](std::initializer_list<std::string_view> some) {
    return std::ranges::find_first_of(words, some) != words.end();
  };
  if (!words.empty() && (words.front() == "batch" || words.front() == "data") && !has({"stats"}))
    return category::inputs;
  if (has({"opt", "optimizer", "mu", "nu", "momentum"})) return category::optimizer;
  if (has({"params", "param", "parameters", "weights", "weight", "kernel", "bias", "stats"}))
    return category::parameters;
  if (has({"cache", "kv"})) return category::kv_cache;
  if (has({"grads", "gradients"})) return category::gradients;
  if (has({"model"})) return category::parameters;
  return has({"batch", "data", "x", "y", "input", "inputs", "tokens", "images", "labels", "targets",
              "rng"})
             ? category::inputs
             : category::unknown;
}

phase operator_phase(std::string_view name) {
  if (name.find("transpose(jvp(") != std::string_view::npos) return phase::backward;
  return name.find("jvp(") != std::string_view::npos ? phase::forward : phase::unknown;
}

std::string argument_layer(std::string_view path) {
  auto parts = split(path.substr(root_of_argument(path).size()), ".[]'\"");
  if (!parts.empty()) parts.pop_back();
  // Optax keeps its state in a tuple, and then a tree for each moment.
  auto const moment = std::ranges::find_if(
      parts, [](auto part) { return part == "mu" || part == "nu" || part == "trace"; });
  if (moment != parts.end()) parts.erase(parts.begin(), moment + 1);
  std::erase(parts, "params");
  return fmt::to_string(fmt::join(parts, "/"));
}

std::string operator_layer(std::string_view name) {
  auto parts = split(name, "/");
  if (!parts.empty()) parts.pop_back();
  std::erase_if(parts, [](std::string_view part) {
    return part.find("jit(") != std::string_view::npos ||
           part.find("->") != std::string_view::npos || part == "checkpoint" ||
           part == "rematted_computation" || part == "while" || part == "body" ||
           part == "closed_call";
  });
  for (auto& part : parts) {
    part.remove_prefix(part.rfind('(') + 1);
    part = part.substr(0, part.find(')'));
  }
  std::erase(parts, "");
  parts.erase(std::ranges::unique(parts).begin(), parts.end());
  return fmt::to_string(fmt::join(parts, "/"));
}

}  // namespace memprof::replay
