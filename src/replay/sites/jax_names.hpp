#pragma once

#include "memprof/purpose.hpp"
#include "model/symbols.hpp"

// JAX names an argument by its path in a tree, and an operator like
// `jit(step)/transpose(jvp(Transformer))/layer_0/attention/dot_general`.

namespace memprof::replay {

bool is_argument(model::symbols const& names, model::site const& site);

/// `state.params` for `state.params['layer_0']['kernel']`. Flax NNX and Equinox spell whole paths
/// with dots, so at most two parts count.
std::string_view root_of_argument(std::string_view path);

/// What the words of an argument's path say that it is for.
category argument_purpose(std::string_view path);

/// `forward`, `backward` or `unknown`, by the transformations in an operator's name.
phase operator_phase(std::string_view name);

/// The modules in an argument's path or an operator's name, joined by `/`.
std::string argument_layer(std::string_view path);
std::string operator_layer(std::string_view name);

}  // namespace memprof::replay
