#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

namespace memprof::jobs {

/// A thread that calls `tick` after each `period`, until it is destroyed.
std::jthread start_ticker(std::chrono::milliseconds period, auto tick) {
  return std::jthread{[period, tick](std::stop_token const& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock{mutex};
    while (!stopped.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) tick();
  }};
}

}  // namespace memprof::jobs
