#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <tuple>

#include "exports/snapshot/history.hpp"
#include "io/side_task.hpp"
#include "model/export_marks.hpp"
#include "render/data/pickler.hpp"
#include "render/escape.hpp"
#include "replay/segments/layout_replay.hpp"

namespace memprof::exports::snapshot {

using namespace render;
using namespace replay;

namespace {

using status = model::final_block::status;
using text = pickler::shared_text;

/// PyTorch's own number for a pool called `cuda:N` or `npu:N`.
std::optional<std::int64_t> cuda_index(std::string_view pool) {
  std::string_view const prefix = pool.starts_with("npu:") ? "npu:" : "cuda:";
  if (!pool.starts_with(prefix)) return std::nullopt;
  std::uint8_t index = 0;
  auto const [end, failure] = std::from_chars(pool.begin() + prefix.size(), pool.end(), index);
  return failure == std::errc{} && end == pool.end() ? std::optional{index} : std::nullopt;
}

/// CUDA's pools keep their numbers, and the others follow.
std::map<std::int64_t, model::pool const*> number_devices(
    std::span<model::pool const* const> pools) {
  std::map<std::int64_t, model::pool const*> devices;
  std::vector<model::pool const*> others;
  for (auto const* pool : pools) {
    auto const index = cuda_index(pool->name);
    if (!index || !devices.emplace(*index, pool).second) others.push_back(pool);
  }
  for (auto const* pool : others) {
    devices.emplace(devices.empty() ? 0 : devices.rbegin()->first + 1, pool);
  }
  return devices;
}

class snapshot_writer {
 public:
  snapshot_writer(std::ostream& out, selected_trace const& selected)
      : _out{out},
        _selected{selected},
        _names{selected.trace.names},
        _devices{number_devices(selected.pools)} {}

  /// The events come first, since the segments are where they lead.
  void write() {
    _out.open_dict();
    _out.put_fresh(model::exporter_key);
    _out.put_bool(true);
    std::map<std::int64_t, std::vector<model::final_segment>> segments;
    _out.put_fresh("device_traces");
    pickler::list traces{_out};
    for (std::int64_t next = 0; auto const& [device, pool] : _devices) {
      for (; next < device; ++next) {
        traces.next();
        pickler::list{_out}.close();
      }
      ++next;
      traces.next();
      segments[device] = put_events(*pool);
    }
    traces.close();

    _out.put_fresh("segments");
    pickler::list all{_out};
    for (auto const& [device, held] : segments) {
      auto const span = address_span(*_devices.at(device));
      for (auto const& segment : held) {
        all.next();
        put_segment(device, segment, span);
      }
    }
    all.close();
    put_device_names();
    put_problems();
    _out.close_dict();
    _out.finish();
  }

 private:
  text& word(std::string_view spelling) {
    return _words.try_emplace(spelling, text{spelling}).first->second;
  }

  /// Writes a value with `put` the first time, and from then on fetches it from the memo.
  void share(std::string& fetch, auto put) {
    if (fetch.empty()) {
      fetch = pickler::fetch(put());
    } else {
      _out.put_opcodes(fetch);
    }
  }

  /// PyTorch prints names as they are, so they are made printable here.
  void put_text(std::string_view raw) {
    share(_texts[raw], [&] { return _out.put_fresh(for_terminal(raw)); });
  }

  void put_frame(std::string_view name, std::string_view file, std::uint32_t line) {
    share(_frames[{name, file, line}], [&] {
      auto const slot = _out.open_dict();
      _out.put(word("name"));
      put_text(name);
      _out.put(word("filename"));
      put_text(file.empty() ? "??" : file);
      _out.item(word("line"), line);
      _out.close_dict();
      return slot;
    });
  }

  void put_stack(model::site_id site) {
    _out.put(_frames_key);
    share(_stacks[site + 1], [&] {
      pickler::list stack{_out};
      if (site == older) {
        stack.next();
        put_frame(older_label, "", 0);
        return stack.close();
      }
      auto const frames = _selected.namer.frames(site);
      for (auto i = frames.size(); i-- > 0;) {
        stack.next();
        put_frame(_names.strings[frames[i].name], _names.strings[frames[i].file], frames[i].line);
      }
      return stack.close();
    });
  }

  /// The viewer shows this beside the stack.
  void put_shape(model::tensor_id id) {
    auto const tensor = _names.tensors[id];
    auto const type = _names.strings[tensor.type];
    if (tensor.shape == model::string_id::empty || type == "INVALID") return;
    _out.put(word("user_metadata"));
    share(_shapes[id], [&] {
      return _out.put_fresh(for_terminal(fmt::format("{}{}", type, _names.strings[tensor.shape])));
    });
  }

  std::vector<model::final_segment> put_events(model::pool const& pool) {
    pickler::list events{_out};
    // Another thread spells out one batch while the next is made.
    constexpr std::size_t batch_events = 8192;
    std::vector<entry> filling;
    std::vector<entry> full;
    io::side_task writing;
    auto const hand_over = [&] {
      writing.wait();
      std::swap(filling, full);
      filling.clear();
      writing.start([&, batch = std::span{full}] {
        for (auto const& event : batch) {
          events.next();
          put_event(event);
        }
      });
    };
    auto segments = list_history(_selected, pool, [&](entry const& event) {
      filling.push_back(event);
      if (filling.size() == batch_events) hand_over();
    });
    hand_over();
    writing.wait();
    events.close();
    return segments;
  }

