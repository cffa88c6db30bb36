#include "tests/pack/every_field.hpp"

namespace memprof::test {
namespace {

using namespace model;

/// Hands out a new string each time.
struct words {
  string_id operator()() const { return strings.intern("w" + std::to_string(strings.size())); }

  string_table& strings;
};

void add_symbols(symbols& names, words word) {
  names.frames.intern({.name = word()});
  auto const outer =
      names.push({}, {.name = word(), .file = names.strings.intern("train.py"), .line = 41});
  auto const inner = names.push(outer, {.name = word()});
  names.sites.intern({.stack = inner, .op = word(), .scope = word(), .outer_op = word()});
  names.sites.intern({.op = word()});
  names.tensors.intern(
      {.op = word(), .region = word(), .type = word(), .shape = word(), .instruction = word()});
}

void add_events(event_table& table, event_kind first, event_kind second, std::int64_t size) {
  auto const address = static_cast<std::uint64_t>(size) << 40;
  table.append({first, size, address, size, 1, size + 1, 1});
  table.append({second, 1000 + size, address, size, 2, size + 2, 0});
}

pool full_pool() {
  pool made{std::string{static_plan::arena_pool}, memory_store()};
  made.device = "/device:GPU:0";
  add_events(made.allocated, event_kind::alloc, event_kind::free, 512);
  add_events(made.awaiting_free, event_kind::free_requested, event_kind::free, 256);
  add_events(made.reserved, event_kind::reserve, event_kind::release, 2048);
  add_events(made.notices, event_kind::oom, event_kind::mark, 0);
  auto& table = made.allocated;
  table.counter.append(std::array<std::int64_t, 2>{612, 100});
  table.has_counter = true;
  table.requested.set(0, 500);
  table.step.set(1, 3);
  table.tensor.set(0, tensor_id{1});
  table.stream.set(0, 77);
  made.notices.device_free.set(1, 4096);
  made.awaiting_free.addresses_are_keys = true;
  made.reserved.has_addresses = false;

  made.stats.reserved.set(0, 701);
  made.stats.stack_reserved.set(0, 702);
  made.stats.available.set(0, 703);
  made.stats.lifetime_peak.set(0, 704);
  made.stats.fragmentation.set(0, 0.25);
  made.stats.unusual_types.set(1, bit(allocator_stat::available));
  made.stats.first_peak_reserved = 705;
  made.stats.from_xplane = true;

  made.sizes = size_meaning::requested;
  made.order = event_order::time_then_frees;
  made.tracks_awaiting_free = true;
  made.capacity = 1 << 20;
  using status = final_block::status;
  made.final_segments = {
      {.address = 4096,
       .size = 900,
       .stream = 5,
       .private_pool = private_pool(0, 1),
       .blocks = {
           {.address = 4096, .size = 64, .requested = 60, .site = 1, .state = status::allocated},
           {.address = 4160, .size = 48, .requested = 40, .state = status::awaiting_free},
           {.address = 4208, .size = 788}}}};
  return made;
}

pool planned_pool() {
  pool made{std::string{static_plan::weight_pool}, memory_store()};
  made.order = event_order::file;
  made.stats.has_fragmentation = true;
  made.final_segments.emplace();
  made.plan = {.module = "jit_f(1)",
               .space = 1,
               .total = 20,
               .arguments = 3,
               .outputs = 4,
               .aliased = 2,
               .temporaries = 5,
               .constants = 6,
               .thread_locals = 7};
  return made;
}

paddle_tree full_tree(symbols& names, words word) {
  paddle_tree tree{memory_store()};
  tree.spans.push_back({.stated_end = 90, .name = word(), .type = paddle_tree::role::step});
  tree.spans.push_back({.stated_begin = 10,
                        .stated_end = 80,
                        .name = word(),
                        .thread = 1,
                        .parent = 0,
                        .type = paddle_tree::role::op});
  tree.events.push_back({.time_ns = 1020,
                         .address = 8192,
                         .size = 32,
                         .counters = {33, 34, 35, 36},
                         .place = names.strings.intern(static_plan::arena_pool),
                         .thread = 0,
                         .span = 1,
                         .kind = event_kind::reserve});
  tree.thread_ids = {4100, UINT64_MAX};
  tree.origin_ns = 1000;
  return tree;
}

computation full_graph(symbols& names, words word) {
  auto const device = names.strings.intern("/device:GPU:0");
  return {.is_graph = true,
          .nodes = {{.name = word(),
                     .op = word(),
                     .device = device,
                     .compute_ns = 11,
                     .memory_ns = 12,
                     .runs = 2,
                     .measured_ns = 53,
                     .inputs = {tensor_id{1}, tensor_id::none},
                     .outputs = {tensor_id{1}},
                     .attributes = {{word(), word()}}}},
          .elapsed_ns = 54,
          .idle_runs = {{.node = word(), .device = device, .time = 15, .position = 16}}};
}

}  // namespace

trace every_field() {
  trace made;
  words const word{made.names.strings};
  made.host = "node3";
  made.world_size = 8;
  made.base_ns = 1'700'000'000'000'000'000;
  made.clock = clock_kind::index;
  add_symbols(made.names, word);
  made.pools.push_back(full_pool());
  made.pools.push_back(planned_pool());
  made.threads = {{.name = word()}, {.name = word(), .origin = -21}};
  made.spans = {{.name = word(), .thread = 1, .begin = -22, .end = 2300, .step = 3}};
  made.paddle = full_tree(made.names, word);
  made.plan = {.operators = {word(), word()},
               .graph = {{{.name = word(), .type = word(), .inputs = {}},
                          {.name = word(), .type = word(), .inputs = {0, 0}}}}};
  made.modules.push_back({.name = "jit_f(1)", .encoded = {}});
  made.modules.back().encoded.append(std::string_view{"not a module"});
  made.module_runs = {{.thread = 1, .begin = 24, .end = 2500, .module = 0, .is_certain = false}};
  made.problems.add(problem::truncated, 1);
  made.problems.add(problem::unknown_shape, 26);
  made.remark = "A remark.";
  made.graph = full_graph(made.names, word);
  return made;
}

}  // namespace memprof::test
