#include "tools/generate/snapshot_writer.hpp"

#include <fmt/format.h>

#include <map>

#include "render/data/pickler.hpp"
#include "tools/generate/stacks.hpp"

namespace memprof::generate {
namespace {

using render::pickler;
using kind = run_event::kind;
using text = pickler::shared_text;

std::int64_t microseconds(std::int64_t time_ps) {
  return training_run::start_ns / 1000 + time_ps / 1'000'000;
}

class snapshot_writer {
 public:
  snapshot_writer(std::ostream& out, training_run const& run)
      : _out{out}, _run{run}, _stacks(2 * run.ops().size()) {}

  void write() {
    _out.open_dict();
    for_each_device("segments", &snapshot_writer::put_segments);
    _out.put_fresh("device_traces");
    pickler::list traces{_out};
    for (int device = -_run.gpu(0); device < _run.shape().devices; ++device) {
      traces.next();
      pickler::list events{_out};  // Empty for the GPUs of other ranks.
      if (device >= 0) put_events(events, device);
      events.close();
    }
    traces.close();
    put_settings();
    for_each_device("external_annotations", &snapshot_writer::put_steps);
    _out.close_dict();
    _out.finish();
  }

 private:
  text& word(std::string_view spelling) {
    return _words.try_emplace(spelling, text{spelling}).first->second;
  }

  void for_each_device(std::string_view key, void (snapshot_writer::*put)(pickler::list&, int)) {
    _out.put_fresh(key);
    pickler::list items{_out};
    for (int device = 0; device < _run.shape().devices; ++device) (this->*put)(items, device);
    items.close();
  }

  /// Frames are shared, but each event has a list of its own.
  pickler::slot put_stack(run_event const& event) {
    bool const frees = event.what == kind::free;
    auto& fetches = _stacks[2 * event.op + (frees ? 1 : 0)];
    pickler::list frames{_out};
    frames.next();
    if (!fetches.empty()) {
      _out.put_opcodes(fetches);
      return frames.close();
    }
    for (auto const& each : stack_of(_run, event.op, frees)) fetches += put_frame(each);
    return frames.close();
  }

  std::string const& put_frame(frame const& each) {
    auto& fetch = _frames[each];
    if (!fetch.empty()) {
      _out.put_opcodes(fetch);
      return fetch;
    }
    fetch = pickler::fetch(_out.open_dict());
    _out.put(word("name"));
    _out.put_fresh(each.name);
    _out.item(word("filename"), word(each.file));
    _out.item(word("line"), each.line);
    _out.close_dict();
    return fetch;
  }

  void put_segments(pickler::list& segments, int device) {
    // The weights are older than the history, so they have no stack.
    std::map<std::uint64_t, run_event> latest{{training_run::weights_address,
                                               {.what = kind::alloc,
                                                .address = training_run::weights_address,
                                                .bytes = _run.weights_bytes()}}};
    _run.play(device, [&](run_event const& event) {
      if (event.what == kind::alloc || event.what == kind::free) latest[event.address] = event;
    });
    for (auto const& [address, event] : latest) {
      segments.next();
      put_segment(device, event);
    }
  }

  void put_segment(int device, run_event const& latest) {
    bool const is_live = latest.what == kind::alloc;
    auto const address = static_cast<std::int64_t>(latest.address);
    _out.open_dict();
    _out.item(word("device"), _run.gpu(device));
    _out.item(word("address"), address);
    _out.item(word("total_size"), latest.bytes);
    for (auto const* key : {"allocated_size", "active_size", "requested_size"}) {
      _out.item(word(key), is_live ? latest.bytes : 0);
    }
    _out.item(_stream, 0);
    _out.item(word("segment_type"), word(latest.bytes <= 1 << 20 ? "small" : "large"));
    _out.put(word("segment_pool_id"));
    _out.put_pair(0, 0);
    _out.put(word("is_expandable"));
    _out.put_bool(false);
    _out.put(_frames_key);
    pickler::list{_out}.close();

    _out.put(word("blocks"));
    pickler::list blocks{_out};
    blocks.next();
    _out.open_dict();
    _out.item(word("address"), address);
    _out.item(_size, latest.bytes);
    _out.item(word("requested_size"), latest.bytes);
    _out.item(word("state"), word(is_live ? "active_allocated" : "inactive"));
    _out.put(_frames_key);
    if (is_live && latest.address != training_run::weights_address) {
      put_stack(latest);
    } else {
      pickler::list{_out}.close();
    }
    _out.close_dict();
    blocks.close();
    _out.close_dict();
  }

  void put_events(pickler::list& events, int device) {
    _run.play(device, [&](run_event const& event) {
      if (event.what != kind::alloc && event.what != kind::free) return;
      std::optional<pickler::slot> stack;  // Two entries for one call share it.
      auto const put = [&](text& action) {
        events.next();
        _out.open_dict();
        _out.item(_action, action);
        _out.item(_addr, static_cast<std::int64_t>(event.address));
        _out.item(_size, event.bytes);
        _out.item(_stream, 0);
        _out.item(_time_us, microseconds(event.time_ps));
        _out.put(_compile_context);
        _out.put_fresh("N/A");
        _out.put(_frames_key);
        if (stack) {
          _out.put_opcodes(pickler::fetch(*stack));
        } else {
          stack = put_stack(event);
        }
        _out.close_dict();
      };
      if (event.is_new_segment) put(word("segment_alloc"));
      put(event.what == kind::alloc ? _alloc : _free_requested);
      if (event.what == kind::free) put(_free_completed);
    });
  }

  void put_settings() {
    _out.put_fresh("allocator_settings");
    _out.open_dict();
    _out.item(word("PYTORCH_CUDA_ALLOC_CONF"), word(""));
    _out.item(word("max_split_size"), -1);
    _out.put(word("expandable_segments"));
    _out.put_bool(false);
    _out.close_dict();
  }

  void put_steps(pickler::list& marks, int device) {
    _run.play(device, [&](run_event const& event) {
      if (event.what != kind::step) return;
      for (bool const starts : {true, false}) {
        marks.next();
        _out.open_dict();
        _out.item(word("stage"), word(starts ? "START" : "END"));
        _out.put(word("name"));
        _out.put_fresh(fmt::format("ProfilerStep#{}", event.step));
        _out.item(word("device"), _run.gpu(device));
        _out.item(_time_us, microseconds(event.time_ps + (starts ? 0 : event.duration_ps)));
        _out.close_dict();
      }
    });
  }

  pickler _out;
  training_run const& _run;
  std::map<std::string_view, text> _words;
  std::map<frame, std::string> _frames;  ///< The opcode that fetches each.
  std::vector<std::string> _stacks;  ///< Those of an operator's frames, to allocate and to free.

  // Every event needs these, so they are looked up once.
  text& _action = word("action");
  text& _addr = word("addr");
  text& _size = word("size");
  text& _stream = word("stream");
  text& _time_us = word("time_us");
  text& _compile_context = word("compile_context");
  text& _frames_key = word("frames");
  text& _alloc = word("alloc");
  text& _free_requested = word("free_requested");
  text& _free_completed = word("free_completed");
};

}  // namespace

void write_snapshot(std::ostream& out, training_run const& run) {
  snapshot_writer{out, run}.write();
}

}  // namespace memprof::generate
