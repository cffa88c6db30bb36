#pragma once

#include "model/trace.hpp"

namespace memprof::readers {

/// The key under which the recorder puts a JSON object of what only the process knows.
inline constexpr std::string_view process_facts_key = "memprof_gpu_process";

/// Sets the rank, the host and the pid of `trace`, and the capacities and named tensors of its
/// pools.
void read_process_facts(std::string_view object, model::trace& trace);

/// One entry of a list of tensors among those facts; empty if it makes no sense.
std::optional<model::named_tensor> read_named_tensor(std::string_view object,
                                                     model::string_table& strings);

}  // namespace memprof::readers
