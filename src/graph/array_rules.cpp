#include <numeric>

#include "graph/shape_rules.hpp"

namespace memprof::graph {
namespace {

std::size_t output_count(std::int64_t stated) {
  require(stated > 0 && stated <= max_ports);
  return static_cast<std::size_t>(stated);
}

std::optional<integers> shape_attribute(operands const& in, std::string_view name) {
  auto const* const found = in.attributes().find(name);
  return found && !found->shapes.empty() ? found->shapes.front() : std::nullopt;
}

outputs constant(operands const& in) {
  tensor made{.shape = shape_attribute(in, "value")};
  auto values = in.attributes().list("value");
  if (made.shape && product(*made.shape) == std::ssize(values)) made.values = std::move(values);
  return {made};
}

outputs from_dataset(operands const& in) {
  auto const* const shapes = in.attributes().find("output_shapes");
  auto const types = in.attributes().list("output_types");
  if (!shapes || shapes->shapes.size() != types.size()) return {};
  outputs made;
  for (std::size_t i = 0; i < types.size(); ++i) {
    made.push_back({.shape = shapes->shapes[i], .type = types[i]});
  }
  return made;
}

outputs for_each_input(operands const& in, auto make) {
  outputs made;
  for (std::size_t i = 0; i < in.size(); ++i) made.push_back(make(in[i]));
  return made;
}

outputs shapes_of_inputs(operands const& in) {
  return for_each_input(in, [&](tensor const& each) {
    auto made = each.shape ? vector_of(*each.shape) : tensor{.shape = integers{unknown}};
    made.type = in.attributes().integer("out_type", types::int32);
    return made;
  });
}

/// The first input that has arrived; its elements are only those of the first time round.
outputs merge(operands const& in) {
  outputs made{{}, {.shape = integers{}, .type = types::int32}};
  for (std::size_t i = 0; i < in.size() && !made[0].shape; ++i) {
    if (auto const* const arrived = in.find(i)) made[0] = *arrived;
  }
  made[0].values.reset();
  return made;
}

outputs reshape(operands const& in) {
  auto shape = in.values(1);
  auto const is_open = [](std::int64_t size) { return size < 0; };
  if (std::ranges::count_if(shape, is_open) == 1 && in[0].shape) {
    auto& open = *std::ranges::find_if(shape, is_open);
    open = 1;
    open = floor_quotient(product(in.shape(0)), product(shape));
  }
  return {{.shape = shape, .values = in[0].values}};
}

integers with_axis(integers shape, std::int64_t axis, std::int64_t size) {
  auto const at = static_cast<std::ptrdiff_t>(axis_index(axis, shape.size() + 1));
  shape.insert(shape.begin() + at, size);
  return shape;
}

outputs squeeze(operands const& in) {
  auto const& shape = in.shape(0);
  auto const axes = in.attributes().list("squeeze_dims");
  require(!axes.empty() || in[0].has_full_shape());
  std::vector<bool> dropped(shape.size());
  for (auto const axis : axes) dropped[axis_index(axis, shape.size())] = true;
  integers kept;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (axes.empty() ? shape[i] != 1 : !dropped[i]) kept.push_back(shape[i]);
  }
  return {{.shape = kept, .values = in[0].values}};
}

outputs transpose(operands const& in) {
  auto shape = in.values(1);
  for (auto& size : shape) size = size == unknown ? unknown : item(in.shape(0), size);
  return shaped(shape);
}

outputs invert_permutation(operands const& in) {
  auto const order = in.values(0);
  integers inverse(order.size(), unknown);
  for (std::int64_t at = 0; auto const axis : order) inverse[axis_index(axis, order.size())] = at++;
  return {vector_of(inverse)};
}

/// The elements of some inputs, one after another, if the result is a short vector.
void follow_values(tensor& made, operands const& in, std::size_t first, std::size_t end) {
  if (made.shape->size() != 1 || !made.has_full_shape() ||
      made.elements() > max_followed_elements) {
    return;
  }
  made.values.emplace();
  for (auto i = first; i < end; ++i) made.values = joined(*made.values, in.values(i));
}

outputs concatenate(operands const& in, std::size_t first, std::size_t axis_input) {
  tensor made{.shape = in.shape(first)};
  auto& shape = *made.shape;
  auto const axis = axis_index(in.scalar(axis_input), shape.size());
  auto const end = first + in.size() - 1;
  for (auto i = first + 1; i < end; ++i) {
    auto const& next = in.shape(i);
    require(next.size() == shape.size());
    for (std::size_t d = 0; d < shape.size(); ++d) {
      shape[d] = d == axis ? plus(shape[d], next[d]) : std::max(shape[d], next[d]);
    }
  }
  follow_values(made, in, first, end);
  return {made};
}

outputs concat_offsets(operands const& in) {
  outputs made;
  integers offset(in.values(1).size());
  auto const axis = axis_index(in.scalar(0), offset.size());
  for (std::size_t i = 1; i < in.size(); ++i) {
    made.push_back(vector_of(offset));
    made.back().type = types::int32;
    offset[axis] = plus(offset[axis], item(in.values(i), static_cast<std::int64_t>(axis)));
  }
  return made;
}

outputs pack(operands const& in) {
  tensor made{.shape = with_axis(in.shape(0), in.attributes().integer("axis"),
                                 static_cast<std::int64_t>(in.size()))};
  follow_values(made, in, 0, in.size());
  return {made};
}

outputs unpack(operands const& in) {
  auto const& shape = in.shape(0);
  auto const axis = axis_index(in.attributes().integer("axis"), shape.size());
  outputs made(output_count(in.attributes().integer("num")),
               {.shape = joined(part(shape, 0, axis), part(shape, axis + 1))});
  if (auto const& values = in[0].values; values && values->size() == made.size()) {
    for (std::size_t i = 0; i < made.size(); ++i) made[i].values = integers{(*values)[i]};
  }
  return made;
}

outputs split_evenly(operands const& in) {
  auto shape = in.shape(1);
  auto const pieces = in.attributes().integer("num_split");
  auto& size = shape[axis_index(in.scalar(0), shape.size())];
  size = floor_quotient(size, pieces);
  return outputs(output_count(pieces), {.shape = shape});
}

outputs split_by_sizes(operands const& in) {
  auto shape = in.shape(0);
  auto& size = shape[axis_index(in.scalar(2), shape.size())];
  auto const sizes = in.values(1);
  // The one size that may be -1 is in the sum too.
  auto const rest = std::accumulate(sizes.begin(), sizes.end(), minus(size, 1), minus);
  outputs made;
  for (auto const each : sizes) {
    size = each == -1 ? rest : each;
    made.push_back({.shape = shape});
  }
  return made;
}

outputs slice(operands const& in) {
  auto const begin = in.values(1);
  auto shape = in.values(2);
  require(begin.size() == shape.size());
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] == -1) shape[d] = minus(item(in.shape(0), static_cast<std::int64_t>(d)), begin[d]);
  }
  tensor made{.shape = shape};
  if (in[0].values && shape.size() == 1 && begin[0] >= 0 && shape[0] >= 0) {
    made.values = part(*in[0].values, static_cast<std::size_t>(begin[0]),
                       static_cast<std::size_t>(begin[0] + shape[0]));
  }
  return {made};
}

