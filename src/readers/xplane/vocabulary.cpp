#include "readers/xplane/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace memprof::readers::xplane {
namespace {

constexpr auto event_roles = std::to_array<std::pair<std::string_view, event_role>>({
    {"MemoryAllocation", event_role::allocation},
    {"MemoryDeallocation", event_role::deallocation},
    {"ExecutorState::Process", event_role::executor},
    {"IteratorGetNextOp::DoCompute", event_role::iterator},
    {"IteratorGetNextAsOptionalOp::DoCompute", event_role::iterator},
    {"TraceContext", event_role::trace_context},
    {"BatchingSessionRun", event_role::batching_session},
    {"ProcessBatch", event_role::batch},
});

constexpr auto stat_roles = std::to_array<std::pair<std::string_view, stat_role>>({
    {"allocator_name", stat_role::allocator_name},
    {"index_on_host", stat_role::device_index},
    {"device_ordinal", stat_role::device_index},
    {"addr", stat_role::address},
    {"allocation_bytes", stat_role::size},
    {"requested_bytes", stat_role::requested},
    {"bytes_allocated", stat_role::counter},
    {"bytes_reserved", stat_role::stack_reserved},
    {"bytes_available", stat_role::available},
    {"peak_bytes_in_use", stat_role::lifetime_peak},
    {"fragmentation", stat_role::fragmentation},
    {"tf_op", stat_role::op},
    {"region_type", stat_role::region},
    {"shape", stat_role::shape},
    {"data_type", stat_role::data_type},
    {"group_id", stat_role::step},
    {"_pt", stat_role::producer_type},
    {"_p", stat_role::producer_id},
    {"_ct", stat_role::consumer_type},
    {"_c", stat_role::consumer_id},
    {"id", stat_role::run_id},
    {"iter_num", stat_role::iteration},
    {"_r", stat_role::root_level},
    {"program_id", stat_role::program_id},
    {"_a", stat_role::is_async},
});

constexpr auto data_types = std::to_array<std::string_view>({"INVALID",
                                                             "float",
                                                             "double",
                                                             "int32",
                                                             "uint8",
                                                             "int16",
                                                             "int8",
                                                             "string",
                                                             "complex64",
                                                             "int64",
                                                             "bool",
                                                             "qint8",
                                                             "quint8",
                                                             "qint32",
                                                             "bfloat16",
                                                             "qint16",
                                                             "quint16",
                                                             "uint16",
                                                             "complex128",
                                                             "half",
                                                             "resource",
                                                             "variant",
                                                             "uint32",
                                                             "uint64",
                                                             "float8_e5m2",
                                                             "float8_e4m3fn",
                                                             "float8_e4m3fnuz",
                                                             "float8_e4m3b11fnuz",
                                                             "float8_e5m2fnuz",
                                                             "int4",
                                                             "uint4"});

template <typename Role, std::size_t Size>
Role look_up(std::array<std::pair<std::string_view, Role>, Size> const& roles,
             std::string_view name) {
  auto const found = std::ranges::find(roles, name, &std::pair<std::string_view, Role>::first);
  return found == roles.end() ? Role::other : found->second;
}

event_role role_of_event(std::string_view name) {
  if (name.starts_with("InstantiatedCapturedFunction::Run")) return event_role::input_pipeline;
  if (is_jitted_function(name)) return event_role::jitted_function;
  if (name.starts_with('$')) return event_role::python_call;
  if (name.ends_with(module_run_suffix)) return event_role::module_run;
  return look_up(event_roles, name);
}

}  // namespace

bool is_jitted_function(std::string_view span) {
  return span.starts_with("PjitFunction(") || span.starts_with("JaxCompiledFunction(") ||
         span.starts_with("JaxPmapFunction(");
}

vocabulary::vocabulary(plane const& source, model::symbols& names) {
  for (auto const& [id, name, metadata] : source.event_names) {
    events.set(id,
               {names.frames.intern({.name = names.strings.intern(name)}), role_of_event(name)});
  }
  for (auto const& [id, name, metadata] : source.stat_names) {
    stats.set(id, {names.strings.intern(name), look_up(stat_roles, name), name});
  }
}

std::string data_type_name(std::int64_t type) {
  constexpr std::int64_t reference_offset = 100;
  bool const is_reference = type > reference_offset;
  auto const plain = is_reference ? type - reference_offset : type;
  auto const name = plain >= 0 && plain < std::ssize(data_types)
                        ? std::string{data_types[static_cast<std::size_t>(plain)]}
                        : "unknown dtype enum (" + std::to_string(plain) + ")";
  return is_reference ? name + "_ref" : name;
}

}  // namespace memprof::readers::xplane
