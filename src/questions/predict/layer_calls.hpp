#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// Some layers of a model, none of which holds another.
struct layer_choice {
  std::vector<std::uint32_t>
      of_layer;  ///< By `tensor::layer`: the one that holds it, from 1; or 0.
  std::int64_t count = 0;
  std::int64_t smallest_group = 0;  ///< Of those that repeat each other.
  std::string name{};               ///< Of the first group.
};

/// `pattern` is a glob for a layer's own name or its whole path, or `all` for the outermost layers
/// that repeat. Its count is 0 if none matches.
layer_choice choose_layers(run const& recorded, std::string const& pattern);

/// One of them, called once.
struct layer_call {
  std::span<tensor> born;
  std::int64_t number = 0;  ///< Within its forward pass, from 0.
  tensor* input = nullptr;
  tensor* output = nullptr;
  pass forward{};                  ///< All of that pass.
  std::optional<pass> backward{};  ///< Its own part of one.
  pass whole_backward{};
};

std::vector<layer_call> find_calls(run& recorded, layer_choice const& chosen);

}  // namespace memprof::questions::predict