/// The positions that a slice takes along one axis.
struct stride {
  std::int64_t first = unknown;
  std::int64_t count = unknown;
  std::int64_t step = 1;
};

/// As Python slices a list; an absent end is open.
stride slice_axis(std::int64_t size, std::optional<std::int64_t> begin,
                  std::optional<std::int64_t> end, std::int64_t step) {
  if (size == unknown || begin == unknown || end == unknown || step == unknown || step == 0) {
    return {};
  }
  std::int64_t const low = step > 0 ? 0 : -1;
  auto const high = size + low;
  auto const place = [&](std::int64_t at) {
    return std::clamp(at < 0 ? at + size : at, low, high);
  };
  auto const [open_begin, open_end] = step > 0 ? std::pair{low, high} : std::pair{high, low};
  auto const first = begin ? place(*begin) : open_begin;
  auto const last = end ? place(*end) : open_end;
  return {first, std::max<std::int64_t>(ceiling_quotient(last - first, step), 0), step};
}

outputs strided_slice(operands const& in) {
  auto const& whole = in.shape(0);
  auto const begin = in.values(1);
  auto const end = in.values(2);
  auto const steps = in.values(3);
  require(begin.size() == end.size() && begin.size() == steps.size());
  auto const has = [&](std::string_view mask, std::size_t entry) {
    return ((static_cast<std::uint64_t>(in.attributes().integer(mask)) >> entry) & 1U) != 0;
  };
  auto const unless = [](bool open, std::int64_t at) {
    return open ? std::nullopt : std::optional{at};
  };
  auto unnamed = std::ssize(whole);  // The axes that an ellipsis stands for.
  for (std::size_t i = 0; i < begin.size(); ++i) {
    unnamed -= has("new_axis_mask", i) || has("ellipsis_mask", i) ? 0 : 1;
  }
  require(unnamed >= 0);

  integers shape;
  stride taken;
  std::int64_t axis = 0;
  for (std::size_t i = 0; i < begin.size(); ++i) {
    if (has("ellipsis_mask", i)) {
      for (; unnamed > 0; --unnamed) shape.push_back(item(whole, axis++));
    } else if (has("new_axis_mask", i)) {
      shape.push_back(1);
    } else if (has("shrink_axis_mask", i)) {
      taken = {begin[i], 1};
      ++axis;
    } else {
      taken = slice_axis(item(whole, axis++), unless(has("begin_mask", i), begin[i]),
                         unless(has("end_mask", i), end[i]), steps[i]);
      shape.push_back(taken.count);
    }
  }
  tensor made{.shape = joined(shape, part(whole, static_cast<std::size_t>(axis)))};
  if (in[0].values && whole.size() == 1 && taken.first != unknown) {
    made.values.emplace();
    for (std::int64_t i = 0; i < taken.count; ++i) {
      made.values->push_back(item(*in[0].values, taken.first + i * taken.step));
    }
  }
  return {made};
}

