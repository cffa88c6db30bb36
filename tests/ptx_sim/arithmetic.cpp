// Instructions in which each lane computes on its own registers.

#include <functional>
#include <map>
#include <utility>

#include "ptx_sim/decoder.hpp"
#include "ptx_sim/integer_operations.hpp"
#include "ptx_sim/warp.hpp"

namespace ptx_sim {
namespace {

namespace op = operations;
using form_table = std::map<std::string_view, form>;

/// Turns a function of one lane's operands into an instruction.
template <auto Operation>
struct lanewise;

template <typename... Arguments, word (*Operation)(Arguments...)>
struct lanewise<Operation> {
  static void execute(warp& w, instruction const& in, lane_mask lanes) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      std::array const inputs{w.values(in.operands[1 + I]).data()...};
      w.assign(in.operands[0], lanes, [inputs](unsigned lane) {
        return Operation(static_cast<Arguments>(inputs[I][lane])...);
      });
    }(std::index_sequence_for<Arguments...>{});
  }

  static constexpr form value{execute, "v", {"vvvv", sizeof...(Arguments)}};
};

template <auto Operation>
constexpr form each = lanewise<Operation>::value;

/// Looking a lane's bit up, where a shift would do, lets loops over predicates vectorise.
constexpr row lane_bits = [] {
  row bits{};
  for (unsigned lane = 0; lane < warp_size; ++lane) bits[lane] = word{1} << lane;
  return bits;
}();

template <typename T, typename Relation>
void compare(warp& w, instruction const& in, lane_mask lanes) {
  row const& a = w.values(in.operands[1]);
  row const& b = w.values(in.operands[2]);
  word truths = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    bool const holds = Relation{}(static_cast<T>(a[lane]), static_cast<T>(b[lane]));
    truths |= lane_bits[lane] & op::negate(holds ? 1 : 0);
  }
  w.assign_truths(in.operands[0], lanes, static_cast<lane_mask>(truths));
}

void choose(warp& w, instruction const& in, lane_mask lanes) {
  row const& a = w.values(in.operands[1]);
  row const& b = w.values(in.operands[2]);
  word const truths = w.truths(in.operands[3]);
  w.assign(in.operands[0], lanes, [&](unsigned lane) {
    word const take_a = op::negate((truths & lane_bits[lane]) != 0 ? 1 : 0);
    return (a[lane] & take_a) | (b[lane] & ~take_a);
  });
}

template <word (*Operation)(word)>
void unary_logic(warp& w, instruction const& in, lane_mask lanes) {
  w.assign_truths(in.operands[0], lanes,
                  static_cast<lane_mask>(Operation(w.truths(in.operands[1]))));
}

template <word (*Operation)(word, word)>
void binary_logic(warp& w, instruction const& in, lane_mask lanes) {
  word const truths = Operation(w.truths(in.operands[1]), w.truths(in.operands[2]));
  w.assign_truths(in.operands[0], lanes, static_cast<lane_mask>(truths));
}

/// One step of a multi-word sum or difference.
template <typename T, typename Operation, bool CarryIn, bool CarryOut>
void with_carry(warp& w, instruction const& in, lane_mask lanes) {
  using digit = std::make_unsigned_t<T>;
  constexpr operand carry{operand_kind::predicate, carry_predicate};
  row const& a = w.values(in.operands[1]);
  row const& b = w.values(in.operands[2]);
  row& out = w.variables[in.operands[0].index];
  lane_mask carries = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    __uint128_t result = static_cast<digit>(a[lane]);
    result = Operation{}(result, static_cast<digit>(b[lane]));
    if (CarryIn && has_lane(w.truths(carry), lane)) result = Operation{}(result, 1U);
    if (result >> op::bits<T> != 0) carries |= 1U << lane;
    out[lane] = static_cast<word>(result);
  });
  if (CarryOut) w.assign_truths(carry, lanes, carries);
}

template <typename T, unsigned Parts>
void pack(warp& w, instruction const& in, lane_mask lanes) {
  constexpr unsigned part_bits = op::bits<T> / Parts;
  std::array<word const*, Parts> parts{};
  for (unsigned i = 0; i < Parts; ++i) parts[i] = w.values(in.operands[1 + i]).data();
  w.assign(in.operands[0], lanes, [parts](unsigned lane) {
    word whole = 0;
    for (unsigned i = 0; i < Parts; ++i) {
      whole |= (parts[i][lane] & op::low_bits(part_bits)) << i * part_bits;
    }
    return whole;
  });
}

template <typename T, unsigned Parts>
void unpack(warp& w, instruction const& in, lane_mask lanes) {
  row const& whole = w.values(in.operands[Parts]);
  for (unsigned i = 0; i < Parts; ++i) {
    unsigned const shift = i * op::bits<T> / Parts;
    w.assign(in.operands[i], lanes, [&](unsigned lane) { return whole[lane] >> shift; });
  }
}

