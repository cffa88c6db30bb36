#include "job/gpus/gpu_farm.hpp"

#include <fmt/format.h>

#include <tuple>

#include "job/resources/lanes.hpp"
#include "kernels/cuda_backend.hpp"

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

std::string failure_of(int device, std::exception const& cause) {
  return fmt::format("GPU {}: {}", device, cause.what());
}

}  // namespace

struct gpu_farm::open_loop {
  std::size_t count;
  std::function<void(std::size_t)> const& body;
  std::atomic<std::size_t> next = 0;
  std::size_t guests = 0;  ///< Waiting threads that are inside it.

  bool has_work() const { return next < count; }
  void drain() {
    for (auto i = next++; i < count; i = next++) body(i);
  }
};

std::size_t gpu_farm::task::events() const {
  std::size_t sum = 0;
  for (auto const& each : series) sum += each.events.rows();
  return sum;
}

bool gpu_farm::task::can_join(task const& other) const {
  auto const parts = [](engine::rules const& r) {
    return std::tie(r.order, r.pairs, r.levels, r.tied_peak);
  };
  return !race_is_over.stop_possible() && !how->filter && !other.how->filter &&
         parts(*how) == parts(*other.how) && *wanted == *other.wanted;
}

gpu_farm::gpu_farm(job const& settings, devices which, model::column_store& store, notifier& user)
    : _settings{settings},
      _which{which},
      _store{store},
      _user{user},
      _worthwhile_events{std::min<std::size_t>(settings.gpu_min_events / 64, 1 << 19)} {
  if (which == devices::idle_only) return;
  _devices = _starting = 1;  // Until they are listed, this stands for them all.
  _threads.emplace_back([this] { start_chosen(); });
}

gpu_farm::~gpu_farm() {
  std::scoped_lock const lock{_mutex};
  _closing.request_stop();
  _changed.notify_all();
}

