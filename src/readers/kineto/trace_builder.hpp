#pragma once

#include <map>
#include <string>

#include "model/trace.hpp"
#include "readers/kineto/attribution.hpp"

namespace memprof::readers::kineto {

/// Takes records in file order, and fills a trace.
class trace_builder {
 public:
  trace_builder(model::trace& target, model::column_store& store)
      : _trace{target}, _store{store}, _sites{target, store} {}

  void add(span_record const& span) { _sites.add(span, thread_of(span.thread)); }
  void add(memory_record const& event);
  void count(model::problem_counts const& problems) { _trace.problems += problems; }
  void count_gpu_work(std::int64_t events) { _gpu_work += events; }

  /// `metadata` is a JSON object.
  void finish(std::string_view metadata) &&;

 private:
  std::uint32_t thread_of(thread_key thread);
  model::pool& pool_of(device_key device);
  void read_metadata(std::string_view metadata);

  model::trace& _trace;
  model::column_store& _store;
  attribution _sites;
  std::map<device_key, model::pool> _pools;
  std::map<std::pair<std::string, std::string>, std::uint32_t> _threads;
  decltype(_threads)::const_iterator _latest_thread = _threads.end();
  std::int64_t _position = 0;
  std::int64_t _gpu_work = 0;
};

}  // namespace memprof::readers::kineto