template <typename T>
form_table typed_forms() {
  using unsigned_t = std::make_unsigned_t<T>;
  return {
      {"mov", each<op::move>},
      {"add", each<op::add>},
      {"sub", each<op::subtract>},
      {"neg", each<op::negate>},
      {"abs", each<op::absolute<T>>},
      {"min", each<op::minimum<T>>},
      {"max", each<op::maximum<T>>},
      {"mul.lo", each<op::multiply<unsigned_t>>},
      {"mul.wide", each<op::multiply<T>>},
      {"mul.hi", each<op::multiply_high<T>>},
      {"mad.lo", each<op::multiply_add<unsigned_t>>},
      {"mad.wide", each<op::multiply_add<T>>},
      {"mad.hi", each<op::multiply_high_add<T>>},
      {"div", each<op::divide<T>>},
      {"rem", each<op::remainder<T>>},
      {"add.cc", {with_carry<unsigned_t, std::plus<>, false, true>, "v", "vv"}},
      {"addc", {with_carry<unsigned_t, std::plus<>, true, false>, "v", "vv"}},
      {"addc.cc", {with_carry<unsigned_t, std::plus<>, true, true>, "v", "vv"}},
      {"sub.cc", {with_carry<unsigned_t, std::minus<>, false, true>, "v", "vv"}},
      {"subc", {with_carry<unsigned_t, std::minus<>, true, false>, "v", "vv"}},
      {"subc.cc", {with_carry<unsigned_t, std::minus<>, true, true>, "v", "vv"}},
      {"and", each<op::bit_and>},
      {"or", each<op::bit_or>},
      {"xor", each<op::bit_xor>},
      {"not", each<op::bit_not>},
      {"shl", each<op::shift_left>},
      {"shr", each<op::shift_right<T>>},
      {"shf.l.wrap", each<op::funnel_shift<true, false>>},
      {"shf.l.clamp", each<op::funnel_shift<true, true>>},
      {"shf.r.wrap", each<op::funnel_shift<false, false>>},
      {"shf.r.clamp", each<op::funnel_shift<false, true>>},
      {"popc", each<op::count_ones<unsigned_t>>},
      {"clz", each<op::count_leading_zeros<unsigned_t>>},
      {"bfind", each<op::find_highest_bit<T, false>>},
      {"bfind.shiftamt", each<op::find_highest_bit<T, true>>},
      {"brev", each<op::reverse_bits<unsigned_t>>},
      {"bfe", each<op::extract_field<T>>},
      {"bfi", each<op::insert_field>},
      {"bmsk.clamp", each<op::clamped_bit_mask>},
      {"prmt", each<op::permute_bytes>},
      {"selp", {choose, "v", "vvp"}},
      {"setp.eq", {compare<unsigned_t, std::equal_to<>>, "p", "vv"}},
      {"setp.ne", {compare<unsigned_t, std::not_equal_to<>>, "p", "vv"}},
      {"setp.lt", {compare<T, std::less<>>, "p", "vv"}},
      {"setp.le", {compare<T, std::less_equal<>>, "p", "vv"}},
      {"setp.gt", {compare<T, std::greater<>>, "p", "vv"}},
      {"setp.ge", {compare<T, std::greater_equal<>>, "p", "vv"}},
  };
}

std::optional<form> look_up(form_table const& table, std::string_view stem) {
  auto const found = table.find(stem);
  if (found == table.end()) return std::nullopt;
  return found->second;
}

template <typename T>
std::optional<form> decode_typed(std::string_view stem, operand_shape shape) {
  if constexpr (sizeof(T) == 1) {
    return std::nullopt;  // Only loads, stores and conversions take 8-bit types.
  } else {
    using unsigned_t = std::make_unsigned_t<T>;
    if (stem == "mov") {
      if (shape.first_width == 2) return form{unpack<unsigned_t, 2>, "vv", "v"};
      if (shape.first_width == 4) return form{unpack<unsigned_t, 4>, "vvvv", "v"};
      if (shape.count == 3) return form{pack<unsigned_t, 2>, "v", "vv"};
      if (shape.count == 5) return form{pack<unsigned_t, 4>, "v", "vvvv"};
    }
    static form_table const table = typed_forms<T>();
    return look_up(table, stem);
  }
}

}  // namespace

std::optional<form> decode_arithmetic(opcode const& code, operand_shape shape) {
  if (code.types.empty()) {
    static form_table const predicate_forms{
        {"mov.pred", {unary_logic<op::move>, "p", "p"}},
        {"not.pred", {unary_logic<op::bit_not>, "p", "p"}},
        {"and.pred", {binary_logic<op::bit_and>, "p", "pp"}},
        {"or.pred", {binary_logic<op::bit_or>, "p", "pp"}},
        {"xor.pred", {binary_logic<op::bit_xor>, "p", "pp"}},
    };
    return look_up(predicate_forms, code.stem);
  }
  if (code.types.size() == 1) {
    return with_type(code.types[0],
                     [&]<typename T>(T) { return decode_typed<T>(code.stem, shape); });
  }
  if (code.stem != "cvt" || code.types.size() != 2) return std::nullopt;
  return with_type(code.types[0], [&]<typename To>(To) {
    return with_type(code.types[1],
                     []<typename From>(From) { return each<op::convert<To, From>>; });
  });
}

}  // namespace ptx_sim
