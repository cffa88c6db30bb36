#include "readers/hlo/assignment.hpp"

#include <unordered_map>
#include <utility>

#include "memprof/errors.hpp"
#include "model/event_table.hpp"
#include "model/number_hash.hpp"
#include "readers/hlo/fields.hpp"
#include "readers/hlo/schema.hpp"

namespace memprof::readers::hlo {
namespace {

class assignment_reader {
 public:
  void add_buffer(std::string_view encoded, program const& code) {
    auto const definition = bytes_of(encoded, key::buffer_definition);
    auto const name = bytes_of(definition, key::definition_name);
    auto const* const source =
        name.empty() ? code.find(number_of(definition, key::definition_id)) : code.find(name);
    if (!source) throw input_error{"a buffer belongs to no instruction"};
    if (!_by_id.emplace(number_of(encoded, key::buffer_id), _read.buffers.size()).second) {
      throw input_error{"two buffers have one id"};
    }
    auto const size = number_of(encoded, key::buffer_size);
    if (size < 0 || size > model::magnitude_limit) throw input_error{"a size is impossible"};
    _read.buffers.push_back({size, {source, numbers_of(definition, key::definition_index)}, {}});
  }

  void add_allocation(std::string_view encoded) {
    auto const has = [encoded](std::uint32_t flag) { return number_of(encoded, flag) != 0; };
    allocation read{.size = number_of(encoded, key::allocation_size),
                    .space = number_of(encoded, key::allocation_space),
                    .is_argument = has(key::allocation_is_argument),
                    .is_output = has(key::allocation_is_output),
                    .is_constant = has(key::allocation_is_constant),
                    .is_thread_local = has(key::allocation_is_thread_local)};
    if (read.size < 0 || read.size > _size_budget) throw input_error{"a size is impossible"};
    _size_budget -= read.size;
    read.offset = std::exchange(_space_ends[read.space], _space_ends[read.space] + read.size);
    for_each(encoded, key::allocation_member, [&](std::string_view member) {
      auto const index = index_of(number_of(member, key::member_buffer));
      auto& inside = _read.buffers[index];
      if (inside.allocation) throw input_error{"a buffer is assigned twice"};
      inside.allocation = _read.allocations.size();
      inside.offset = number_of(member, key::member_offset);
      if (inside.offset < 0 || inside.offset > read.size) {
        throw input_error{"a buffer lies outside its allocation"};
      }
      read.buffers.push_back(index);
    });
    _read.allocations.push_back(std::move(read));
  }

  void add_heap(std::string_view encoded) {
    auto& events = _read.heaps.emplace_back();
    for_each(encoded, key::heap_event, [&](std::string_view event) {
      auto const kind = number_of(event, key::event_kind);
      if (kind < 0 || kind > 2) throw input_error{"a heap event is of an unknown kind"};
      auto const what = static_cast<heap_event::action>(kind);
      auto const index = index_of(number_of(event, key::event_buffer));
      auto const other = what == heap_event::action::share
                             ? index_of(number_of(event, key::event_shared_with))
                             : index;
      if (!_read.buffers[index].allocation || !_read.buffers[other].allocation) {
        throw input_error{"a heap holds a buffer that has no allocation"};
      }
      events.push_back({what, index, other});
    });
  }

  assignment take() && { return std::move(_read); }

 private:
  std::size_t index_of(std::int64_t id) const {
    auto const found = _by_id.find(id);
    if (found == _by_id.end()) throw input_error{"the plan refers to a buffer that it lacks"};
    return found->second;
  }

  assignment _read;
  std::unordered_map<std::int64_t, std::size_t, model::number_hash> _by_id;
  std::unordered_map<std::int64_t, std::int64_t, model::number_hash> _space_ends;
  std::int64_t _size_budget = model::magnitude_limit;
};

}  // namespace

assignment read_assignment(std::string_view encoded, program const& code) {
  assignment_reader reader;
  for_each(encoded, key::assignment_buffer, [&](auto each) { reader.add_buffer(each, code); });
  for_each(encoded, key::assignment_allocation, [&](auto each) { reader.add_allocation(each); });
  for_each(encoded, key::assignment_heap, [&](auto each) { reader.add_heap(each); });
  return std::move(reader).take();
}

}  // namespace memprof::readers::hlo