outputs gather(operands const& in) {
  auto const& whole = in.op() == "ResourceGather" ? in[0].held_shape : in[0].shape;
  require(whole.has_value());
  auto const batch = in.attributes().integer("batch_dims");
  auto const axis = axis_index(in.size() > 2 ? in.scalar(2) : batch, whole->size());
  auto const picked = part(in.shape(1), static_cast<std::size_t>(batch));
  tensor made{.shape = joined(joined(part(*whole, 0, axis), picked), part(*whole, axis + 1))};
  if (in[0].values && in[1].values && whole->size() == 1) {
    made.values = in[1].values;
    for (auto& each : *made.values) each = each == unknown ? unknown : item(*in[0].values, each);
  }
  return {made};
}

outputs gather_nd(operands const& in) {
  auto indices = in.shape(1);
  auto const depth = static_cast<std::size_t>(item(indices, -1));
  indices.pop_back();
  return shaped(joined(indices, part(in.shape(0), depth)));
}

outputs fill(operands const& in) {
  tensor made{.shape = in.values(0)};
  if (auto const count = product(*made.shape);
      in[1].values && count >= 0 && count <= max_followed_elements) {
    made.values = integers(static_cast<std::size_t>(count), in.scalar(1));
  }
  return {made};
}

outputs range(operands const& in) {
  auto const count = ceiling_quotient(minus(in.scalar(1), in.scalar(0)), in.scalar(2));
  if (count < 0 || count > max_followed_elements) return shaped({count});
  integers values;
  for (std::int64_t i = 0; i < count; ++i) values.push_back(in.scalar(0) + i * in.scalar(2));
  return {vector_of(values)};
}

/// Only as gradients use it: to put the pieces of a shape together.
outputs stitch(operands const& in) {
  integers values;
  auto const pieces = in.size() / 2;
  for (std::size_t i = 0; i < pieces; ++i) {
    auto const places = in.values(i);
    auto const data = in.values(pieces + i);
    require(places.size() == data.size());
    for (std::size_t k = 0; k < places.size(); ++k) {
      auto const at = axis_index(places[k], max_followed_elements);
      values.resize(std::max(values.size(), at + 1), unknown);
      values[at] = data[k];
    }
  }
  return {vector_of(values)};
}

outputs tile(operands const& in) {
  auto shape = in.values(1);
  for (std::int64_t d = 0; auto& size : shape) size = times(size, item(in.shape(0), d++));
  return shaped(shape);
}

