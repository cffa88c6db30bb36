#include "readers/process_facts.hpp"
#include "readers/json/parser.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers {

std::optional<model::named_tensor> read_named_tensor(std::string_view object,
                                                     model::string_table& strings) {
  constexpr auto roles =
      std::to_array<std::string_view>({"parameter", "buffer", "gradient", "optimizer"});
  constexpr std::int64_t largest = std::int64_t{1} << 40;
  auto const stated = json::members(object);
  auto const* const role = std::ranges::find(roles, json::text(json::find(stated, "role")));
  auto const size = json::integer(json::find(stated, "size")).value_or(0);
  std::uint64_t address = 0;
  if (role == roles.end() || size <= 0 || size > largest ||
      !json::read_address(json::find(stated, "address"), address))
    return std::nullopt;
  return model::named_tensor{strings.intern(json::text(json::find(stated, "name"))),
                             static_cast<model::named_tensor::kind>(role - roles.begin()), address,
                             size};
}

void read_process_facts(std::string_view object, model::trace& trace) {
  auto const facts = json::members(object);
  if (facts.empty()) return;
  trace.rank = json::integer(json::find(facts, "rank"));
  trace.world_size = json::integer(json::find(facts, "world_size"));
  trace.pid = json::integer(json::find(facts, "pid"));
  trace.host = json::text(json::find(facts, "host"));
  for (auto const device : json::elements(json::find(facts, "devices"))) {
    auto const card = json::members(device);
    auto const pool =
        std::ranges::find(trace.pools, json::text(json::find(card, "pool")), &model::pool::name);
    auto const capacity = json::integer(json::find(card, "capacity"));
    if (pool != trace.pools.end() && capacity > 0 && capacity < model::magnitude_limit)
      pool->capacity = capacity;
  }
  for (auto const each : json::elements(json::find(facts, "tensors"))) {
    auto const device = json::text(json::find(json::members(each), "device"));
    auto const pool = std::ranges::find(trace.pools, device, &model::pool::name);
    if (pool == trace.pools.end()) continue;
    if (auto const tensor = read_named_tensor(each, trace.names.strings))
      pool->named_tensors.push_back(*tensor);
  }
}

}  // namespace memprof::readers
