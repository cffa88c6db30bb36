#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "model/trace.hpp"

namespace memprof::pack {

/// Numbers anew those entries of one table that are in use, in their old order.
template <typename Id>
class renumbering {
 public:
  explicit renumbering(std::uint32_t size) : _ids(size) {}

  void use(Id id) { _ids[static_cast<std::size_t>(id)] = 1; }
  bool is_used(Id id) const { return _ids[static_cast<std::size_t>(id)] != 0; }

  /// Call it after the last `use`.
  void finish() {
    _ids.front() = 0;
    for (std::uint32_t next = 1; auto& id : _ids) id = id == 0 ? 0 : next++;
  }
  Id operator()(Id id) const { return Id{_ids[static_cast<std::size_t>(id)]}; }

 private:
  std::vector<std::uint32_t> _ids;
};

template <typename Id>
concept name_id = std::same_as<Id, model::string_id> || std::same_as<Id, model::frame_id> ||
                  std::same_as<Id, model::stack_id>;

/// The strings, frames and stacks that a trace refers to. A reader interns more than those, such
/// as a copy of the environment that someone added to a dump.
class used_names {
 public:
  /// `trace` must keep its invariants.
  explicit used_names(model::trace const& trace);

  template <name_id Id>
  renumbering<Id> const& of() const {
    return std::get<renumbering<Id>>(_tables);
  }

 private:
  template <typename T>
  void use(T const& value);

  std::tuple<renumbering<model::string_id>, renumbering<model::frame_id>,
             renumbering<model::stack_id>>
      _tables;
};

}  // namespace memprof::pack
