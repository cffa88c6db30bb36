#include "readers/tensorflow/parsing.hpp"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <cstring>

#include "memprof/errors.hpp"
#include "model/limits.hpp"
#include "readers/tensorflow/recognition.hpp"
#include "readers/xplane/long_message.hpp"

namespace memprof::readers::tensorflow {
namespace {

using graph::attribute;

/// Keeps the first error. Without one of these, the library logs each undeclared field.
struct first_error final : google::protobuf::io::ErrorCollector {
  void AddError(int at_line, int /*column*/, std::string const& message) override {
    if (!text.empty()) return;
    line = at_line;
    text = message.substr(0, 200);
  }

  int line = 0;
  std::string text;
};

void parse_text(google::protobuf::Message& message, std::string_view text) {
  first_error error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(static_cast<int>(model::limits::proto_nesting.most()));
  google::protobuf::io::ArrayInputStream stream{text.data(), static_cast<int>(text.size())};
  if (parser.Parse(&stream, &message)) return;
  std::string_view cause = "damaged";
  if (error.line >= std::ranges::count(text, '\n')) cause = "truncated";
  if (error.text.find("too deep") != std::string::npos) model::limits::proto_nesting.refuse();
  throw damaged_input{fmt::format("{}: line {}: {}", cause, error.line + 1, error.text)};
}

bool ends_inside_a_field(std::string_view bytes) {
  try {
    for (xplane::long_message fields{bytes}; fields.next();) {
    }
    return false;
  } catch (protozero::end_of_buffer_exception const&) {
    return true;
  } catch (protozero::exception const&) {
    return false;
  }
}

template <typename Integer>
graph::integers elements_of(pb::Value::Tensor const& tensor, auto const& listed,
                            std::size_t count) {
  graph::integers values(listed.begin(), listed.end());
  if (auto const& packed = tensor.tensor_content(); !packed.empty()) {
    if (packed.size() != count * sizeof(Integer)) return {};
    std::vector<Integer> unpacked(count);
    std::memcpy(unpacked.data(), packed.data(), packed.size());
    values.assign(unpacked.begin(), unpacked.end());
  }
  // Writers leave out the repeats of the last element.
  values.resize(count, values.empty() ? 0 : values.back());
  return values;
}

void take_tensor(attribute& made, pb::Value::Tensor const& tensor) {
  made.holds = attribute::kind::tensor;
  auto const& shape = made.shapes.emplace_back(shape_of(tensor.tensor_shape()));
  auto const elements = shape ? graph::product(*shape) : graph::unknown;
  if (elements < 0 || elements > graph::max_followed_elements) return;
  auto const count = static_cast<std::size_t>(elements);
  if (tensor.dtype() == pb::DT_INT32) {
    made.numbers = elements_of<std::int32_t>(tensor, tensor.int_val(), count);
  }
  if (tensor.dtype() == pb::DT_INT64) {
    made.numbers = elements_of<std::int64_t>(tensor, tensor.int64_val(), count);
  }
}

void take_list(attribute& made, pb::Value::List const& list) {
  made.is_list = true;
  auto const take = [&](attribute::kind kind, auto& target, auto const& items, auto convert) {
    if (!items.empty()) made.holds = kind;
    for (auto const& each : items) target.push_back(std::invoke(convert, each));
  };
  using kind = attribute::kind;
  take(kind::integer, made.numbers, list.i(), std::identity{});
  take(kind::boolean, made.numbers, list.b(), [](bool each) { return each ? 1 : 0; });
  take(kind::type, made.numbers, list.type(), std::identity{});
  take(kind::real, made.reals, list.f(), std::identity{});
  take(kind::text, made.texts, list.s(), std::identity{});
  take(kind::text, made.texts, list.func(), &pb::Value::Callee::name);
  take(kind::shape, made.shapes, list.shape(), shape_of);
}

attribute attribute_of(std::string_view name, pb::Value const& value) {
  using kind = attribute::kind;
  attribute made{.name = name};
  switch (value.value_case()) {
    case pb::Value::kList: take_list(made, value.list()); break;
    case pb::Value::kTensor: take_tensor(made, value.tensor()); break;
    case pb::Value::kI: made.numbers = {value.i()}; break;
    case pb::Value::kB:
      return {.name = name, .holds = kind::boolean, .numbers = {value.b() ? 1 : 0}};
    case pb::Value::kType: return {.name = name, .holds = kind::type, .numbers = {value.type()}};
    case pb::Value::kF: return {.name = name, .holds = kind::real, .reals = {value.f()}};
    case pb::Value::kS: return {.name = name, .holds = kind::text, .texts = {value.s()}};
    case pb::Value::kFunc:
      return {.name = name, .holds = kind::text, .texts = {value.func().name()}};
    case pb::Value::kShape:
      return {.name = name, .holds = kind::shape, .shapes = {shape_of(value.shape())}};
    case pb::Value::VALUE_NOT_SET: break;
  }
  std::ranges::transform(made.numbers, made.numbers.begin(), graph::bounded);
  return made;
}

graph::operator_definition definition_of(pb::Operator const& op) {
  graph::operator_definition made;
  for (auto const& each : op.output_arg()) {
    made.outputs.push_back(
        {each.name(), each.number_attr(), each.type(), each.type_attr(), each.type_list_attr()});
  }
  for (auto const& each : op.attr()) {
    if (each.has_default_value()) {
      made.defaults.push_back(attribute_of(each.name(), each.default_value()));
    }
  }
  return made;
}

std::vector<graph::source_node> nodes_of(google::protobuf::RepeatedPtrField<pb::Node> const& nodes,
                                         graph::source const& context) {
  std::vector<graph::source_node> all;
  all.reserve(static_cast<std::size_t>(nodes.size()));
  for (auto const& each : nodes) {
    auto& made = all.emplace_back(graph::source_node{
        each.name(), each.op(), each.device(), {each.input().begin(), each.input().end()}, {}});
    made.attributes.reserve(static_cast<std::size_t>(each.attr_size()));
    for (auto const& entry : each.attr()) {
      made.attributes.push_back(attribute_of(entry.key(), entry.value()));
    }
    if (auto const found = context.operators.find(made.op); found != context.operators.end()) {
      made.definition = &found->second;
    }
  }
  return all;
}

graph::function function_of(pb::Function const& stated, graph::source const& context) {
  graph::function made;
  made.nodes = nodes_of(stated.node_def(), context);
  for (auto const& each : stated.signature().input_arg()) made.arguments.emplace_back(each.name());
  std::map<std::string_view, std::string_view> results;
  for (auto const& each : stated.ret()) results[each.key()] = each.value();
  for (auto const& each : stated.signature().output_arg()) {
    made.result_names.emplace_back(each.name());
    made.results.push_back(results[each.name()]);
  }
  for (auto const& each : stated.control_ret()) made.effects.emplace_back(each.value());
  return made;
}

}  // namespace

void parse_into(google::protobuf::Message& message, io::input_file& file,
                model::column_store& store) {
  auto const bytes = file.whole(store);
  model::limits::proto_bytes.enforce(bytes.size() + 1);
  if (identify(file.head()).is_text) {
    parse_text(message, without_byte_order_mark(bytes));
  } else if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw damaged_input{
        ends_inside_a_field(bytes)
            ? fmt::format("truncated: the file ends inside a field, after {} bytes", bytes.size())
            : "damaged: not a well-formed protobuf message"};
  }
  file.verify();
}

std::optional<graph::integers> shape_of(pb::Shape const& shape) {
  if (shape.unknown_rank() || std::cmp_greater(shape.dim_size(), graph::max_rank)) {
    return std::nullopt;
  }
  graph::integers sizes;
  sizes.reserve(static_cast<std::size_t>(shape.dim_size()));
  for (auto const& each : shape.dim()) {
    sizes.push_back(each.size() < 0 ? graph::unknown : graph::bounded(each.size()));
  }
  return sizes;
}

graph::source source_of(pb::Graph const& nodes, pb::MetaGraph::Operators const& operators) {
  graph::source made;
  for (auto const& each : operators.op()) made.operators[each.name()] = definition_of(each);
  made.main.nodes = nodes_of(nodes.node(), made);
  for (auto const& each : nodes.library().function()) {
    made.functions[each.signature().name()] = function_of(each, made);
  }
  return made;
}

}  // namespace memprof::readers::tensorflow
