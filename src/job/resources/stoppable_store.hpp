#pragma once

#include "memprof/stop.hpp"
#include "model/column_store.hpp"

namespace memprof::jobs {

/// Ends a job that was asked to stop. All long work grows columns or paces itself, and so comes by
/// here without knowing of it.
class stoppable_store final : public model::column_store {
 public:
  stoppable_store(model::column_store& inner, std::stop_token stop)
      : _inner{inner}, _stop{std::move(stop)} {}

  void* resize(void* data, std::size_t old_bytes, std::size_t new_bytes) override {
    if (new_bytes > old_bytes) throw_if_requested(_stop);  // Destructors only shrink.
    return _inner.resize(data, old_bytes, new_bytes);
  }

  void pace() override {
    throw_if_requested(_stop);
    _inner.pace();
  }

 private:
  model::column_store& _inner;
  std::stop_token _stop;
};

}  // namespace memprof::jobs
