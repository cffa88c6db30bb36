#include "readers/kineto/span_index.hpp"

#include <algorithm>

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

std::array<std::string_view, 3> all_of(span_texts const& texts) {
  return {texts.name, texts.call_stack, texts.input_sizes};
}

}  // namespace

void span_index::look_up_texts(records& found) {
  constexpr auto vacant = model::id_index::vacant;
  auto const beside_others = _shared.lock_to_fill();
  auto guess = vacant;
  bool has_new_texts = false;
  for (std::size_t i = 0; i < found.spans.size(); ++i) {
    for (auto* id = found.spans[i].spellings.data(); auto const text : all_of(found.texts[i])) {
      *id = text.empty() ? 0 : _spellings.find(text, guess);
      has_new_texts = *id++ == vacant || has_new_texts;
    }
  }
  found.has_new_texts = has_new_texts;
}

void span_index::add_texts(records& found) {
  if (!found.has_new_texts) return;
  auto const alone = _shared.lock_to_change();
  for (std::size_t i = 0; i < found.spans.size(); ++i) {
    for (auto* id = found.spans[i].spellings.data(); auto const text : all_of(found.texts[i])) {
      if (*id == model::id_index::vacant) *id = static_cast<std::uint32_t>(_spellings.intern(text));
      ++id;
    }
  }
}

span_index::name_meaning span_index::find_meaning(std::string_view spelling, bool is_python) {
  auto& names = _trace.names;
  auto const text = json::text(spelling);
  std::string_view plain = text;
  if (plain.starts_with(node_prefix)) plain.remove_prefix(node_prefix.size());
  auto const name = json::unquoted(spelling);
  auto const step = profiler_step(name);
  return {
      .frame = names.frames.intern(is_python ? python_frame(plain, names.strings)
                                             : model::frame{.name = names.strings.intern(plain)}),
      .module = is_python && name.starts_with(model::module_prefix) ? names.strings.intern(text)
                                                                    : model::string_id::empty,
      .step = step.value_or(0),
      .is_known = true,
      .is_step = step.has_value(),
      // Even if nothing is allocated inside it.
      .ends_step = name.starts_with(model::optimizer_step_prefix),
      // Old files do not tell annotations from operators.
      .is_annotation =
          !is_python && (name.starts_with("Optimizer.") || name.starts_with("enumerate(")),
      .is_aten = name.starts_with("aten::"),
      .is_node = name.starts_with(node_prefix)};
}

model::stack_id span_index::stack_of(model::string_id call_stack) {
  auto const [entry, is_new] = _call_stacks.try_emplace(call_stack);
  if (is_new) {
    auto const text = json::text(_spellings[call_stack]);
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

std::uint32_t span_index::note_sequence(span_record const& span, std::uint32_t thread,
                                        name_meaning const& name) {
  if (name.is_node) {
    _nodes.append_unset() = {span.sequence, span.begin};
    return static_cast<std::uint32_t>(_nodes.size());
  }
  _layers.add_operator(thread, span.begin, span.sequence);
  return 0;
}

inline void span_index::add(span_record const& span, std::uint32_t thread) {
  auto const [spelling, call_stack, input_sizes] = span.spellings;
  bool const is_python = span.kind == span_kind::python;
  auto& meanings = _meanings[is_python ? 1 : 0];
  if (spelling >= meanings.size()) meanings.resize(spelling + 1);
  auto& name = meanings[spelling];
  if (!name.is_known) name = find_meaning(_spellings[model::string_id{spelling}], is_python);

  if (name.is_step || name.ends_step) {
    _trace.spans.push_back({_trace.names.frames[name.frame].name, thread, span.begin, span.end,
                            name.is_step ? name.step : model::no_step});
  }
  if (name.is_step) {
    _steps.push_back({span.begin, span.end, name.step});
    return;
  }
  if (name.module != model::string_id::empty)
    _layers.add_module(thread, span.begin, span.end, name.module);
  _has_input_sizes = _has_input_sizes || input_sizes != 0;

  _threads[thread].append_unset() = {
      span.begin,
      span.end,
      {name.frame, name.is_annotation ? span_kind::annotation : span.kind,
       span.has_sequence && name.is_aten,
       call_stack == 0 ? model::stack_id::empty : stack_of(model::string_id{call_stack}),
       model::string_id{input_sizes},
       span.sequence == json::no_number ? 0 : note_sequence(span, thread, name)}};
}

void span_index::add(std::span<span_record const> spans, std::uint32_t thread,
                     page_fetcher& pages) {
  while (thread >= _threads.size()) _threads.emplace_back(_store);
  for (auto const& span : spans) add(span, thread);
  pages.reserve_more(spans.size(), _threads[thread]);
}

void span_index::finish() {
  while (_threads.size() < _trace.threads.size()) _threads.emplace_back(_store);
  for (auto& spans : _threads) sort_spans(spans);
  sort_spans(_steps);
  if (!_nodes.empty()) _layers.find_layers();
}

}  // namespace memprof::readers::kineto