void gpu_farm::start_chosen() {
  std::vector<int> chosen;
  try {
    chosen = chosen_devices(_settings.devices);
  } catch (backend_error const& failure) {
    retire({}, failure.what());
    return;
  }
  auto const start = [this](int device) {
    try {
      serve({device, cuda::make_backend(device)});
    } catch (std::exception const& failure) {
      retire({}, failure_of(device, failure));
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(chosen.size());
  std::scoped_lock const lock{_mutex};  // Released before the threads are joined.
  _devices = _starting = chosen.size();
  for (auto const device : chosen) threads.emplace_back(start, device);
}

void gpu_farm::start_idle() {
  _threads.emplace_back([this, taken = _taken] {
    try {
      if (auto gpu = start_idle_gpu(_settings.devices, taken, _closing.get_token())) {
        serve(std::move(*gpu));
      } else {
        bool const was_asked_for = !_settings.devices.empty() && taken.empty();
        retire({}, was_asked_for ? "none of the chosen GPUs can be seen" : "");
      }
    } catch (std::exception const& failure) {
      retire({}, taken.empty() ? failure.what() : "");  // The lack of a further GPU is no news.
    }
  });
  ++_devices;
  ++_starting;
}

void gpu_farm::serve(started_gpu gpu) {
  auto const device = gpu.device;
  batch tasks;
  try {
    auto const least_chunk =
        std::max(smallest_chunk, _which == devices::idle_only ? _worthwhile_events : 0);
    gpu_worker worker{std::move(gpu), _settings.chunk_events, least_chunk, _user};
    {
      std::scoped_lock const lock{_mutex};
      --_starting;
      _taken.push_back(device);
      _changed.notify_all();
    }
    for (; !(tasks = take_share()).empty(); tasks.clear()) run(tasks, worker, device);
  } catch (std::exception const& failure) {
    retire(tasks, failure_of(device, failure));
  }
}

gpu_farm::batch gpu_farm::take_share() {
  std::unique_lock lock{_mutex};
  _changed.wait(lock, [this] { return _closing.stop_requested() || !_waiting.empty(); });
  std::size_t waiting_events = 0;
  for (auto const* each : _waiting) waiting_events += each->events();
  auto const share = std::max(waiting_events / (_devices - _busy), _worthwhile_events);

  batch tasks;
  std::deque<task*> left;
  std::size_t events = 0;
  for (auto* each : _waiting) {
    if (tasks.empty() || (events + each->events() <= share && each->can_join(*tasks.front()))) {
      events += each->events();
      tasks.push_back(each);
    } else {
      left.push_back(each);
    }
  }
  _waiting = std::move(left);
  if (!tasks.empty()) ++_busy;
  return tasks;
}

void gpu_farm::run(batch const& tasks, gpu_worker& worker, int device) {
  std::vector<engine::series_view> series;
  for (auto const* each : tasks) {
    series.insert(series.end(), each->series.begin(), each->series.end());
  }
  auto& first = *tasks.front();
  std::vector<engine::answer> answers;
  std::exception_ptr host_failure;
  try {
    answers = worker.replay(
        series, *first.how, *first.wanted,
        {&_store, std::bind_front(&gpu_farm::run_loop, this), first.race_is_over.get_token()});
    first.race_is_over.request_stop();
  } catch (backend_error const&) {
    throw;
  } catch (...) {
    host_failure = std::current_exception();
  }

  std::scoped_lock const lock{_mutex};
  --_busy;
  ++_usage[device].batches;
  _usage[device].series += series.size();
  for (auto next = std::move_iterator{answers.begin()}; auto* each : tasks) {
    each->is_done = true;
    each->failure = host_failure;
    if (host_failure) continue;
    auto const begin = std::exchange(next, next + std::ssize(each->series));
    each->answers.assign(begin, next);
  }
  _changed.notify_all();
}

void gpu_farm::retire(batch const& unfinished, std::string const& cause) {
  std::scoped_lock const lock{_mutex};
  --(unfinished.empty() ? _starting : _busy);
  --_devices;
  _has_lost_one = true;
  _last_failure = cause;
  _waiting.insert(_waiting.begin(), unfinished.begin(), unfinished.end());
  bool const is_racing = _which == devices::idle_only;
  if (!cause.empty() && (_devices > 0 || is_racing) && !_closing.stop_requested()) {
    _user.note(fmt::format("{}; going on with the {}", cause, _devices > 0 ? "other GPUs" : "CPU"));
  }
  if (_devices == 0) {
    for (auto* each : std::exchange(_waiting, {})) {
      each->is_done = true;
      each->failure = std::make_exception_ptr(backend_error{cause});
    }
  }
  _changed.notify_all();
}

void gpu_farm::run_loop(std::size_t count, std::function<void(std::size_t)> const& body) {
  open_loop loop{count, body};
  std::unique_lock lock{_mutex};
  _loops.push_back(&loop);
  _changed.notify_all();
  lock.unlock();
  model::on_free_threads(count, [&](std::size_t /*turn*/) { loop.drain(); });
  lock.lock();
  std::erase(_loops, &loop);
  _changed.wait(lock, [&] { return loop.guests == 0; });
}

void gpu_farm::help_until_done(std::span<task const> tasks) {
  waiting_lane const stand_aside;
  std::unique_lock lock{_mutex};
  while (!std::ranges::all_of(tasks, &task::is_done)) {
    auto const found = std::ranges::find_if(_loops, &open_loop::has_work);
    if (found == _loops.end()) {
      _changed.wait(lock);
      continue;
    }
    auto& loop = **found;
    ++loop.guests;
    lock.unlock();
    loop.drain();
    lock.lock();
    if (--loop.guests == 0) _changed.notify_all();
  }
}

std::vector<engine::answer> gpu_farm::replay(std::span<engine::series_view const> series,
                                             engine::rules const& how,
                                             engine::query const& wanted) {
  std::vector<task> tasks;
  auto const together = how.filter ? series.size() : 1;
  for (auto rest = series; !rest.empty(); rest = rest.subspan(together)) {
    tasks.push_back({rest.first(together), &how, &wanted});
  }
  {
    std::scoped_lock const lock{_mutex};
    if (_devices == 0) throw backend_error{_last_failure};
    for (auto& each : tasks) _waiting.push_back(&each);
    _changed.notify_all();
  }
  help_until_done(tasks);  // Even after a failure, others still use the columns.
  std::vector<engine::answer> answers;
  for (auto& each : tasks) {
    if (each.failure) std::rethrow_exception(each.failure);
    std::ranges::move(each.answers, std::back_inserter(answers));
  }
  return answers;
}

gpu_farm::winner gpu_farm::race(
    engine::series_view const& series, engine::rules const& how, engine::query const& wanted,
    std::function<engine::answer(std::stop_token const&)> const& on_cpu) {
  task offered{{&series, 1}, &how, &wanted, std::stop_source{}};
  std::unique_lock lock{_mutex};
  if (_starting == 0 && _busy + _waiting.size() >= _devices && !_has_lost_one) start_idle();
  offered.is_done = _devices == 0;
  // The newest goes first: the CPU has the least of a lead on it.
  if (!offered.is_done) _waiting.push_front(&offered);
  _changed.notify_all();
  lock.unlock();

  std::optional<engine::answer> from_cpu;
  std::exception_ptr cpu_failure;
  try {
    from_cpu = on_cpu(offered.race_is_over.get_token());
  } catch (...) {
    cpu_failure = std::current_exception();
  }
  offered.race_is_over.request_stop();

  // A GPU that is at work on it lets go of the columns at its next transfer or chunk.
  lock.lock();
  _changed.wait(lock, [&] { return offered.is_done || std::erase(_waiting, &offered) > 0; });
  if (from_cpu) return {std::move(*from_cpu)};
  if (offered.answers.empty()) std::rethrow_exception(cpu_failure);
  return {std::move(offered.answers.front()), true};
}

void gpu_farm::wait_until_started() {
  std::unique_lock lock{_mutex};
  _changed.wait(lock, [this] { return _starting == 0; });
  if (_devices == 0) throw backend_error{_last_failure};
}

std::map<int, gpu_farm::usage> gpu_farm::usage_by_device() {
  std::scoped_lock const lock{_mutex};
  return _usage;
}

}  // namespace memprof::jobs
