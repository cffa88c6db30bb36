#include "readers/kineto/host_memory.hpp"
#include "model/event_rows.hpp"
#include "model/export_marks.hpp"
#include "model/number_hash.hpp"
#include "readers/json/parser.hpp"
#include "readers/json/tokens.hpp"
#include "readers/process_facts.hpp"

#include <unordered_set>

namespace memprof::readers::kineto {

void count_shared_memory(model::event_table& table, std::span<std::size_t const> by_time) {
  // A counter that is always 0 is no counter at all.
  if (!table.has_counter || !table.has_addresses ||
      std::cmp_equal(std::ranges::count(table.counter, 0), table.rows()))
    return;
  std::unordered_set<std::uint64_t, model::number_hash> shared_blocks;
  std::int64_t counted = 0;
  std::int64_t shared = 0;
  std::int64_t older = 0;
  for (auto const row : by_time) {
    auto const size = table.size[row];
    bool const is_stated = table.counter[row] != 0;
    if (!is_stated && opens_block(table.kind[row])) {
      shared_blocks.insert(table.address[row]);
      shared += size;
    } else if (!is_stated && shared_blocks.erase(table.address[row]) > 0) {
      shared -= size;
    } else if (!is_stated && counted > size) {
      shared -= size;
      older += size;
    } else {
      counted = table.counter[row];
    }
    table.counter[row] = counted + shared;
  }
  if (older == 0) return;
  for (auto& counter : table.counter) counter += older;
}

void add_older_weights(std::string_view stated, model::symbols& names, model::pool& pool) {
  auto& table = pool.allocated;
  if (table.rows() == 0 || !table.has_counter) return;
  auto const first =
      static_cast<std::size_t>(std::ranges::min_element(table.time) - table.time.begin());
  auto const recorded_rows = table.rows();
  auto const before = counter_before(table, first);
  std::int64_t added = 0;
  for (auto const each : json::elements(json::find(json::members(stated), "older_tensors"))) {
    auto tensor = read_named_tensor(each, names.strings);
    if (!tensor || added > model::magnitude_limit / 2) continue;
    // The trace would miss its free, and may use its real address again. No real one is odd.
    tensor->address = 2 * table.rows() + 1;
    table.append(
        {.time = table.time[first] - 1,
         .address = tensor->address,
         .size = tensor->size,
         .site = names.sites.intern({.op = names.strings.intern(model::older_weights_label)}),
         .position = table.position[table.rows() - 1] + 1});
    added += tensor->size;
    table.counter.push_back(before + added);
    pool.named_tensors.push_back(*tensor);
  }
  for (auto& counter : std::span{table.counter}.first(recorded_rows)) counter += added;
}

}  // namespace memprof::readers::kineto
