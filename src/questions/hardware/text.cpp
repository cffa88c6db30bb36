#include "questions/answers.hpp"
#include "questions/hardware/fields.hpp"

namespace memprof {

using namespace questions;

namespace {

void print_shares(std::ostream& out, std::span<stage_share const> shares) {
  if (shares.empty()) return;
  stage_share all{"all"};
  for (auto const& each : shares) {
    all.seconds += each.seconds;
    all.serial_seconds += each.serial_seconds;
  }
  text_table table{{"<stage", "ms", "share", "only one thread can do"}};
  auto const add = [&](stage_share const& each) {
    table.add({std::string{each.stage}, fmt::format("{:.2f}", each.seconds * 1e3),
               fmt::format("{:.1f}%", 100 * each.seconds / all.seconds),
               fmt::format("{:.1f}%", 100 * each.serial_seconds / all.seconds)});
  };
  std::ranges::for_each(shares, add);
  add(all);
  out << "\nAll of analyze, on one thread. Both shares are of its whole time:\n";
  table.print(out);
}

}  // namespace

void write(std::ostream& out, hardware const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  out << "CPU: " << format_count(answer.cpu_threads, "thread") << '\n';
  for (auto const& device : answer.gpus) {
    out << fmt::format("GPU {}: {}, compute capability {}, {}\n", device.index,
                       for_terminal(device.name), device.compute_capability,
                       format_bytes(device.memory_bytes));
  }
  if (!answer.why_no_gpu.empty()) out << "CUDA: " << answer.why_no_gpu << '\n';
}

void write(std::ostream& out, bench_result const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  out << fmt::format("{}: {} in {}\n", for_terminal(answer.input),
                     format_count(answer.events, "event"), format_count(answer.pools, "pool"));
  out << "CPU: one thread unless a row says otherwise, parsing aside\nCUDA: "
      << (answer.gpu.empty() ? answer.why_no_gpu : answer.gpu) << "\n\n";
  text_table table{{"<stage", "CPU ms", "M events/s", "CUDA ms", "M events/s"}};
  auto const milliseconds = [](std::optional<double> seconds) {
    return seconds ? fmt::format("{:.2f}", *seconds * 1e3) : "-";
  };
  auto const rate = [&](std::optional<double> seconds) {
    return seconds && *seconds > 0
               ? fmt::format("{:.1f}", static_cast<double>(answer.events) / *seconds / 1e6)
               : "-";
  };
  for (auto const& [stage, cpu, cuda] : answer.stages) {
    table.add({std::string{stage}, milliseconds(cpu), rate(cpu), milliseconds(cuda),
               stage == "start-up" ? "-" : rate(cuda)});
  }
  table.print(out);
  print_shares(out, answer.shares);
}

}  // namespace memprof
