#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>

// The fields of XSpace that are read, as keys: number and wire type together.

namespace memprof::readers::xplane::key {

constexpr std::uint32_t varint(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t bytes(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}
constexpr std::uint32_t fixed64(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed64);
}

inline constexpr auto space_plane = bytes(1);
inline constexpr auto space_error = bytes(2);
inline constexpr auto space_warning = bytes(3);
inline constexpr auto space_hostname = bytes(4);

inline constexpr auto plane_id = varint(1);
inline constexpr auto plane_name = bytes(2);
inline constexpr auto plane_line = bytes(3);
inline constexpr auto plane_event_name = bytes(4);
inline constexpr auto plane_stat_name = bytes(5);
inline constexpr auto plane_stat = bytes(6);

inline constexpr auto map_key = varint(1);
inline constexpr auto map_value = bytes(2);
inline constexpr auto metadata_name = bytes(2);
inline constexpr auto metadata_stat = bytes(5);

inline constexpr auto line_id = varint(1);
inline constexpr auto line_name = bytes(2);
inline constexpr auto line_timestamp_ns = varint(3);
inline constexpr auto line_event = bytes(4);

inline constexpr auto event_id = varint(1);
inline constexpr auto event_offset_ps = varint(2);
inline constexpr auto event_duration_ps = varint(3);
inline constexpr auto event_stat = bytes(4);

inline constexpr auto stat_id = varint(1);
inline constexpr auto stat_double = fixed64(2);
inline constexpr auto stat_uint64 = varint(3);
inline constexpr auto stat_int64 = varint(4);
inline constexpr auto stat_string = bytes(5);
inline constexpr auto stat_bytes = bytes(6);
inline constexpr auto stat_reference = varint(7);

}  // namespace memprof::readers::xplane::key
