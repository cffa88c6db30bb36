#include "graph/einsum.hpp"
#include "graph/shape_rules.hpp"

namespace memprof::graph {
namespace {

integers broadcast(integers a, integers b) {
  if (a.size() < b.size()) std::swap(a, b);
  for (auto at = a.size() - b.size(); auto const size : b) {
    auto& other = a[at++];
    if (other == 1 || (other == unknown && size != 1)) other = size;
  }
  return a;
}

outputs broadcast_inputs(operands const& in) {
  auto shape = in.shape(0);
  for (std::size_t i = 1; i < in.size(); ++i) shape = broadcast(shape, in.shape(i));
  return shaped(shape);
}

/// Also works the elements out, where they may be parts of a shape.
shape_rules::rule arithmetic(std::int64_t (*combine)(std::int64_t, std::int64_t)) {
  return [combine](operands const& in) {
    auto made = broadcast_inputs(in);
    auto const& a = in[0].values;
    auto const& b = in[1].values;
    if (!a || !b || a->empty() || b->empty() || made[0].shape->size() > 1) return made;
    auto& values = made[0].values.emplace(std::max(a->size(), b->size()));
    for (std::size_t i = 0; i < values.size(); ++i) {
      auto const left = (*a)[i % a->size()];
      auto const right = (*b)[i % b->size()];
      values[i] = left == unknown || right == unknown ? unknown : combine(left, right);
    }
    return made;
  };
}

/// The axes along which each of two shapes was stretched, which their gradients are summed over.
outputs stretched_axes(operands const& in) {
  auto a = in.values(0);
  auto b = in.values(1);
  if (product(a) == unknown || product(b) == unknown) {
    return outputs(2, {.shape = integers{unknown}});
  }
  integers of_a;
  integers of_b;
  if (a != b) {
    auto const rank = std::max(a.size(), b.size());
    a.insert(a.begin(), rank - a.size(), 1);
    b.insert(b.begin(), rank - b.size(), 1);
    for (std::size_t d = 0; d < rank; ++d) {
      if (a[d] == 1) of_a.push_back(static_cast<std::int64_t>(d));
      if (b[d] == 1) of_b.push_back(static_cast<std::int64_t>(d));
    }
  }
  return {vector_of(of_a), vector_of(of_b)};
}

outputs reduce(operands const& in) {
  auto const& whole = in.shape(0);
  std::vector<bool> reduced(whole.size());
  for (auto const axis : in.values(1)) reduced[axis_index(axis, whole.size())] = true;
  integers shape;
  for (std::size_t d = 0; d < whole.size(); ++d) {
    if (!reduced[d] || in.attributes().integer("keep_dims") != 0) {
      shape.push_back(reduced[d] ? 1 : whole[d]);
    }
  }
  tensor made{.shape = shape};
  if (in.op() == "Prod" && in[0].values && product(shape) == 1) {
    made.values = integers{product(*in[0].values)};
  }
  if (in.op().starts_with("Arg")) made.type = in.attributes().integer("output_type", types::int64);
  if (in.op() == "All" || in.op() == "Any") made.type = types::boolean;
  return {made};
}

outputs matrix_product(operands const& in) {
  auto const either = [&](std::string_view one, std::string_view other) {
    return in.attributes().integer(one) != 0 || in.attributes().integer(other) != 0;
  };
  auto const& a = in.shape(0);
  auto const& b = in.shape(1);
  require(a.size() >= 2 && b.size() >= 2);
  return shaped(joined(broadcast(part(a, 0, a.size() - 2), part(b, 0, b.size() - 2)),
                       {item(a, either("transpose_a", "adj_x") ? -1 : -2),
                        item(b, either("transpose_b", "adj_y") ? -2 : -1)}));
}

outputs einsum_shape(operands const& in) {
  auto const sum = parse_einsum(in);
  integers batch;
  for (auto const& each : sum.ellipses) batch = broadcast(batch, each);
  integers shape;
  for (char const label : sum.result) {
    require(label == einsum::ellipsis || sum.sizes.contains(label));
    shape = joined(shape, label == einsum::ellipsis ? batch : integers{sum.sizes.at(label)});
  }
  return shaped(shape);
}

/// Slides a window over the first input. `window` has one size for each spatial axis.
outputs slide(operands const& in, integers const& window, std::optional<std::int64_t> channels) {
  auto shape = in.shape(0);
  require(shape.size() == window.size() + 2);
  auto const& stated = in.attributes();
  auto const strides = stated.list("strides");
  auto const dilations = stated.list("dilations");
  auto const margins = stated.list("explicit_paddings");
  for (std::int64_t axis = in.channels_come_first() ? 2 : 1; auto const width : window) {
    auto& size = shape[static_cast<std::size_t>(axis)];
    if (stated.text("padding") != "SAME") {
      size = minus(size, times(minus(width, 1), dilations.empty() ? 1 : item(dilations, axis)));
    }
    if (!margins.empty()) {
      size = plus(size, plus(item(margins, 2 * axis), item(margins, 2 * axis + 1)));
    }
    size = ceiling_quotient(size, item(strides, axis++));
  }
  if (channels) shape[in.channels_come_first() ? 1 : shape.size() - 1] = *channels;
  return shaped(shape);
}

outputs convolve(operands const& in) {
  auto const& filter = in.shape(1);
  auto const channels =
      times(item(filter, -1), in.op().starts_with("Depthwise") ? item(filter, -2) : 1);
  return slide(in, part(filter, 0, filter.size() - 2), channels);
}

outputs pool(operands const& in) {
  auto const window = in.attributes().list("ksize");
  require(window.size() > 2);
  return slide(in, in.channels_come_first() ? part(window, 2) : part(window, 1, window.size() - 1),
               std::nullopt);
}

outputs batch_norm(operands const& in) {
  bool const is_gradient = in.op().find("Grad") != std::string_view::npos;
  outputs made(5, {.shape = in[is_gradient ? 2 : 1].shape, .type = types::float32});
  made[0] = {.shape = in[0].shape};
  if (is_gradient) made[3].shape = made[4].shape = integers{0};
  // Scratch space, whose size only the kernel knows. It is empty on a CPU.
  if (in.op() == "FusedBatchNormV3") made.push_back({.shape = integers{0}, .type = types::float32});
  return made;
}

outputs top_k(operands const& in) {
  auto shape = in.shape(0);
  shape[axis_index(-1, shape.size())] = in.scalar(1);
  return {{.shape = shape}, {.shape = shape, .type = types::int32}};
}

void add_elementwise(shape_rules& rules) {
  rules.add(
      "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Elu Erf Erfc Exp Expm1 Floor Inv "
      "LeakyRelu Lgamma Log Log1p Neg Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin "
      "Sinh Softplus Softsign Sqrt Square Tan Tanh Softmax LogSoftmax ZerosLike OnesLike "
      "EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad "
      "SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad BiasAdd BiasAddV1 AddN ClipByValue "
      "Cumsum Cumprod Reverse ReverseV2 ReverseSequence LRN LRNGrad MatrixBandPart MaxPoolGrad "
      "MaxPool3DGrad Assign AssignAdd AssignSub ScatterAdd ScatterSub ScatterUpdate "
      "TensorScatterAdd TensorScatterUpdate ApplyAdadelta ApplyAdagrad ApplyAdam ApplyFtrl "
      "ApplyGradientDescent ApplyMomentum ApplyRMSProp FakeQuantWithMinMaxVars "
      "QuantizeAndDequantizeV2",
      [](auto const& in) { return like(in[0]); });
  rules.add("Select ResizeBilinearGrad", [](auto const& in) { return like(in[1]); });
  rules.add(
      "Atan2 Div DivNoNan Mod MulNoNan Pow RealDiv SquaredDifference TruncateDiv TruncateMod "
      "Xdivy Xlogy BitwiseAnd BitwiseOr BitwiseXor SelectV2",
      broadcast_inputs);
  rules.add(
      "Equal NotEqual Greater GreaterEqual Less LessEqual ApproximateEqual LogicalAnd LogicalOr "
      "LogicalNot IsFinite IsInf IsNan",
      [](auto const& in) {
        auto made = broadcast_inputs(in);
        made[0].type = types::boolean;
        return made;
      });
  using number = std::int64_t;
  rules.add("Add AddV2", arithmetic(plus));
  rules.add("Sub", arithmetic(minus));
  rules.add("Mul", arithmetic(times));
  rules.add("FloorDiv", arithmetic(floor_quotient));
  rules.add("FloorMod", arithmetic([](number a, number b) {
              return minus(a, times(floor_quotient(a, b), b));
            }));
  rules.add("Maximum", arithmetic([](number a, number b) { return std::max(a, b); }));
  rules.add("Minimum", arithmetic([](number a, number b) { return std::min(a, b); }));
}

/// The lists in which recurrent layers keep one tensor for each step.
void add_lists(shape_rules& rules) {
  auto const list_of = [](std::optional<integers> stacked) {
    return outputs{{.shape = integers{}, .held_shape = std::move(stacked), .type = types::variant}};
  };
  rules.add("TensorListFromTensor", [=](auto const& in) { return list_of(in[0].shape); });
  rules.add("TensorListReserve", [=](auto const& in) { return list_of(integers{in.scalar(1)}); });
  rules.add("TensorListSetItem", [=](auto const& in) {
    return list_of(joined({item(in[0].held_shape.value_or(integers{unknown}), 0)}, in.shape(2)));
  });
  rules.add("TensorListGetItem TensorListStack", [](auto const& in) {
    auto const stacked = in[0].held_shape.value_or(integers{});
    require(stacked.size() > 1);
    return outputs{{.shape = in.op() == "TensorListStack" ? stacked : part(stacked, 1),
                    .type = in.attributes().integer("element_dtype")}};
  });
}

void add_layers(shape_rules& rules) {
  rules.add("MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 SparseMatMul _FusedMatMul",
            matrix_product);
  rules.add("SparseTensorDenseMatMul", [](auto const& in) {
    return shaped({item(in.values(2), in.attributes().integer("adjoint_a")),
                   item(in.shape(3), in.attributes().integer("adjoint_b") != 0 ? 0 : 1)});
  });
  rules.add("Einsum", einsum_shape);
  rules.add("Conv2D Conv3D DepthwiseConv2dNative _FusedConv2D", convolve);
  rules.add(
      "Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput AvgPoolGrad "
      "AvgPool3DGrad",
      [](auto const& in) { return shaped(in.values(0)); });
  rules.add("Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter",
            [](auto const& in) { return shaped(in.values(1)); });
  rules.add("MaxPool MaxPool3D AvgPool AvgPool3D", pool);
  rules.add(
      "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 FusedBatchNormGrad FusedBatchNormGradV2 "
      "FusedBatchNormGradV3",
      batch_norm);
  rules.add("BiasAddGrad", [](auto const& in) {
    return shaped({item(in.shape(0), in.channels_come_first() ? 1 : -1)});
  });
  rules.add("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits",
            [](auto const& in) {
              return outputs{{.shape = integers{item(in.shape(0), 0)}}, {.shape = in.shape(0)}};
            });
  rules.add("ResizeBilinear ResizeBicubic ResizeNearestNeighbor CropAndResize", [](auto const& in) {
    bool const crops = in.op() == "CropAndResize";
    auto const size = in.values(crops ? 3 : 1);
    return outputs{{.shape = integers{item(in.shape(crops ? 1 : 0), 0), item(size, 0),
                                      item(size, 1), item(in.shape(0), 3)},
                    .type = in.op() == "ResizeNearestNeighbor" ? 0 : types::float32}};
  });
}

}  // namespace

void add_math_rules(shape_rules& rules) {
  add_elementwise(rules);
  add_layers(rules);
  add_lists(rules);
  rules.add("BroadcastGradientArgs", stretched_axes);
  rules.add("Sum Mean Prod Max Min All Any ArgMax ArgMin EuclideanNorm", reduce);
  rules.add("L2Loss", [](auto const&) { return shaped({}); });
  rules.add("TopKV2", top_k);
  rules.add("UnsortedSegmentSum", [](auto const& in) {
    return shaped(joined({in.scalar(2)}, part(in.shape(0), in.shape(1).size())));
  });
  rules.add(
      "NoOp Assert ControlTrigger AssignVariableOp AssignAddVariableOp AssignSubVariableOp "
      "ResourceScatterAdd ResourceScatterSub ResourceScatterUpdate ResourceApplyAdadelta "
      "ResourceApplyAdagrad ResourceApplyAdagradV2 ResourceApplyAdam ResourceApplyFtrl "
      "ResourceApplyGradientDescent ResourceApplyKerasMomentum ResourceApplyMomentum "
      "ResourceApplyRMSProp DisableCopyOnRead",
      [](auto const&) { return outputs{}; });
}

}  // namespace memprof::graph