  void put_pool(std::string_view key, model::private_pool_id id) {
    _out.put(word(key));
    _out.put_pair(graph_of(id), handle_of(id));
  }

  void put_event(entry const& event) {
    _out.open_unshared_dict();
    _out.item(_action, _actions.at(static_cast<std::size_t>(event.what)));
    if (event.what == action::oom) {
      _out.item(word("device_free"), event.device_free);
    } else {
      _out.item(_address, static_cast<std::int64_t>(event.address));
    }
    _out.item(_size, event.size);
    _out.item(_stream, static_cast<std::int64_t>(event.stream));
    if (_selected.trace.clock == model::clock_kind::time) {
      _out.item(_time, std::max<std::int64_t>(_selected.trace.clock_ns(event.time) / 1000, 0));
    }
    if (event.private_pool != model::private_pool_id::none) put_pool("pool_id", event.private_pool);
    if (event.what == action::alloc) put_shape(event.tensor);
    put_stack(event.site);
    _out.close_dict();
  }

  void put_segment(std::int64_t device, model::final_segment const& segment, std::int64_t span) {
    std::int64_t allocated = 0;
    std::int64_t active = 0;
    std::int64_t requested = 0;
    for (auto const& block : segment.blocks) {
      allocated += block.state == status::allocated ? block.size : 0;
      active += block.state == status::idle ? 0 : block.size;
      requested += block.requested;
    }
    _out.open_unshared_dict();
    _out.item(word("device"), device);
    _out.item(word("address"), static_cast<std::int64_t>(segment.address));
    _out.item(word("total_size"), segment.size);
    _out.item(word("allocated_size"), allocated);
    _out.item(word("active_size"), active);
    _out.item(word("requested_size"), requested);
    _out.item(_stream, static_cast<std::int64_t>(segment.stream));
    _out.item(word("segment_type"), word(segment.size <= 2 << 20 ? "small" : "large"));
    put_pool("segment_pool_id", segment.private_pool);
    _out.put(word("is_expandable"));
    _out.put_bool(segment.is_expandable);
    if (segment.is_expandable && span > 0) _out.item(word("expandable_reservation_size"), span);
    put_stack(0);
    _out.put(word("blocks"));
    pickler::list blocks{_out};
    for (auto const& block : segment.blocks) {
      blocks.next();
      put_block(block);
    }
    blocks.close();
    _out.close_dict();
  }

  void put_block(model::final_block const& block) {
    constexpr std::array states{"inactive", "active_allocated", "active_pending_free"};
    _out.open_unshared_dict();
    _out.item(word("address"), static_cast<std::int64_t>(block.address));
    _out.item(_size, block.size);
    _out.item(word("requested_size"), block.requested);
    _out.item(word("state"), word(states.at(static_cast<std::size_t>(block.state))));
    put_stack(block.site);
    _out.close_dict();
  }

  /// The viewer knows devices only by number, but has a page that lists these.
  void put_device_names() {
    _out.put_fresh("allocator_settings");
    _out.open_dict();
    for (auto const& [device, pool] : _devices) {
      _out.put_fresh(fmt::format("device {}", device));
      put_text(pool->name);
    }
    if (auto const& stated = _selected.pools.front()->stated_settings) {
      _out.put_fresh("PYTORCH_CUDA_ALLOC_CONF");
      put_text(*stated);
    }
    _out.close_dict();
  }

  /// The export is consistent in itself, so nothing else in it would show what its trace lacked.
  void put_problems() {
    auto problems = _selected.problems;
    engine::time_range const whole;
    if (_selected.window.from != whole.from || _selected.window.until != whole.until) {
      problems.add(model::problem::part_of_a_trace);
    }
    auto names = problems.doubts();
    if (problems[model::problem::no_gpu_events] > 0) {
      names.push_back(model::info_of(model::problem::no_gpu_events).name);
    }
    _out.put_fresh(model::inherited_problems_key);
    _out.put_fresh(fmt::format("{}", fmt::join(names, " ")));
  }

  pickler _out;
  selected_trace const& _selected;
  model::symbols const& _names;
  std::map<std::int64_t, model::pool const*> _devices;

  text _action{"action"};
  text _address{"addr"};
  text _size{"size"};
  text _stream{"stream"};
  text _time{"time_us"};
  text _frames_key{"frames"};
  std::array<text, 8> _actions{{{"alloc"},
                                {"free_requested"},
                                {"free_completed"},
                                {"segment_alloc"},
                                {"segment_free"},
                                {"segment_map"},
                                {"segment_unmap"},
                                {"oom"}}};
  std::unordered_map<std::string_view, text> _words;

  // The opcodes that fetch what has been written.
  std::unordered_map<std::string_view, std::string> _texts;
  std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, std::string> _frames;
  std::vector<std::string> _stacks{_names.sites.size() +
                                   std::size_t{1}};  ///< `older` wraps to the first.
  std::unordered_map<model::tensor_id, std::string> _shapes;
};

}  // namespace

void write_snapshot(std::ostream& out, selected_trace const& selected) {
  snapshot_writer{out, selected}.write();
}

}  // namespace memprof::exports::snapshot
