#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "io/system_memory.hpp"
#include "job/resources/ticker.hpp"
#include "memprof/memory_watch.hpp"
#include "render/text/layout.hpp"

namespace memprof {

using namespace render;

namespace {
thread_local bool is_watching = false;
}

struct memory_watch::state {
  explicit state(job const& settings) : input{settings} {}

  /// The kernel's record is exact, but tells nothing if the process was once larger still.
  std::int64_t growth() const {
    auto const record = io::highest_resident();
    return (record > earlier_record ? record : sampled.load()) - before;
  }

  job const& input;
  int exceptions = std::uncaught_exceptions();
  std::int64_t before = io::resident_now().bytes;  ///< Whatever else lives in this process.
  std::int64_t earlier_record = io::highest_resident();
  std::atomic<std::int64_t> sampled = before;
  std::jthread sampler = jobs::start_ticker(std::chrono::milliseconds{5}, [this] {
    sampled = std::max(sampled.load(), io::resident_now().bytes);
  });
};

memory_watch::memory_watch(job const& input) {
  if (input.memory_limit == 0 || !input.on_note || is_watching) return;
  _state = std::make_unique<state>(input);
  is_watching = true;
}

memory_watch::~memory_watch() noexcept(false) {
  if (!_state) return;
  is_watching = false;
  auto const used = _state->growth();
  auto const limit = _state->input.memory_limit;
  if (used <= limit || std::uncaught_exceptions() > _state->exceptions) return;
  _state->input.on_note(
      fmt::format("used up to {}, over the limit of {}; docs/jobs.md says what it cannot bound",
                  format_bytes(used), format_bytes(limit)));
}

}  // namespace memprof