outputs pad(operands const& in) {
  auto shape = in.shape(0);
  auto const margins = in.values(1);
  require(margins.size() == 2 * shape.size());
  for (std::size_t i = 0; i < margins.size(); ++i) shape[i / 2] = plus(shape[i / 2], margins[i]);
  return shaped(shape);
}

void add_sources(shape_rules& rules) {
  rules.add("Const HostConst", constant);
  rules.add("Placeholder PlaceholderV2 Variable VariableV2 TemporaryVariable",
            [](auto const& in) { return outputs{{.shape = shape_attribute(in, "shape")}}; });
  rules.add("VarHandleOp", [](auto const& in) {
    return outputs{
        {.shape = integers{}, .held_shape = shape_attribute(in, "shape"), .type = types::resource}};
  });
  rules.add("ReadVariableOp", [](auto const& in) { return outputs{{.shape = in[0].held_shape}}; });
  rules.add("IteratorGetNext IteratorGetNextSync", from_dataset);
  rules.add("Fill", fill);
  rules.add("Range", range);
  rules.add(
      "RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal StatelessRandomUniform "
      "StatelessRandomUniformV2 StatelessRandomNormal StatelessRandomNormalV2 "
      "StatelessTruncatedNormalV2 Empty StridedSliceGrad",
      [](auto const& in) { return shaped(in.values(0)); });
  rules.add("Shape ShapeN", shapes_of_inputs);
  rules.add("Size Rank", [](operands const& in) {
    auto const& shape = in[0].shape;
    auto value = unknown;
    if (shape) value = in.op() == "Size" ? product(*shape) : std::ssize(*shape);
    return outputs{{.shape = integers{},
                    .values = integers{value},
                    .type = in.attributes().integer("out_type", types::int32)}};
  });
}

}  // namespace

void add_array_rules(shape_rules& rules) {
  add_sources(rules);
  rules.add(
      "Identity RefIdentity Snapshot StopGradient PreventGradient GuaranteeConst CheckNumerics "
      "Enter RefEnter Exit RefExit NextIteration RefNextIteration LoopCond EnsureShape",
      [](auto const& in) { return outputs{in[0]}; });
  rules.add("Cast", [](auto const& in) {
    auto const to = in.attributes().integer("DstT");
    bool const stays_whole = to == types::int32 || to == types::int64;
    return outputs{{.shape = in[0].shape, .values = stays_whole ? in[0].values : std::nullopt}};
  });
  rules.add("PlaceholderWithDefault", [](auto const& in) { return like(in[0]); });
  rules.add("IdentityN", [](auto const& in) { return for_each_input(in, std::identity{}); });
  rules.add("Switch RefSwitch", [](auto const& in) { return outputs{in[0], in[0]}; });
  rules.add("Merge RefMerge", merge);
  rules.add("Reshape", reshape);
  rules.add("ExpandDims", [](auto const& in) {
    return outputs{{.shape = with_axis(in.shape(0), in.scalar(1), 1), .values = in[0].values}};
  });
  rules.add("Squeeze", squeeze);
  rules.add("Transpose ConjugateTranspose", transpose);
  rules.add("InvertPermutation", invert_permutation);
  rules.add("Concat", [](auto const& in) { return concatenate(in, 1, 0); });
  rules.add("ConcatV2", [](auto const& in) { return concatenate(in, 0, in.size() - 1); });
  rules.add("ConcatOffset", concat_offsets);
  rules.add("Pack", pack);
  rules.add("Unpack", unpack);
  rules.add("Split", split_evenly);
  rules.add("SplitV", split_by_sizes);
  rules.add("Slice", slice);
  rules.add("StridedSlice", strided_slice);
  rules.add("Gather GatherV2 ResourceGather", gather);
  rules.add("GatherNd", gather_nd);
  rules.add("ScatterNd", [](auto const& in) { return shaped(in.values(2)); });
  rules.add("BroadcastTo", [](auto const& in) { return shaped(in.values(1)); });
  rules.add("DynamicStitch", stitch);
  rules.add("Tile", tile);
  rules.add("Pad PadV2 MirrorPad", pad);
  rules.add("OneHot", [](auto const& in) {
    return shaped(with_axis(in.shape(0), in.attributes().integer("axis", -1), in.scalar(1)));
  });
}

}  // namespace memprof::graph
