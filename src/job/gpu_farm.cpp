#include "job/gpu_farm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "kernels/cuda_backend.hpp"
#include "memprof/errors.hpp"

namespace memprof::jobs {
namespace {

constexpr std::size_t smallest_chunk = 256;

std::vector<int> chosen_devices(std::span<number_range const> wanted) {
  auto const visible = cuda::list_devices();
  std::vector<int> chosen;
  for (auto const range : wanted) {
    if (range.last < std::ssize(visible)) continue;
    throw backend_error{fmt::format("there is no GPU {}: {} can be seen, numbered from 0",
                                    range.last, visible.size())};
  }
  for (auto const& device : visible) {
    if (wanted.empty() || contains(wanted, device.index)) chosen.push_back(device.index);
  }
  return chosen;
}

}  // namespace

bool gpu_farm::task::can_join(task const& other) const {
  auto const parts = [](engine::rules const& r) {
    return std::tie(r.order, r.pairs, r.levels, r.tied_peak);
  };
  return !how->filter && !other.how->filter && parts(*how) == parts(*other.how) &&
         *wanted == *other.wanted;
}

gpu_farm::gpu_farm(job const& settings, bool may_give_up, model::column_store& store,
                   notifier& user)
    : _settings{settings},
      _store{store},
      _user{user},
      _worthwhile_events{settings.gpu_min_events / 64},
      _least_chunk_events{std::max(smallest_chunk, may_give_up ? _worthwhile_events : 0)},
      _starter{[this] { start_devices(); }} {}

gpu_farm::~gpu_farm() {
  std::scoped_lock const lock{_mutex};
  _stopping = true;
  _changed.notify_all();
}

void gpu_farm::start_devices() {
  std::vector<int> devices;
  try {
    devices = chosen_devices(_settings.devices);
  } catch (backend_error const& failure) {
    retire({}, failure.what(), std::nullopt);
    return;
  }
  std::vector<std::jthread> threads;
  threads.reserve(devices.size());
  std::scoped_lock const lock{_mutex};  // Released before the threads are joined.
  _found_devices = true;
  _devices = _starting = devices.size();
  for (auto const device : devices) threads.emplace_back([this, device] { serve(device); });
}

void gpu_farm::serve(int device) {
  std::vector<task> batch;
  try {
    auto const backend = cuda::make_backend(device);
    auto chunk_events = backend->default_chunk_events();
    if (chunk_events < _least_chunk_events) throw backend_error{"its memory is nearly full"};
    if (_settings.chunk_events > 0) chunk_events = _settings.chunk_events;
    {
      std::scoped_lock const lock{_mutex};
      --_starting;
      _changed.notify_all();
    }
    while (!(batch = take_share()).empty()) run(batch, *backend, chunk_events, device);
  } catch (std::exception const& failure) {
    retire(std::move(batch), failure.what(), device);
  }
}

std::vector<gpu_farm::task> gpu_farm::take_share() {
  std::unique_lock lock{_mutex};
  _changed.wait(lock, [this] { return _stopping || !_waiting.empty(); });
  std::size_t waiting_events = 0;
  for (auto const& each : _waiting) waiting_events += each.events;
  auto const share = std::max(waiting_events / (_devices - _busy), _worthwhile_events);

  std::vector<task> batch;
  std::deque<task> left;
  std::size_t events = 0;
  for (auto& each : _waiting) {
    if (batch.empty() || (events + each.events <= share && each.can_join(batch.front()))) {
      events += each.events;
      batch.push_back(std::move(each));
    } else {
      left.push_back(std::move(each));
    }
  }
  _waiting = std::move(left);
  if (!batch.empty()) ++_busy;
  return batch;
}

void gpu_farm::run(std::vector<task>& batch, engine::backend const& backend,
                   std::size_t& chunk_events, int device) {
  std::vector<engine::series_view> series;
  std::size_t events = 0;
  for (auto const& each : batch) {
    series.insert(series.end(), each.series.begin(), each.series.end());
    events += each.events;
  }
  std::vector<engine::answer> answers;
  std::exception_ptr host_failure;
  auto const first_try = chunk_events;
  while (answers.empty() && !host_failure) {
    try {
      answers = engine::replay(backend, series, *batch.front().how, *batch.front().wanted,
                               {.chunk_events = chunk_events, .store = &_store});
    } catch (device_memory_error const&) {
      chunk_events = std::min(chunk_events, events) / 2;
      if (chunk_events < _least_chunk_events) throw;
    } catch (backend_error const&) {
      throw;
    } catch (...) {
      host_failure = std::current_exception();
    }
  }
  if (chunk_events < first_try) {
    _user.note(fmt::format("GPU {} is short of memory; it now takes {} events at a time", device,
                           chunk_events));
  }

  std::scoped_lock const lock{_mutex};
  --_busy;
  ++_usage[device].batches;
  _usage[device].series += series.size();
  for (auto next = std::move_iterator{answers.begin()}; auto& each : batch) {
    if (host_failure) {
      each.answers.set_exception(host_failure);
      continue;
    }
    auto const first = std::exchange(next, next + std::ssize(each.series));
    each.answers.set_value({first, next});
  }
}

void gpu_farm::retire(std::vector<task> unfinished, std::string const& cause,
                      std::optional<int> device) {
  std::scoped_lock const lock{_mutex};
  --(unfinished.empty() ? _starting : _busy);
  _last_failure = device ? fmt::format("GPU {}: {}", *device, cause) : cause;
  std::ranges::move(unfinished, std::front_inserter(_waiting));
  if (--_devices > 0) {
    _user.note(_last_failure + "; going on with the other GPUs");
  } else {
    for (auto& each : _waiting)
      each.answers.set_exception(std::make_exception_ptr(backend_error{_last_failure}));
    _waiting.clear();
  }
  _changed.notify_all();
}

std::vector<engine::answer> gpu_farm::replay(std::span<engine::series_view const> series,
                                             engine::rules const& how,
                                             engine::query const& wanted) {
  std::vector<std::future<std::vector<engine::answer>>> parts;
  {
    std::scoped_lock const lock{_mutex};
    if (_devices == 0) throw backend_error{_last_failure};
    auto const together = how.filter ? series.size() : 1;
    for (auto rest = series; !rest.empty(); rest = rest.subspan(together)) {
      auto& added = _waiting.emplace_back(task{rest.first(together), &how, &wanted});
      for (auto const& each : added.series) added.events += each.events.rows();
      parts.push_back(added.answers.get_future());
    }
    _changed.notify_all();
  }
  for (auto const& part : parts)
    part.wait();  // Even after a failure, others still use the columns.
  std::vector<engine::answer> answers;
  for (auto& part : parts) std::ranges::move(part.get(), std::back_inserter(answers));
  return answers;
}

void gpu_farm::wait_until_started() {
  std::unique_lock lock{_mutex};
  _changed.wait(lock, [this] { return _starting == 0; });
  if (_devices == 0) throw backend_error{_last_failure};
}

bool gpu_farm::found_devices() {
  std::scoped_lock const lock{_mutex};
  return _found_devices;
}

std::map<int, gpu_farm::usage> gpu_farm::usage_by_device() {
  std::scoped_lock const lock{_mutex};
  return _usage;
}

}  // namespace memprof::jobs
