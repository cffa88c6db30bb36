#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/column.hpp"

namespace memprof::model {

/// A program that XLA compiled. It stays encoded until a question needs its plan.
struct compiled_module {
  std::string name;  ///< With its program id: `jit_step(17)`.
  column<char> encoded;

  /// Without the id. Each compilation of a function has the same one.
  std::string_view function() const { return std::string_view{name}.substr(0, name.rfind('(')); }
};

/// When a host thread began and finished launching a module.
struct module_run {
  std::uint32_t thread = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::uint32_t module = 0;  ///< Index into the trace's modules.
  bool is_certain = true;    ///< If not, it may be any other module of the same function.
};

/// What a module's plan sets aside in one memory space.
struct plan_totals {
  std::string module;
  std::int64_t space = 0;
  std::int64_t total = 0;
  std::int64_t arguments = 0;
  std::int64_t outputs = 0;
  std::int64_t aliased = 0;  ///< In both `arguments` and `outputs`, but once in `total`.
  std::int64_t temporaries = 0;
  std::int64_t constants = 0;
  std::int64_t thread_locals = 0;
};

}  // namespace memprof::model
