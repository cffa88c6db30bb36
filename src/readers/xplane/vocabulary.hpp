#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "model/number_hash.hpp"
#include "model/symbols.hpp"
#include "readers/xplane/space.hpp"

namespace memprof::readers::xplane {

enum class event_role : std::uint8_t {
  other,
  allocation,
  deallocation,
  executor,          ///< Runs one iteration of a graph.
  iterator,          ///< Fetches input for an executor.
  input_pipeline,    ///< Its run is never a step.
  trace_context,     ///< A step marker of level 1, unless it states a level.
  batching_session,  ///< A step marker of level 1.
  batch,             ///< A step marker of level 2.
  jitted_function,
  python_call,
  module_run,
};

enum class stat_role : std::uint8_t {
  other,
  // Of memory events.
  allocator_name,
  device_index,
  address,
  size,
  requested,
  counter,
  stack_reserved,
  available,
  lifetime_peak,
  fragmentation,
  op,
  region,
  shape,
  data_type,
  step,
  // Of the links between events.
  producer_type,
  producer_id,
  consumer_type,
  consumer_id,
  run_id,
  iteration,
  root_level,
  program_id,
  is_async,
};

/// Ids are small and dense in practice, but a file may use any.
template <typename T>
class id_map {
 public:
  void set(std::uint64_t id, T value) {
    if (id >= dense_limit) {
      _sparse[id] = value;
      return;
    }
    if (id >= _dense.size()) _dense.resize(id + 1);
    _dense[id] = value;
  }

  T operator[](std::uint64_t id) const {
    if (id < _dense.size()) [[likely]] {
      return _dense[id];
    }
    auto const found = _sparse.find(id);
    return found == _sparse.end() ? T{} : found->second;
  }

 private:
  static constexpr std::uint64_t dense_limit = std::uint64_t{1} << 20;
  std::vector<T> _dense;
  std::unordered_map<std::uint64_t, T, model::number_hash> _sparse;
};

struct event_type {
  model::frame_id frame{};
  event_role role = event_role::other;
};

struct stat_type {
  model::string_id name{};  ///< Also the text of a value that refers to this entry.
  stat_role role = stat_role::other;
  std::string_view spelling{};
};

/// What a plane's private ids mean, so that decoding compares no strings.
struct vocabulary {
  vocabulary(plane const& source, model::symbols& names);

  id_map<event_type> events;
  id_map<stat_type> stats;
};

/// Follows the module's name, without its id, in the span that launches it.
inline constexpr std::string_view module_run_suffix = ":XLA GPU module";

bool is_jitted_function(std::string_view span);

/// TensorFlow's name for a value of its `DataType` enumeration.
std::string data_type_name(std::int64_t type);

}  // namespace memprof::readers::xplane
