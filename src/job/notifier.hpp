#pragma once

#include <mutex>

#include "memprof/options.hpp"

namespace memprof::jobs {

/// Calls a job's callbacks one at a time, from whichever thread has something to say.
class notifier {
 public:
  explicit notifier(job const& settings) : _settings{settings} {}

  void note(std::string_view message) { call(_settings.on_note, message); }
  void tell(progress const& state) { call(_settings.on_progress, state); }
  bool wants_progress() const { return static_cast<bool>(_settings.on_progress); }

 private:
  void call(auto const& callback, auto const& argument) {
    std::scoped_lock const lock{_mutex};
    if (callback) callback(argument);
  }

  job const& _settings;
  std::mutex _mutex;
};

}  // namespace memprof::jobs
