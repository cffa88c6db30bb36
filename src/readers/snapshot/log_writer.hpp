#pragma once

#include <utility>

#include "io/side_task.hpp"
#include "model/fuzzing.hpp"
#include "readers/snapshot/device_log.hpp"

namespace memprof::readers::snapshot {

/// Adds events to their logs in batches, beside the decoder. A pickle can only be decoded in order,
/// so this takes the columns and their page faults off the one thread that does it.
class log_writer {
 public:
  void add(device_log& log, fields const& event, model::site_id site) {
    auto& [target, entry] = _filling.append_unset();
    target = &log;
    entry.read(event, site);
    if (_filling.size() == batch_events) hand_over();
  }

  /// Until this call, the logs must not be touched.
  model::problem_counts const& finish() {
    hand_over();
    _writing.wait();
    return _problems;
  }

 private:
  static constexpr std::size_t batch_events = model::is_fuzzing ? 4 : 8192;

  struct addressed_entry {
    device_log* log;
    device_log::entry entry;
  };

  void hand_over() {
    _writing.wait();
    std::swap(_filling, _full);
    _filling.resize(0);
    _writing.start([this] {
      for (auto const& [log, entry] : _full) log->add(entry, _problems);
    });
  }

  model::column<addressed_entry> _filling;
  alignas(64) model::column<addressed_entry> _full;  ///< Apart, since each thread has one.
  model::problem_counts _problems;
  io::side_task _writing;
};

}  // namespace memprof::readers::snapshot
