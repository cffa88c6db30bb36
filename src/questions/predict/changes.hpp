#pragma once

#include "questions/predict/layer_calls.hpp"

// What can be done to a run. Each throws `usage_error` if the run lacks what it needs.

namespace memprof::questions::predict {

/// Tells which tensors follow the batch, and which are autocast's copies of the weights.
void find_batch_roles(run& recorded);

/// A first step lacks the optimizer's state, and one that failed lacks its end. Either is followed
/// or replaced by a copy of the last whole step. If there is none like it, the run is a lower
/// bound.
void complete_last_step(run& recorded);

/// Drops most steps of a long run, but for the first, the last and that of the peak. Unless it
/// `may_lose_some`, it does so only if they are all alike.
void shorten(run& recorded, bool may_lose_some);

void scale_batch(run& changed, double factor);

/// Splits each batch, so that the gradients are held while the parts run.
void accumulate(run& changed, std::int64_t micro_batches);

void use_optimizer(run& changed, optimizer_kind kind);

/// The same, with so many tensors of state for each gradient, whatever the run had.
void rebuild_optimizer(run& changed, optimizer_kind kind, int copies);

void use_autocast(run& changed);

/// Of the calls of each forward pass, only the first `most`, unless that is 0.
void recompute(run& changed, layer_choice const& chosen, std::int64_t most);

/// FSDP2 around each of the layers, and around the whole model.
void shard(run& changed, layer_choice const& chosen, std::int64_t ranks);

}  // namespace memprof::questions::predict
