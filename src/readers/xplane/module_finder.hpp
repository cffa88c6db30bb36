#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/number_hash.hpp"
#include "model/trace.hpp"
#include "readers/xplane/line_decoder.hpp"

namespace memprof::readers::xplane {

/// Gives a trace the compiled modules that it lacks so far, still encoded.
/// @throws protozero::exception
void add_modules(model::trace& target, std::span<plane const> metadata, model::column_store& store);

/// Gives a trace that has all its modules the times at which each was launched.
class module_finder {
 public:
  module_finder(model::trace& target, model::column_store& store);

  void append(line_piece const& piece);

  /// Call it once the trace's threads have their origins.
  void finish() &&;

 private:
  struct sighting {
    std::uint32_t line = 0;
    std::int64_t time = 0;
    std::uint32_t module = 0;
  };

  model::trace& _trace;
  /// A span names only the function, and a function can be compiled many times.
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> _by_function;
  std::unordered_map<std::int64_t, std::uint32_t, model::number_hash> _namesakes_by_id;
  model::column<sighting> _launches;  ///< Of kernels, which do have the id. Only for namesakes.
};

}  // namespace memprof::readers::xplane
