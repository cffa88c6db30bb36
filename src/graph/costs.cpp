#include "graph/costs.hpp"

#include <cmath>

#include "graph/einsum.hpp"
#include "model/event_table.hpp"

namespace memprof::graph {
namespace {

/// These become times, never sizes, so they may be rounded.
struct effort {
  double operations = 0;
  std::optional<double> bytes{};  ///< If not all inputs and outputs.
  std::optional<std::int64_t> fixed_ns{};
};

using cost_rules = rule_table<effort>;

constexpr double rsqrt_operations = 5;

double count(tensor const& each) { return static_cast<double>(each.elements()); }
double bytes(tensor const& each) { return static_cast<double>(each.bytes()); }
double at_least_one(std::int64_t size) { return size == unknown ? 1 : static_cast<double>(size); }

double extent(tensor const& each, std::int64_t axis) {
  return each.shape ? at_least_one(item(*each.shape, axis)) : 1;
}

double widest(operands const& in) {
  auto most = count(in.result());
  for (std::size_t i = 0; i < in.size(); ++i) most = std::max(most, count(in[i]));
  return most;
}

/// One operation on each output element for each operator that was fused in.
double fused_operations(operands const& in) {
  auto const* const fused = in.attributes().find("fused_ops");
  return fused ? count(in.result()) * static_cast<double>(fused->texts.size()) : 0;
}

effort matrix_product_effort(operands const& in) {
  bool const flipped =
      in.attributes().integer("transpose_a") != 0 || in.attributes().integer("adj_x") != 0;
  return {2 * count(in.result()) * extent(in[0], flipped ? -2 : -1) + fused_operations(in)};
}

/// Each element of the sparse matrix meets one row of the dense one.
effort sparse_product(operands const& in) {
  auto const met = count(in[1]) * extent(in.result(), -1);
  return {2 * met, met * static_cast<double>(in[3].element_bytes()) + bytes(in[0]) + bytes(in[1]) +
                       bytes(in[2]) + bytes(in.result())};
}

effort einsum_product(operands const& in) {
  auto const sum = parse_einsum(in);
  auto operations = 2 * count(in.result());
  for (auto const& [label, size] : sum.sizes) {
    if (sum.result.find(label) == std::string::npos) operations *= at_least_one(size);
  }
  return {operations};
}

/// A convolution and both of its gradients do the same work.
effort convolution(operands const& in) {
  auto const has = [&](std::string_view word) {
    return in.op().find(word) != std::string_view::npos;
  };
  auto const& image = has("Backprop") ? in[2] : in.result();
  auto const& filter = has("BackpropFilter") ? in.result() : in[1];
  auto const channels = extent(filter, -1) * (has("Depthwise") ? extent(filter, -2) : 1);
  return {2 * count(image) * count(filter) / std::max(channels, 1.0) + fused_operations(in)};
}

struct window {
  explicit window(operands const& in)
      : sizes{in.attributes().list("ksize")},
        strides{in.attributes().list("strides")},
        area{static_cast<double>(product(sizes))} {}

  bool overlaps() const { return !std::ranges::equal(sizes, strides, std::less_equal{}); }

