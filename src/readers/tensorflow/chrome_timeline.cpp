#include "readers/tensorflow/chrome_timeline.hpp"

#include <cctype>
#include <map>
#include <tuple>

#include "model/limits.hpp"
#include "readers/chrome_trace/events.hpp"
#include "readers/json/tokens.hpp"
#include "readers/tensorflow/common.hpp"
#include "readers/time_base.hpp"

namespace memprof::readers::tensorflow {
namespace {

using model::problem;

struct counter_value {
  std::int64_t time_ns = 0;
  std::int64_t bytes = 0;
};

struct traced_tensor {
  std::string name;
  std::string description;  ///< A text proto.
  std::optional<std::int64_t> created_ns;
  std::optional<std::int64_t> deleted_ns;
};

struct contents {
  std::map<std::string, std::vector<counter_value>> counters;
  std::map<std::int64_t, traced_tensor> tensors;  ///< By id.
  std::map<std::string, std::string, std::less<>> operator_of;
  std::int64_t invalid = 0;
};

constexpr auto arg_keys = std::to_array<std::string_view>({"name", "op", "snapshot"});
consteval std::size_t key(std::string_view name) { return json::place_of(name, arg_keys); }

std::optional<std::int64_t> if_bounded(std::optional<std::int64_t> number) {
  return number && *number >= 0 && *number < model::magnitude_limit ? number : std::nullopt;
}

class event_batch final : public chrome_trace::batch {
 public:
  explicit event_batch(contents& all) : _all{all} {}

  void clear() override { _events.clear(); }

  void add(chrome_trace::event const& next) override {
    auto const phase = json::unquoted(next.phase());
    auto const time = if_bounded(json::fixed_point(next.time(), 3));
    if (phase == "C" && next.category() == R"("Memory")") {
      // Its one argument is named after the allocator.
      if (!next.other_arg().empty()) _events.push_back({'C', time, next.name(), next.other_arg()});
    } else if (phase == "X") {
      _events.push_back({'X', time, next.arg(key("name")), next.arg(key("op"))});
    } else if (phase.size() == 1 && next.category() == R"("Tensor")") {
      _events.push_back(
          {phase[0], time, next.name(), next.arg(key("snapshot")), json::integer(next.id())});
    }
  }

  void commit() override {
    for (auto const& each : _events) {
      if (each.phase == 'C') {
        add_counter(each);
      } else if (each.phase == 'X') {
        _all.operator_of[json::text(each.name)] = json::text(each.value);
      } else if (each.id) {
        add_to_tensor(_all.tensors[*each.id], each);
      }
    }
  }

 private:
  struct kept_event {
    char phase = 0;
    std::optional<std::int64_t> time_ns;
    std::string_view name;
    std::string_view value;
    std::optional<std::int64_t> id{};
  };

  void add_counter(kept_event const& each) {
    auto const bytes = json::integer(each.value);
    if (each.time_ns && bytes && *bytes == graph::bounded(*bytes)) {
      _all.counters[json::text(each.name)].push_back({*each.time_ns, *bytes});
    } else {
      ++_all.invalid;
    }
  }

  static void add_to_tensor(traced_tensor& tensor, kept_event const& each) {
    if (each.phase == 'N') {
      tensor.name = json::text(each.name);
      tensor.created_ns = each.time_ns;
    } else if (each.phase == 'D') {
      tensor.deleted_ns = each.time_ns;
    } else if (each.phase == 'O') {
      tensor.description = json::text(json::find(json::members(each.value), "tensor_description"));
    }
  }

