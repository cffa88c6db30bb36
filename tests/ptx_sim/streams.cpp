#include "ptx_sim/streams.hpp"

#include "ptx_sim/stop.hpp"

namespace ptx_sim {
namespace {

std::intptr_t key_of(void const* handle) { return reinterpret_cast<std::intptr_t>(handle); }

template <typename Handle>
Handle handle_of(std::intptr_t key) {
  return reinterpret_cast<Handle>(key);  // NOLINT(performance-no-int-to-ptr): never dereferenced.
}

std::intptr_t default_stream_key(int device) { return -1 - device; }

}  // namespace

void stream::position::reach() const {
  std::shared_ptr<stream> const target = owner.lock();
  // An operation may run other streams, but it can wait only for what was queued before it.
  while (target && target->_finished < operations) {
    target->_queue.front()();
    target->_queue.pop_front();
    ++target->_finished;
  }
}

cudaStream_t stream_table::create_stream(int device, bool blocking) {
  _streams[_next_handle] = std::make_shared<stream>(device, blocking);
  return handle_of<cudaStream_t>(_next_handle++);
}

void stream_table::destroy_stream(cudaStream_t handle) {
  auto const found = _streams.find(key_of(handle));
  if (found == _streams.end()) stop("cudaStreamDestroy of a destroyed or unknown stream");
  found->second->finish();
  _streams.erase(found);
}

stream& stream_table::find(cudaStream_t handle, int current_device) {
  if (handle == nullptr || handle == cudaStreamLegacy) {
    std::shared_ptr<stream>& found = _streams[default_stream_key(current_device)];
    if (!found) found = std::make_shared<stream>(current_device, true);
    return *found;
  }
  if (handle == cudaStreamPerThread) stop("unsupported per-thread default stream");
  auto const found = _streams.find(key_of(handle));
  if (found == _streams.end()) stop("use of a destroyed or unknown stream");
  return *found->second;
}

void stream_table::submit(stream& target, std::function<void()> operation) {
  if (target.blocking()) {
    stream const* const default_stream = &find(nullptr, target.device());
    for (auto const& [handle, other] : _streams) {
      bool const related = other->blocking() && other->device() == target.device() &&
                           (&target == default_stream) != (other.get() == default_stream);
      if (related && !other->idle()) target.push([place = other->end()] { place.reach(); });
    }
  }
  target.push(std::move(operation));
}

void stream_table::synchronize(stream& target) {
  submit(target, [] {});
  target.finish();
}

void stream_table::synchronize_device(int device) {
  for (auto const& [handle, candidate] : _streams) {
    if (candidate->device() == device) candidate->finish();
  }
}

void stream_table::synchronize_all() {
  for (auto const& [handle, each] : _streams) each->finish();
}

cudaEvent_t stream_table::create_event(int device, bool timed) {
  _events[_next_handle] = {device, timed, {}, {}};
  return handle_of<cudaEvent_t>(_next_handle++);
}

void stream_table::destroy_event(cudaEvent_t handle) {
  if (_events.erase(key_of(handle)) == 0) stop("cudaEventDestroy of a destroyed or unknown event");
}

event& stream_table::find(cudaEvent_t handle) {
  auto const found = _events.find(key_of(handle));
  if (found == _events.end()) stop("use of a destroyed or unknown event");
  return found->second;
}

}  // namespace ptx_sim
