#include "graph/schedule.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace memprof::graph {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (auto& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

/// What follows `key` in a device's name, up to the next slash.
std::optional<std::string_view> name_part(std::string_view name, std::string_view key) {
  auto const at = name.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  name.remove_prefix(at + key.size());
  return name.substr(0, name.find('/'));
}

std::string underscored(std::string_view device) {
  std::string name{device};
  std::ranges::replace(name, ':', '_');
  return name;
}

/// A node of the graph, or one end of a transfer.
struct task {
  run made;
  std::int64_t duration_ns = 1;
  bool is_merge = false;
  bool is_transfer = false;  ///< Runs on a channel, which has no memory of its own.
  bool has_run = false;
  std::size_t awaited = 0;
  std::vector<std::size_t> users{};
};

class task_list {
 public:
  task_list(std::span<node const> nodes, std::span<std::string_view const> devices,
            integers const& durations_ns) {
    tasks.reserve(nodes.size());
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      tasks.push_back({.made = {.node = nodes[at].name,
                                .device = std::string{devices[at]},
                                .outputs = nodes[at].outputs},
                       .duration_ns = durations_ns[at],
                       .is_merge = nodes[at].is_merge(),
                       .awaited = nodes[at].inputs.size()});
    }
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      for (auto const input : nodes[at].inputs) {
        auto const from =
            devices[input.node] == devices[at] ? input.node : receiver(input, devices[at]);
        tasks[from].users.push_back(at);
      }
    }
  }

  std::vector<task> tasks;

 private:
  /// Names are grappler's, because they break ties.
  std::size_t receiver(edge input, std::string_view device) {
    auto const [entry, is_new] =
        _receivers.try_emplace({input.node, input.port, device}, tasks.size() + 1);
    if (!is_new) return entry->second;
    auto const& maker = tasks[input.node].made;
    bool const is_control = input.port == control_port;
    auto const sent = is_control ? tensor{.shape = integers{1}, .type = types::float32}
                                 : maker.outputs[static_cast<std::size_t>(input.port)];
    auto const what = maker.node + '_' + (is_control ? "minus1" : fmt::to_string(input.port));
    auto const route = underscored(fmt::format("from_{}_to_{}", maker.device, device));
    tasks[input.node].users.push_back(tasks.size());
    tasks.push_back({.made = {fmt::format("Send_{}_{}", what, route), "Channel_" + route},
                     .is_transfer = true,
                     .awaited = 1,
                     .users = {entry->second}});
    tasks.push_back({.made = {.node = fmt::format("Recv_{}_on_{}", what, underscored(device)),
                              .device = std::string{device},
                              .outputs = {sent}},
                     .awaited = 1});
    return entry->second;
  }

  std::map<std::tuple<std::size_t, std::int64_t, std::string_view>, std::size_t> _receivers;
};

}  // namespace

std::string place(std::string_view wanted, machine const& available) {
  auto const name = lower_case(wanted);
  auto const gpu = name_part(name, "gpu:");
  auto const stated = gpu ? gpu : name_part(name, "cpu:");
  std::int64_t index = 0;  // Stays 0 for `*`.
  if (stated) std::from_chars(stated->begin(), stated->end(), index);
  bool on_gpu = gpu.has_value();
  if (!stated || index >= (on_gpu ? available.gpus : available.cpus).value_or(INT64_MAX)) {
    on_gpu = available.gpus > 0 && (on_gpu || !stated);
    index = 0;
  }
  // A machine with a stated number of CPUs is one host.
  auto const host = available.cpus ? "" : wanted;
  return fmt::format("/job:{}/replica:{}/task:{}/device:{}:{}",
                     name_part(host, "job:").value_or("localhost"),
                     name_part(host, "replica:").value_or("0"),
                     name_part(host, "task:").value_or("0"), on_gpu ? "GPU" : "CPU", index);
}

device_speed speed_of(std::string_view device, machine const& available) {
  return name_part(device, "GPU:") || name_part(device, "gpu:") ? available.gpu : available.cpu;
}

std::vector<run> simulate(std::span<node const> nodes, std::span<std::string_view const> devices,
                          integers const& durations_ns) {
  auto tasks = task_list{nodes, devices, durations_ns}.tasks;
  using entry = std::tuple<std::int64_t, std::string_view, std::size_t>;
  std::priority_queue<entry, std::vector<entry>, std::greater<>> ready;
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    if (tasks[at].awaited == 0) ready.emplace(0, tasks[at].made.node, at);
  }
  std::unordered_map<std::string_view, std::int64_t> clocks;
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    auto const [ready_ns, name, at] = ready.top();
    ready.pop();
    auto& next = tasks[at];
    auto& clock = clocks[next.made.device];
    auto const start = std::max(ready_ns, clock);
    next.made.end_ns = clock = plus(start, next.duration_ns);
    // A `Merge` that runs again only lasts longer.
    if (std::exchange(next.has_run, true)) continue;
    next.made.start_ns = start;
    if (!next.is_transfer) order.push_back(at);
    for (auto const user : next.users) {
      if (tasks[user].is_merge || --tasks[user].awaited == 0) {
        ready.emplace(clock, tasks[user].made.node, user);
      }
    }
  }
  std::vector<run> runs;
  runs.reserve(order.size());
  for (auto const at : order) {
    auto& added = runs.emplace_back(std::move(tasks[at].made));
    for (auto const& each : added.outputs) added.output_bytes.push_back(each.bytes());
  }
  return runs;
}

}  // namespace memprof::graph