  integers sizes;
  integers strides;
  double area;
};

effort pooling(operands const& in) {
  window const moved{in};
  auto const each = in.op().starts_with("Avg") ? moved.area : std::max(moved.area - 1, 1.0);
  effort made{count(in.result()) * each};
  // Rows that a long stride steps over are not read.
  auto const rows = in.channels_come_first() ? 2 : 1;
  if (auto const height = item(moved.sizes, rows); height < item(moved.strides, rows)) {
    auto const read = static_cast<double>(height) * extent(in.result(), rows);
    made.bytes = bytes(in[0]) / std::max(extent(in[0], rows), 1.0) * read + bytes(in.result());
  }
  return made;
}

effort max_pool_gradient(operands const& in) {
  window const moved{in};
  return {count(in[1]) * (moved.area - 1) + count(in[0]) * (moved.overlaps() ? 2 : 1),
          bytes(in[0]) + bytes(in[2]) + bytes(in.result())};
}

effort average_pool_gradient(operands const& in) {
  window const moved{in};
  return {count(in.result()) + count(in[1]) * (moved.overlaps() ? moved.area + 1 : 1)};
}

effort batch_norm_effort(operands const& in) {
  if (in.attributes().integer("is_training", 1) == 0) {
    return {2 * count(in[0]), 2 * bytes(in[0]) + 4 * bytes(in[1])};
  }
  return {4 * count(in[0]) + (6 + rsqrt_operations) * count(in[1]),
          3 * bytes(in[0]) + 6 * bytes(in[1])};
}

effort batch_norm_gradient(operands const& in) {
  return {11 * count(in[1]) + (5 + rsqrt_operations) * count(in[2]),
          4 * bytes(in[1]) + 4 * bytes(in[2])};
}

/// Only what is picked is read. The first `indices` inputs after the data say what that is.
cost_rules::rule picking(std::size_t indices) {
  return [indices](operands const& in) {
    auto moved = 2 * bytes(in.result());
    for (std::size_t i = 1; i <= indices; ++i) moved += count(in[i]);
    return effort{count(in.result()), moved};
  };
}

/// Only the rows that are updated are read and written.
effort scatter(operands const& in) { return {count(in[2]), 3 * bytes(in[2]) + bytes(in[1])}; }

/// Work for each element, for each pixel or row of a crop, and for each box.
effort crop_and_resize(operands const& in) {
  bool const takes_nearest = in.attributes().text("method") == "nearest";
  auto const boxes = extent(in.result(), 0);
  auto const rows = boxes * extent(in.result(), 1);
  auto const pixels = rows * extent(in.result(), 2);
  return {28 * boxes + (takes_nearest ? count(in.result()) + 6 * pixels + 4 * rows
                                      : 13 * count(in.result()) + 7 * (pixels + rows))};
}

/// Operations for each element, as measured from TensorFlow 2.19's simulator.
void add_elementwise(cost_rules& rules) {
  auto const add = [&](double each, std::string_view ops) {
    rules.add(ops, [each](auto const& in) { return effort{each * widest(in)}; });
  };
  add(1,
      "Add AddV2 All ApproximateEqual ArgMax BiasAdd Cast Ceil Equal Erf Erfc Floor Greater "
      "GreaterEqual InvGrad Less LessEqual Lgamma LogicalAnd LogicalNot LogicalOr Max Maximum Min "
      "Minimum Mul Neg NotEqual Prod Relu Relu6 ReluGrad Rint Round Select SelectV2 Square Sub Sum "
      "TopKV2 Where QuantizedAdd QuantizedBiasAdd QuantizedMul");
  add(2, "SquaredDifference");
  add(3, "Sign");
  add(4, "Inv Reciprocal");
  add(rsqrt_operations, "Acos Asin Atan Cos Rsqrt Sin Tan");
  add(8, "FloorMod Mod Sqrt TruncateMod");
  add(14, "Div Exp Expm1 FloorDiv RealDiv TruncateDiv");
  add(19, "Atan2");
  add(22, "Tanh");
  add(27, "Log Log1p");
  add(40, "Sigmoid");
}

cost_rules make_rules() {
  cost_rules rules;
  add_elementwise(rules);
  rules.add("NoOp GuaranteeConst", [](auto const&) { return effort{.fixed_ns = 0}; });
  rules.add(
      "Const Variable VariableV2 AutoReloadVariable VarHandleOp ReadVariableOp Placeholder "
      "Identity IdentityN RefIdentity StopGradient PreventGradient Reshape _Send _Recv Switch "
      "Merge Enter Exit NextIteration Rank Shape ShapeN Size",
      [](auto const&) { return effort{.fixed_ns = 1}; });
  rules.add(
      "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 SparseMatMul QuantizedMatMul _FusedMatMul",
      matrix_product_effort);
  rules.add("SparseTensorDenseMatMul", sparse_product);
  rules.add("Einsum XlaEinsum", einsum_product);
  rules.add(
      "Conv2D Conv2DBackpropInput Conv2DBackpropFilter Conv3D Conv3DBackpropInputV2 "
      "Conv3DBackpropFilterV2 DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput "
      "DepthwiseConv2dNativeBackpropFilter QuantizedConv2D _FusedConv2D",
      convolution);
  rules.add("MaxPool AvgPool", pooling);
  rules.add("MaxPoolGrad", max_pool_gradient);
  rules.add("AvgPoolGrad", average_pool_gradient);
  rules.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", batch_norm_effort);
  rules.add("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", batch_norm_gradient);
  rules.add("Softmax",
            [](auto const& in) { return effort{16 * count(in[0]) + 4 * extent(in[0], 0)}; });
  rules.add("AddN", [](auto const& in) {
    return effort{widest(in) * (static_cast<double>(in.size()) - 1)};
  });
  rules.add("AssignAddVariableOp AssignSubVariableOp",
            [](auto const& in) { return effort{count(in[1])}; });
  rules.add("Gather GatherV2 GatherNd", picking(1));
  rules.add("Slice", picking(2));
  rules.add("StridedSlice", picking(3));
  rules.add("ScatterAdd ScatterDiv ScatterMax ScatterMin ScatterMul ScatterSub ScatterUpdate",
            scatter);
  // Three interpolations of three operations each.
  rules.add("ResizeBilinear", [](auto const& in) { return effort{9 * count(in.result())}; });
  rules.add("CropAndResize", crop_and_resize);
  return rules;
}

effort effort_of(operands const& in) {
  static auto const rules = make_rules();
  auto const* const rule = rules.find(in.op());
  try {
    return rule ? (*rule)(in) : effort{};
  } catch (cannot_tell const&) {
    return {};
  }
}

std::int64_t whole_ns(double amount, double per_ns) {
  constexpr auto limit = static_cast<double>(model::magnitude_limit);
  auto const time = std::ceil(amount / per_ns);
  return time > 0 ? static_cast<std::int64_t>(std::min(time, limit)) : 0;
}

}  // namespace

duration estimate(std::span<node const> nodes, node const& one, device_speed speed) {
  operands const in{nodes, one};
  auto const needed = effort_of(in);
  if (needed.fixed_ns) return {*needed.fixed_ns, 0};
  double all_bytes = 0;
  for (std::size_t i = 0; i < in.size(); ++i) all_bytes += bytes(in[i]);
  for (auto const& each : one.outputs) all_bytes += bytes(each);
  return {whole_ns(needed.operations, speed.operations_per_ns),
          whole_ns(needed.bytes.value_or(all_bytes), speed.bytes_per_ns)};
}

}  // namespace memprof::graph
