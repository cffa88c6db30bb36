#include "readers/kineto/attribution.hpp"

#include <algorithm>

#include "model/export_marks.hpp"
#include "model/torch_names.hpp"
#include "readers/json/parser.hpp"
#include "readers/profiler_step.hpp"

namespace memprof::readers::kineto {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view node_prefix = "autograd::engine::evaluate_function: ";

/// `file(line): function`, or just a name.
model::frame python_frame(std::string_view text, model::string_table& strings) {
  auto const close = text.find("): ");
  auto const open = close == npos ? npos : text.rfind('(', close);
  auto const line =
      open == npos ? std::nullopt : json::integer(text.substr(open + 1, close - open - 1));
  if (!line) {
    // `<built-in method add of Tensor object at 0x7f...>` would make each object a stack of its
    // own.
    auto const address = text.rfind(" at 0x");
    return {.name = strings.intern(address == npos ? std::string{text}
                                                   : std::string{text.substr(0, address)} + ">")};
  }
  return {strings.intern(text.substr(close + 3)), strings.intern(text.substr(0, open)),
          static_cast<std::uint32_t>(std::clamp<std::int64_t>(*line, 0, UINT32_MAX))};
}

}  // namespace

model::frame_id attribution::frame_of(std::string_view name, span_kind kind) {
  auto& known = kind == span_kind::python ? _python_frames : _span_frames;
  auto const spelling = static_cast<std::size_t>(_spellings.intern(name));
  if (spelling >= known.size()) known.resize(spelling + 1);
  if (known[spelling] == model::frame_id::none) {
    auto& names = _trace.names;
    auto const text = json::text(name);
    std::string_view plain = text;
    if (plain.starts_with(node_prefix)) plain.remove_prefix(node_prefix.size());
    known[spelling] = names.frames.intern(kind == span_kind::python
                                              ? python_frame(plain, names.strings)
                                              : model::frame{.name = names.strings.intern(plain)});
  }
  return known[spelling];
}

model::stack_id attribution::stack_of(std::string_view call_stack) {
  if (call_stack.empty()) return model::stack_id::empty;
  auto const [entry, is_new] = _call_stacks.try_emplace(_spellings.intern(call_stack));
  if (is_new) {
    auto const text = json::text(call_stack);
    for (std::string_view rest = text; !rest.empty();) {  // Innermost first.
      auto const separator = rest.rfind(';');
      auto const call = rest.substr(separator + 1);
      if (!call.empty()) {
        entry->second = _trace.names.push(entry->second, python_frame(call, _trace.names.strings));
      }
      rest = rest.substr(0, separator == npos ? 0 : separator);
    }
  }
  return entry->second;
}

std::uint32_t attribution::note_sequence(span_record const& span, std::uint32_t thread) {
  auto const number = json::integer(span.sequence);
  if (!number) return 0;
  auto const name = json::unquoted(span.name);
  if (name.starts_with(node_prefix)) {
    _nodes.append_unset() = {*number, span.begin};
    return static_cast<std::uint32_t>(_nodes.size());
  }
  _layers.add_operator(thread, span.begin, *number);
  return 0;
}

void attribution::add(span_record const& span, std::uint32_t thread) {
  auto const frame = frame_of(span.name, span.kind);
  if (auto const step = profiler_step(json::unquoted(span.name))) {
    _steps.add(span.begin, span.end, *step);
    _trace.spans.push_back({_trace.names.frames[frame].name, thread, span.begin, span.end, *step});
    return;
  }
  // Old files do not tell annotations from operators.
  auto const name = json::unquoted(span.name);
  bool const is_misfiled = span.kind == span_kind::op &&
                           (name.starts_with("Optimizer.") || name.starts_with("enumerate("));
  // Such a span ends a step, even if nothing is allocated inside it.
  if (name.starts_with(model::optimizer_step_prefix)) {
    _trace.spans.push_back({_trace.names.frames[frame].name, thread, span.begin, span.end});
  }
  if (span.kind == span_kind::python && name.starts_with(model::module_prefix)) {
    auto const module = _trace.names.strings.intern(json::text(span.name));
    _layers.add_module(thread, span.begin, span.end, module);
  }
  bool const takes_a_tensor = span.input_sizes.find_first_of("0123456789") != npos;
  while (thread >= _threads.size()) _threads.emplace_back(_store);
  _threads[thread].add(
      span.begin, span.end,
      {frame, is_misfiled ? span_kind::annotation : span.kind,
       !span.sequence.empty() && name.starts_with("aten::"), stack_of(span.call_stack),
       takes_a_tensor ? _spellings.intern(span.input_sizes) : model::string_id::empty,
       span.sequence.empty() ? 0 : note_sequence(span, thread)});
}

attribution::surroundings attribution::enter(surroundings outer, span_type const& span) {
  auto& names = _trace.names;
  auto const name = names.frames[span.frame].name;
  auto inner = outer.site;
  if (span.call_stack != model::stack_id::empty && inner.op == model::string_id::empty) {
    inner.stack = span.call_stack;
  }
  inner.stack = names.stacks.intern({span.frame, inner.stack});
  if (span.kind == span_kind::annotation) inner.scope = name;
  if (span.kind == span_kind::op) {
    inner.op = name;
    if (inner.outer_op == model::string_id::empty) inner.outer_op = name;
  }
  if (outer.in_node && span.records_graph)
    inner.scope = names.strings.intern(model::recomputation_scope);
  if (span.node > 0)
    outer.layer = _layers.layer_of(_nodes[span.node - 1].number, _nodes[span.node - 1].begin);
  return {inner, span.input_sizes == model::string_id::empty ? outer.input_sizes : span.input_sizes,
          outer.layer, outer.in_node || span.node > 0};
}

model::tensor_id attribution::tensor_of(model::string_id input_sizes, model::string_id layer) {
  auto const [known, is_new] = _shapes.try_emplace(input_sizes);
  if (is_new && input_sizes != model::string_id::empty) {
    // The profiler records what an operator takes, not what it makes.
    std::string label = "inputs ";
    std::ranges::copy_if(_spellings[input_sizes], std::back_inserter(label),
                         [](char c) { return c > ' '; });
    known->second = _trace.names.strings.intern(label);
  }
  return _trace.names.tensors.intern({.shape = known->second, .layer = layer});
}

void attribution::assign(model::event_table& table, std::span<std::size_t const> by_time) {
  while (_threads.size() < _trace.threads.size()) _threads.emplace_back(_store);
  for (auto& thread : _threads) thread.rewind();
  _steps.rewind();
  for (auto const row : by_time) {
    auto const time = table.time[row];
    auto const [site, input_sizes, layer, in_node] = _threads[table.thread[row]].around(
        time, [this](auto outer, auto const& span) { return enter(outer, span); });
    table.site[row] = _trace.names.sites.intern(site);
    if (input_sizes != model::string_id::empty || layer != model::string_id::empty)
      table.tensor.set(row, tensor_of(input_sizes, layer));
    auto const step =
        _steps.around(time, [](auto /*outer*/, std::int64_t number) { return in_step{number}; });
    table.step.set(row, step.number);
  }
}

}  // namespace memprof::readers::kineto
