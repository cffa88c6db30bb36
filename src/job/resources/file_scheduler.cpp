#include "job/resources/file_scheduler.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "job/files/shards.hpp"
#include "job/resources/lanes.hpp"
#include "job/resources/ticker.hpp"
#include "model/parallel.hpp"

namespace memprof::jobs {
namespace {

constexpr std::size_t max_threads = 1024;
constexpr std::chrono::milliseconds progress_period{100};

class scheduler {
 public:
  scheduler(std::vector<job_file> const& files, file_task const& task)
      : _files{files}, _task{task}, _taken(files.size()), _failures(files.size()) {}

  void run(std::span<std::size_t const> indices, std::size_t threads, std::size_t room) {
    run_in_lanes(indices.size(), threads, std::min(room, max_threads),
                 [&](std::size_t i) { return run_one(indices[i]); });
    for (auto const& failure : _failures) {
      if (failure) std::rethrow_exception(failure);
    }
  }

  progress state() const {
    progress now{.traces_done = _done, .traces = _files.size()};
    for (std::size_t i = 0; i < _files.size(); ++i) {
      now.bytes_read +=
          _files[i].is_pipe ? _taken[i].load() : std::min(_taken[i].load(), _files[i].bytes);
      now.total_bytes += _files[i].bytes;
    }
    return now;
  }

 private:
  bool run_one(std::size_t index) {
    try {
      // Or a thread that waits inside one file could take up a whole other lane meanwhile.
      tbb::this_task_arena::isolate([&] { _task(index, _taken[index]); });
    } catch (...) {  // Caught here, since TBB would cancel the other files halfway.
      _failures[index] = std::current_exception();
    }
    _taken[index] += _files[index].bytes;
    ++_done;
    return !_failures[index];
  }

  std::vector<job_file> const& _files;
  file_task const& _task;
  std::vector<io::byte_counter> _taken;
  std::vector<std::exception_ptr> _failures;
  std::atomic<std::size_t> _done = 0;
};

}  // namespace

void with_threads(std::size_t threads, std::function<void()> const& work) {
  if (threads == 0) {
    work();
    return;
  }
  threads = std::min(threads, max_threads);
  tbb::global_control const limit{tbb::global_control::max_allowed_parallelism, threads};
  tbb::task_arena{static_cast<int>(threads)}.execute(work);
}

void for_each_file(std::vector<job_file> const& files, memory_budget const& memory, notifier& user,
                   file_task const& task) {
  auto const threads = model::available_threads();
  auto const room_for = [&](std::size_t i) {
    // Each lane would decompress the whole archive, so more only keep threads from helping.
    constexpr std::size_t lanes_in_a_tar = 2;
    auto const room = memory.room_for(files[i].bytes, files[i].is_compressed);
    bool const is_slow = files[i].contents && files[i].contents->is_slow_to_reach();
    return is_slow ? std::min(room, lanes_in_a_tar) : room;
  };
  auto const lanes_for = [&](std::size_t i) { return std::min(threads, room_for(i)); };
  // Large files go first, so that no thread is left alone with one at the end.
  auto order = largest_first(files);
  std::ranges::stable_sort(order, {}, lanes_for);
  auto const place = [&](std::size_t i) {
    return files[i].contents ? files[i].contents->place() : 0;
  };

  scheduler work{files, task};
  std::jthread reporter;
  if (user.wants_progress())
    reporter = start_ticker(progress_period, [&] { user.tell(work.state()); });
  for (auto first = order.begin(); first != order.end();) {
    auto const end = std::find_if(first, order.end(),
                                  [&](auto i) { return lanes_for(i) >= 2 * lanes_for(*first); });
    std::ranges::stable_sort(first, end, {}, place);
    work.run({first, end}, threads, room_for(*std::ranges::min_element(first, end, {}, room_for)));
    first = end;
  }
  reporter = {};
  user.tell(work.state());
}

}  // namespace memprof::jobs