  contents& _all;
  std::vector<kept_event> _events;
};

/// The rest of the first line that has `key`, and moves `text` past it.
std::string_view take_value(std::string_view& text, std::string_view key) {
  auto const at = text.find(key);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + key.size());
  return json::unquoted(text.substr(0, text.find('\n')));
}

std::string_view value_of(std::string_view text, std::string_view key) {
  return take_value(text, key);
}

model::tensor_id intern_description(model::symbols& names, std::string_view description) {
  std::string type{value_of(description, "dtype: DT_")};
  for (auto& c : type) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  graph::integers shape;
  while (auto const size = json::integer(take_value(description, " size: "))) {
    shape.push_back(*size);
  }
  return names.tensors.intern({.type = names.strings.intern(type),
                               .shape = names.strings.intern(graph::shape_text(shape))});
}

/// The counter says what changed; the tensors' own events say which tensor that was.
class pool_builder {
 public:
  pool_builder(contents const& all, model::trace& trace) : _all{all}, _trace{trace} {
    for (auto const& [id, each] : all.tensors) {
      auto const size = if_bounded(json::integer(value_of(each.description, "requested_bytes: ")));
      if (!size || !each.created_ns || !each.deleted_ns) continue;
      auto const allocator = value_of(each.description, "allocator_name: ");
      _causes.emplace(step{allocator, *each.created_ns, *size}, id);
      _causes.emplace(step{allocator, *each.deleted_ns, -*size}, id);
    }
  }

  void fill(model::pool& pool, std::span<counter_value const> values) {
    pool.sizes = model::size_meaning::requested;
    pool.allocated.addresses_are_keys = true;
    for (std::int64_t level = 0; auto const [time_ns, bytes] : values) {
      auto const change = bytes - std::exchange(level, bytes);
      if (change == 0) continue;
      model::event made{.kind = change > 0 ? model::event_kind::alloc : model::event_kind::free,
                        .time = time_ns,
                        .size = std::abs(change),
                        .position = _position++};
      if (auto const cause = _causes.extract(step{pool.name, time_ns, change})) {
        add_named(pool.allocated, made, cause.mapped());
      } else {
        pool.allocated.has_addresses = false;
        pool.allocated.append(made);
      }
    }
  }

 private:
  using step = std::tuple<std::string_view, std::int64_t, std::int64_t>;

  void add_named(model::event_table& table, model::event made, std::int64_t id) {
    auto const& tensor = _all.tensors.at(id);
    // The counter frees such a tensor before it allocates it, so it never adds to a peak.
    if (tensor.created_ns == tensor.deleted_ns) {
      if (opens_block(made.kind)) _trace.problems.add(problem::no_lifetime);
      return;
    }
    auto const node = std::string_view{tensor.name}.substr(0, tensor.name.find(':'));
    auto const op = _all.operator_of.find(node);
    made.site = intern_node(_trace.names, node, op == _all.operator_of.end() ? "" : op->second);
    made.address = static_cast<std::uint64_t>(id);
    table.tensor.set(table.append(made), intern_description(_trace.names, tensor.description));
  }

  contents const& _all;
  model::trace& _trace;
  std::multimap<step, std::int64_t> _causes;
  std::int64_t _position = 0;
};

}  // namespace

bool recognises_chrome_timeline(std::string_view head) {
  auto const has = [head](std::string_view mark) {
    return head.find(mark) != std::string_view::npos;
  };
  return chrome_trace::is_chrome_trace(head) && has(R"("Allocators")") && has(R"( Compute")");
}

model::trace read_chrome_timeline(io::input_file& file, model::column_store& store) {
  model::trace trace;
  contents all;
  chrome_trace::read_events(
      file, arg_keys, [&] { return std::make_unique<event_batch>(all); }, trace);
  trace.problems.add(problem::invalid_event, all.invalid);
  model::limits::pools.enforce(all.counters.size());
  trace.graph.emplace();
  pool_builder builder{all, trace};
  for (auto const& [allocator, values] : all.counters) {
    // Empty tensors have no allocator, and get a nameless counter that never moves.
    if (std::ranges::any_of(values, [](counter_value each) { return each.bytes != 0; })) {
      builder.fill(trace.pools.emplace_back(allocator, store), values);
    }
  }
  rebase_from_nanoseconds(trace);
  return trace;
}

}  // namespace memprof::readers::tensorflow
