#pragma once

#include <iosfwd>
#include <span>

#include "analysis/upstream/xprof.hpp"
#include "memprof/plans.hpp"

namespace memprof::writers {

void write_text(std::ostream& out, result<pool_summary> const& answer);
void write_text(std::ostream& out, result<pool_live> const& answer);
void write_text(std::ostream& out, result<pool_timeline> const& answer);
void write_text(std::ostream& out, result<pool_blocks> const& answer);
void write_text(std::ostream& out, result<pool_sites> const& answer);
void write_text(std::ostream& out, result<pool_plan> const& answer);
void write_text(std::ostream& out, hardware const& answer);
void write_text(std::ostream& out, bench_result const& answer);

void write_json(std::ostream& out, result<pool_summary> const& answer);
void write_json(std::ostream& out, result<pool_live> const& answer);
void write_json(std::ostream& out, result<pool_timeline> const& answer);
void write_json(std::ostream& out, result<pool_blocks> const& answer);
void write_json(std::ostream& out, result<pool_sites> const& answer);
void write_json(std::ostream& out, result<pool_plan> const& answer);
void write_json(std::ostream& out, hardware const& answer);
void write_json(std::ostream& out, bench_result const& answer);

void write_csv(std::ostream& out, result<pool_summary> const& answer);
void write_csv(std::ostream& out, result<pool_live> const& answer);
void write_csv(std::ostream& out, result<pool_timeline> const& answer);
void write_csv(std::ostream& out, result<pool_blocks> const& answer);
void write_csv(std::ostream& out, result<pool_sites> const& answer);
void write_csv(std::ostream& out, result<pool_plan> const& answer);
void write_csv(std::ostream& out, hardware const& answer);
void write_csv(std::ostream& out, bench_result const& answer);

void write_xprof(std::ostream& out, std::span<analysis::xprof::allocator_profile const> profiles);

}  // namespace memprof::writers
