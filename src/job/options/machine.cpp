#include <fmt/format.h>
#include <tbb/info.h>

#include <charconv>
#include <cmath>
#include <fstream>

#include "memprof/errors.hpp"
#include "memprof/graph_options.hpp"

namespace memprof {
namespace {

/// Whole megahertz, as grappler takes them.
double local_clock_mhz() {
  std::ifstream described{"/proc/cpuinfo"};
  for (std::string line; std::getline(described, line);) {
    if (!line.starts_with("cpu MHz")) continue;
    auto const mhz = std::strtod(line.substr(line.find(':') + 1).c_str(), nullptr);
    if (mhz >= 1) return std::floor(mhz);
  }
  double khz = 0;
  std::ifstream{"/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"} >> khz;
  if (khz < 1000) throw usage_error{"this host does not tell its clock rate; give cpu-ops instead"};
  return std::floor(khz / 1000);
}

template <typename Number>
Number parse_number(std::string_view item, Number least, std::string_view what) {
  auto const text = item.substr(item.find('=') + 1);
  Number number{};
  auto const [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc{} || end != text.end() || !std::isfinite(number) || number < least) {
    throw usage_error{fmt::format("'{}' needs {}", item, what)};
  }
  return number;
}

void apply_item(machine& described, std::string_view item) {
  auto const key = item.substr(0, item.find('='));
  auto const rate = [&] { return parse_number(item, 1e-9, "a positive number"); };
  if (item == "local") {
    described.cpu.operations_per_ns = tbb::info::default_concurrency() * local_clock_mhz() * 1e-3;
    described.cpus = described.cpus.value_or(1);
    described.gpus = described.gpus.value_or(0);
  } else if (key == "cpus") {
    described.cpus = parse_number<std::int64_t>(item, 1, "a whole number from 1 up");
  } else if (key == "gpus") {
    described.gpus = parse_number<std::int64_t>(item, 0, "a whole number from 0 up");
  } else if (key == "cpu-ops" || key == "gpu-ops") {
    (key[0] == 'c' ? described.cpu : described.gpu).operations_per_ns = rate();
  } else if (key == "cpu-bytes" || key == "gpu-bytes") {
    (key[0] == 'c' ? described.cpu : described.gpu).bytes_per_ns = rate();
  } else {
    throw usage_error{fmt::format(
        "'{}' is not one of local, cpus=N, gpus=N, cpu-ops=X, cpu-bytes=X, gpu-ops=X, gpu-bytes=X",
        item)};
  }
}

}  // namespace

machine parse_machine(std::string_view text) {
  machine described;
  bool describes_a_gpu = false;
  for (std::size_t begin = 0; begin <= text.size();) {
    auto const item = text.substr(begin, text.find(',', begin) - begin);
    apply_item(described, item);
    describes_a_gpu = describes_a_gpu || item.starts_with("gpu-");
    begin += item.size() + 1;
  }
  // Whoever gives a GPU's speed means the graph to run on it.
  if (describes_a_gpu && text.find("gpus=") == std::string_view::npos) described.gpus = INT64_MAX;
  return described;
}

}  // namespace memprof
