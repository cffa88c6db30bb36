#include "pack/used_names.hpp"

#include <ranges>

#include "pack/schema.hpp"

namespace memprof::pack {
namespace {

template <typename T>
concept optional = std::same_as<T, std::optional<typename T::value_type>>;

template <typename T>
concept record =
    requires(T const& value) { fields_of(value, [](auto const & ... /*members*/) {}); };

}  // namespace

template <typename T>
void used_names::use(T const& value) {
  if constexpr (name_id<T>) {
    std::get<renumbering<T>>(_tables).use(value);
  } else if constexpr (optional<T>) {
    if (value) use(*value);
  } else if constexpr (std::ranges::range<T>) {
    using item = std::ranges::range_value_t<T>;
    if constexpr (name_id<item> || std::is_class_v<item>) {
      for (auto const& each : value) use(each);
    }
  } else if constexpr (record<T>) {
    fields_of(value, [this](auto const&... members) { (this->use(members), ...); });
  }
}

used_names::used_names(model::trace const& trace)
    : _tables{trace.names.strings.size(), trace.names.frames.size(), trace.names.stacks.size()} {
  auto const& names = trace.names;
  use(trace);
  for (model::site_id id = 1; id < names.sites.size(); ++id) use(names.sites[id]);
  for (std::uint32_t id = 1; id < names.tensors.size(); ++id)
    use(names.tensors[model::tensor_id{id}]);
  // A stack rests on one with a lower id.
  for (auto id = names.stacks.size(); id-- > 1;) {
    if (model::stack_id const stack{id}; of<model::stack_id>().is_used(stack))
      use(names.stacks[stack]);
  }
  for (std::uint32_t id = 1; id < names.frames.size(); ++id) {
    if (model::frame_id const frame{id}; of<model::frame_id>().is_used(frame))
      use(names.frames[frame]);
  }
  std::apply([](auto&... tables) { (tables.finish(), ...); }, _tables);
}

}  // namespace memprof::pack
