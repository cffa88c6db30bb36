#include "tools/generate/pack_writer.hpp"

#include <algorithm>

#include "pack/pack.hpp"
#include "tools/generate/xplane_writer.hpp"

namespace memprof::generate {

void write_pack(std::ostream& out, training_run const& run) {
  model::trace trace;
  trace.host = run.host();
  trace.base_ns = training_run::start_ns;
  if (run.shape().rank) trace.world_size = run.shape().world_size;
  std::vector<model::site_id> sites;
  sites.reserve(run.ops().size());
  for (auto const& each : run.ops()) {
    sites.push_back(trace.names.sites.intern({.op = trace.names.strings.intern(each.name)}));
  }

  for (int device = 0; device < run.shape().devices; ++device) {
    auto& table =
        trace.pools.emplace_back(allocator_name(run.gpu(device)), model::memory_store()).allocated;
    table.has_counter = true;
    for (int thread = 0; thread <= training_run::threads_per_device; ++thread) {
      run.play(device, [&](run_event const& event) {
        bool const is_alloc = event.what == run_event::kind::alloc;
        if (event.thread != thread || (!is_alloc && event.what != run_event::kind::free)) return;
        table.append({is_alloc ? model::event_kind::alloc : model::event_kind::free, event.time_ps,
                      event.address, event.bytes, sites[event.op],
                      static_cast<std::int64_t>(table.rows())});
        table.counter.push_back(event.bytes_in_use);
      });
    }
  }
  std::ranges::sort(trace.pools, {}, &model::pool::name);
  pack::write(out, trace, {"xplane", run.shape().rank});
}

}  // namespace memprof::generate
