#include "job/resources/lanes.hpp"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <future>
#include <list>
#include <mutex>
#include <utility>

namespace memprof::jobs {
namespace {

class lanes {
 public:
  lanes(std::size_t files, std::size_t threads, std::size_t room, file_runner const& run_file)
      : _files{files}, _wanted{std::min(threads, room)}, _room{room}, _run_file{run_file} {}

  /// The lanes of the file that this thread is on, if any.
  static lanes*& current() {
    thread_local lanes* own = nullptr;
    return own;
  }

  void run() {
    tbb::task_group others;
    auto const count = _open = std::min(_wanted, _files);
    for (std::size_t i = 1; i < count; ++i) others.run([this] { run_lane(false); });
    run_lane(false);
    others.wait();
    for (std::unique_lock lock{_mutex}; !_stand_ins.empty(); lock.lock()) {
      auto const running = std::exchange(_stand_ins, {});
      lock.unlock();
      for (auto const& each : running) each.wait();
    }
  }

  void begin_wait() noexcept {
    std::scoped_lock const lock{_mutex};
    ++_waiting;
    if (_next == _files || _open - _waiting >= _wanted || _open >= _room) return;
    std::erase_if(_stand_ins, [](auto const& each) {
      return each.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
    try {
      _stand_ins.push_back(std::async(
          std::launch::async, [this] { tbb::task_arena{1}.execute([this] { run_lane(true); }); }));
      ++_open;
    } catch (std::exception const&) {  // NOLINT(bugprone-empty-catch): the files only wait longer
    }
  }

  void end_wait() {
    std::scoped_lock const lock{_mutex};
    --_waiting;
  }

 private:
  void run_lane(bool is_stand_in) {
    auto* const outer = std::exchange(current(), this);
    std::unique_lock lock{_mutex};
    for (bool is_first = true; _next < _files; is_first = false) {
      if (is_stand_in && !is_first && _open - _waiting > _wanted) break;
      auto const file = _next++;
      lock.unlock();
      bool const has_succeeded = _run_file(file);
      lock.lock();
      if (!has_succeeded) _next = _files;
    }
    --_open;
    current() = outer;
  }

  std::size_t _files;
  std::size_t _wanted;
  std::size_t _room;
  file_runner const& _run_file;

  std::mutex _mutex;
  std::size_t _next = 0;
  std::size_t _open = 0;  ///< Lanes that have not ended.
  std::size_t _waiting = 0;
  std::list<std::future<void>> _stand_ins;
};

}  // namespace

void run_in_lanes(std::size_t files, std::size_t threads, std::size_t room,
                  file_runner const& run_file) {
  lanes{files, threads, room, run_file}.run();
}

waiting_lane::waiting_lane() noexcept {
  if (auto* const own = lanes::current()) own->begin_wait();
}

waiting_lane::~waiting_lane() {
  if (auto* const own = lanes::current()) own->end_wait();
}

}  // namespace memprof::jobs
