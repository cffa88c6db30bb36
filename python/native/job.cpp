#include <nanobind/stl/tuple.h>

#include <mutex>

#include "bindings.hpp"

namespace memprof::python {
namespace {

/// What passes between a running query and the thread that waits for it. The query's threads leave
/// their news here, and so never need the GIL.
class channel {
 public:
  /// The channel must outlive every query on `input`.
  void connect(job& input) {
    input.stop = _stop.get_token();
    input.on_note = [this](std::string_view note) {
      std::scoped_lock const lock{_mutex};
      _notes.push_back(printable(note));
    };
    input.on_progress = [this](progress const& state) {
      std::scoped_lock const lock{_mutex};
      _progress = state;
    };
  }

  void stop() { _stop.request_stop(); }

  std::vector<std::string> notes() {
    std::scoped_lock const lock{_mutex};
    return _notes;
  }

  auto latest_progress() {
    std::scoped_lock const lock{_mutex};
    return std::tuple{_progress.bytes_read, _progress.total_bytes, _progress.traces_done,
                      _progress.traces};
  }

 private:
  std::stop_source _stop;
  std::mutex _mutex;
  std::vector<std::string> _notes;
  progress _progress;
};

number_range one_range(std::string_view text) {
  auto const ranges = parse_ranges(text);
  if (ranges.size() > 1) throw usage_error{"takes one number, or one range"};
  return ranges.front();
}

void append_ranges(std::vector<number_range>& ranges, std::string_view text) {
  std::ranges::copy(parse_ranges(text), std::back_inserter(ranges));
}

template <typename Value>
using setters = std::map<std::string_view, void (*)(job&, Value)>;

/// Those that can be repeated add to what they hold.
setters<std::string const&> const& text_setters() {
  static setters<std::string const&> const all{
      {"path", [](job& to, auto const& text) { to.paths.push_back(text); }},
      {"rank",
       [](job& to, auto const& text) {
         to.ranks.worst = to.ranks.worst || text == "worst";
         if (text != "worst") append_ranges(to.ranks.listed, text);
       }},
      {"step", [](job& to, auto const& text) { to.steps = one_range(text); }},
      {"since", [](job& to, auto const& text) { to.window.from = parse_time(text); }},
      {"until", [](job& to, auto const& text) { to.window.until = parse_time(text); }},
      {"pool", [](job& to, auto const& text) { to.pools.push_back(text); }},
      {"module", [](job& to, auto const& text) { to.modules.push_back(text); }},
      {"rank_pattern", [](job& to, auto const& text) { to.rank_pattern = text; }},
      {"capacity", [](job& to, auto const& text) { to.capacity_bytes = parse_capacity(text); }},
      {"framework_path", [](job& to, auto const& text) { to.framework_paths.push_back(text); }},
      {"run_metadata", [](job& to, auto const& text) { to.graph.run_metadata = text; }},
      {"machine", [](job& to, auto const& text) { to.graph.simulated = parse_machine(text); }},
      {"fetch", [](job& to, auto const& text) { to.graph.fetches.push_back(text); }},
      {"backend",
       [](job& to, auto const& text) {
         to.backend = one_of<backend_choice>(text, {"auto", "cpu", "cuda"});
       }},
      {"devices", [](job& to, auto const& text) { append_ranges(to.devices, text); }},
      {"memory_limit",
       [](job& to, auto const& text) {
         to.memory_limit = std::max<std::int64_t>(1, parse_size(text));
       }},
      {"temp_dir", [](job& to, auto const& text) { to.temp_dir = text; }},
  };
  return all;
}

setters<std::size_t> const& count_setters() {
  static setters<std::size_t> const all{
      {"gpu_only", [](job& to, std::size_t on) { to.gpu_pools_only = on != 0; }},
      {"verify", [](job& to, std::size_t on) { to.verify = on != 0; }},
      {"world_size", [](job& to, std::size_t count) { to.world_size = count; }},
      {"batch_size", [](job& to, std::size_t count) { to.graph.batch_size = count; }},
      {"threads", [](job& to, std::size_t count) { to.threads = count; }},
      {"chunk_events", [](job& to, std::size_t count) { to.chunk_events = count; }},
      {"gpu_min_events", [](job& to, std::size_t count) { to.gpu_min_events = count; }},
  };
  return all;
}

}  // namespace

void bind_job(nb::module_& module) {
  nb::class_<channel>(module, "Channel")
      .def(nb::init())
      .def("stop", &channel::stop)
      .def("notes", &channel::notes)
      .def("progress", &channel::latest_progress);

  nb::class_<job>(module, "Job")
      .def(nb::init())
      .def(
          "connect", [](job& input, channel& news) { news.connect(input); }, nb::keep_alive<1, 2>())
      .def(
          "add_in_memory",
          [](job& input, nb::bytes const& name, nb::bytes const& contents) {
            input.in_memory[input.paths.emplace_back(view_of(name))] = view_of(contents);
          },
          nb::keep_alive<1, 3>())
      .def("set_text",
           [](job& input, std::string_view name, nb::bytes const& text) {
             text_setters().at(name)(input, std::string{view_of(text)});
           })
      .def("set_count", [](job& input, std::string_view name,
                           std::size_t count) { count_setters().at(name)(input, count); })
      .def("set_shard",
           [](job& input, std::size_t index, std::size_t count) { input.part = {index, count}; });
}

}  // namespace memprof::python
