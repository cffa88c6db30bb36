#include "readers/hlo/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "memprof/errors.hpp"
#include "readers/hlo/fields.hpp"
#include "readers/hlo/schema.hpp"

namespace memprof::readers::hlo {
namespace {

using model::stack_id;
using model::string_id;

/// How far a search for a source line goes. It also ends any cycle.
constexpr int max_hops = 32;

struct element_type {
  std::string_view name;
  int bits = 0;
};

/// By the value of XLA's `PrimitiveType`.
constexpr auto element_types = std::to_array<element_type>(
    {{"unknown"},       {"pred", 8},       {"s8", 8},     {"s16", 16},
     {"s32", 32},       {"s64", 64},       {"u8", 8},     {"u16", 16},
     {"u32", 32},       {"u64", 64},       {"f16", 16},   {"f32", 32},
     {"f64", 64},       {"tuple"},         {"opaque"},    {"c64", 64},
     {"bf16", 16},      {"token"},         {"c128", 128}, {"f8e5m2", 8},
     {"f8e4m3fn", 8},   {"s4", 4},         {"u4", 4},     {"f8e4m3b11fnuz", 8},
     {"f8e5m2fnuz", 8}, {"f8e4m3fnuz", 8}, {"s2", 2},     {"u2", 2},
     {"f8e4m3", 8},     {"f8e3m4", 8},     {"s1", 1},     {"u1", 1},
     {"f4e2m1fn", 4},   {"f8e8m0fnu", 8},  {"buffer"},    {"f6e3m2fn", 6},
     {"f6e2m3fn", 6}});

constexpr auto movers = std::to_array<std::string_view>(
    {"bitcast", "broadcast", "convert", "copy", "copy-done", "copy-start", "get-tuple-element",
     "pad", "reshape", "slice", "transpose"});

std::optional<std::int64_t> bytes_needed(element_type type,
                                         std::span<std::int64_t const> dimensions) {
  if (type.bits == 0) return std::nullopt;
  std::int64_t bits = type.bits;
  for (auto const length : dimensions) {
    if (length < 0 || __builtin_mul_overflow(bits, length, &bits)) return std::nullopt;
  }
  return bits / 8 + (bits % 8 == 0 ? 0 : 1);
}

/// The entry of a table whose ids count from 1; empty for id 0.
std::string_view look_up(std::span<std::string_view const> table, std::int64_t id) {
  if (id < 0 || id > std::ssize(table)) throw input_error{"a stack frame refers to nothing"};
  return id == 0 ? std::string_view{} : table[static_cast<std::size_t>(id - 1)];
}

}  // namespace

program::program(std::string_view module, model::symbols& names)
    : _names{names}, _entry{number_of(module, key::module_entry)} {
  for_each(module, key::module_computation, [&](std::string_view body) {
    auto const id = number_of(body, key::computation_id);
    auto const begin = _instructions.size();
    for_each(body, key::computation_instruction, [&](std::string_view encoded) {
      auto const name = bytes_of(encoded, key::instruction_name);
      _by_id[number_of(encoded, key::instruction_id)] = _by_name[name] = _instructions.size();
      _instructions.push_back({encoded, name, bytes_of(encoded, key::instruction_opcode), id});
    });
    _computations[id] = {number_of(body, key::computation_root), nullptr, begin,
                         _instructions.size()};
  });
  for (auto const& each : _instructions) {
    if (each.opcode != "fusion") continue;
    for (auto const callee : numbers_of(each.encoded, key::instruction_callees)) {
      if (_computations.contains(callee)) _computations[callee].fusion = &each;
    }
  }
  read_stacks(bytes_of(module, key::module_frames));
}

void program::read_stacks(std::string_view tables) {
  auto const files = all_of(tables, key::frames_file);
  auto const functions = all_of(tables, key::frames_function);
  auto const locations = all_of(tables, key::frames_location);
  for_each(tables, key::frames_frame, [&](std::string_view frame) {
    auto const location = look_up(locations, number_of(frame, key::frame_location));
    auto const parent = static_cast<std::size_t>(number_of(frame, key::frame_parent));
    if (parent >= _stacks.size()) throw input_error{"a stack frame comes before its caller"};
    _stacks.push_back(_names.push(
        _stacks[parent],
        {_names.strings.intern(look_up(functions, number_of(location, key::location_function))),
         _names.strings.intern(look_up(files, number_of(location, key::location_file))),
         static_cast<std::uint32_t>(number_of(location, key::location_line))}));
  });
}

instruction const* program::find(std::int64_t id) const {
  auto const found = _by_id.find(id);
  return found == _by_id.end() ? nullptr : &_instructions[found->second];
}

instruction const* program::find(std::string_view name) const {
  auto const found = _by_name.find(name);
  return found == _by_name.end() ? nullptr : &_instructions[found->second];
}

array_shape program::shape_of(value const& of) {
  auto shape = bytes_of(of.source->encoded, key::instruction_shape);
  for (auto const member : of.index) {
    auto const [known, is_new] = _tuple_members.try_emplace(shape.data());
    if (is_new) known->second = all_of(shape, key::shape_member);
    if (member < 0 || member >= std::ssize(known->second)) {
      throw input_error{"a buffer is not part of its instruction's shape"};
    }
    shape = known->second[static_cast<std::size_t>(member)];
  }
  auto const code = static_cast<std::size_t>(number_of(shape, key::shape_type));
  auto const type = element_types[code < element_types.size() ? code : 0];
  auto const dimensions = numbers_of(shape, key::shape_dimensions);
  return {type.name, fmt::format("[{}]", fmt::join(dimensions, ",")),
          bytes_needed(type, dimensions)};
}

model::site program::stated_site(instruction const& of) {
  auto const metadata = bytes_of(of.encoded, key::instruction_metadata);
  auto const op = bytes_of(metadata, key::metadata_op);
  model::site site{.op = _names.strings.intern(op)};
  auto const frame = static_cast<std::size_t>(number_of(metadata, key::metadata_frame));
  if (frame < _stacks.size()) site.stack = _stacks[frame];
  auto const file = bytes_of(metadata, key::metadata_file);
  if (site.stack == stack_id::empty && !file.empty()) {
    // Such files do not name the function, so the primitive stands in for it.
    site.stack =
        _names.push(stack_id::empty,
                    {_names.strings.intern(op.empty() ? of.opcode : op.substr(op.rfind('/') + 1)),
                     _names.strings.intern(file),
                     static_cast<std::uint32_t>(number_of(metadata, key::metadata_line))});
  }
  return site;
}

std::span<std::int64_t const> program::operands(instruction const& of) {
  auto const [known, is_new] = _operands.try_emplace(&of);
  if (is_new) known->second = numbers_of(of.encoded, key::instruction_operands);
  return known->second;
}

instruction const* program::operand(instruction const& of, std::int64_t number) {
  auto const ids = operands(of);
  return number >= 0 && number < std::ssize(ids) ? find(ids[static_cast<std::size_t>(number)])
                                                 : nullptr;
}

program::computation const* program::body_of(instruction const& fusion) const {
  if (fusion.opcode != "fusion") return nullptr;
  auto const callees = numbers_of(fusion.encoded, key::instruction_callees);
  auto const found = callees.empty() ? _computations.end() : _computations.find(callees.front());
  return found == _computations.end() ? nullptr : &found->second;
}

instruction const* program::fused_root(value const& of) {
  auto const* const body = body_of(*of.source);
  auto const* const root = body ? find(body->root) : nullptr;
  return root && root->opcode == "tuple" && !of.index.empty() ? operand(*root, of.index.front())
                                                              : root;
}

instruction const* program::moved_by(instruction const& mover) {
  if (mover.opcode == "fusion") return fused_root({&mover});
  if (mover.opcode == "parameter") {
    auto const* const fusion = _computations.at(mover.computation).fusion;
    return fusion ? operand(*fusion, number_of(mover.encoded, key::instruction_parameter))
                  : nullptr;
  }
  return std::ranges::find(movers, mover.opcode) == movers.end() ? nullptr : operand(mover, 0);
}

model::site program::any_site_within(instruction const& fusion) {
  auto const* const body = body_of(fusion);
  if (!body) return {};
  auto const fused = std::span{_instructions}.subspan(body->begin, body->end - body->begin);
  for (auto const& each : fused | std::views::reverse | std::views::take(max_hops)) {
    if (auto const site = stated_site(each); site.stack != stack_id::empty) return site;
  }
  return {};
}

model::site program::site_of(value const& of) {
  // Each output of a fusion has its own line.
  auto const* const output = of.index.empty() ? nullptr : fused_root(of);
  if (output) {
    if (auto const site = stated_site(*output); site.stack != stack_id::empty) return site;
  }
  model::site nearest;
  auto const* at = of.source;
  for (int hops = 0; at && hops < max_hops; ++hops, at = moved_by(*at)) {
    auto const site = stated_site(*at);
    if (site.stack != stack_id::empty) return site;
    if (nearest.op == string_id::empty) nearest = site;
  }
  auto const within = any_site_within(*of.source);
  return within.stack == stack_id::empty ? nearest : within;
}

std::optional<model::site> program::site_of_slice(value const& of) {
  auto const* update = of.source->opcode == "fusion" ? fused_root(of) : of.source;
  if (update && update->opcode == "bitcast") update = operand(*update, 0);
  if (!update || update->opcode != "dynamic-update-slice") return std::nullopt;
  // The slice is reshaped on the way, by code that has the line of the update itself.
  auto const own = stated_site(*update).stack;
  auto const* at = operand(*update, 1);
  for (int hops = 0; at && hops < max_hops; ++hops, at = moved_by(*at)) {
    auto const site = stated_site(*at);
    if (site.stack != stack_id::empty && site.stack != own) return site;
  }
  return site_of(of);
}

}  // namespace memprof::readers::hlo
