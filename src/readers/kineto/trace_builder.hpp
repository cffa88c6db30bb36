#pragma once

#include <map>
#include <string>

#include "model/trace.hpp"
#include "readers/kineto/span_index.hpp"

namespace memprof::readers::kineto {

/// Takes records in file order, and fills a trace.
class trace_builder {
 public:
  trace_builder(model::trace& target, model::column_store& store)
      : _trace{target}, _store{store}, _spans{target, store} {}

  /// On any thread.
  void prepare(records& found) { _spans.look_up_texts(found); }
  void add(records& found);

  /// `metadata` is a JSON object.
  void finish(std::string_view metadata) &&;

 private:
  std::uint32_t thread_of(thread_key thread);
  void add(memory_record const& event, std::uint32_t thread, model::pool& pool);
  model::pool& pool_of(device_key device);
  void read_metadata(std::string_view metadata);

  model::trace& _trace;
  model::column_store& _store;
  span_index _spans;
  std::map<device_key, model::pool> _pools;
  std::map<std::pair<std::string, std::string>, std::uint32_t> _threads;
  std::int64_t _position = 0;
  std::int64_t _gpu_work = 0;
  page_fetcher _pages;
};

}  // namespace memprof::readers::kineto
