#pragma once

#include <string_view>

// What PyTorch calls its own spans.

namespace memprof::model {

/// The span of a call of a module, before the name of its class and its number.
inline constexpr std::string_view module_prefix = "nn.Module: ";

/// The span of an optimizer's step, before the name of its class.
inline constexpr std::string_view optimizer_step_prefix = "Optimizer.step#";

}  // namespace memprof::model
