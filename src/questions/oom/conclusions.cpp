#include "questions/oom/fields.hpp"
#include "questions/oom/logs/logs.hpp"
#include "questions/oom/verdict.hpp"
#include "render/text/purposes.hpp"

namespace memprof {

using namespace questions;

namespace {

std::string describe_fragments(failed_allocation const& failure) {
  auto const idle = format_bytes(*failure.fragmented_bytes);
  auto const left = narrow_margin(failure);
  auto const margin =
      left ? fmt::format(
                 " But the device was nearly full too: with no hole at all, {} would be left.",
                 format_bytes(*left))
           : "";
  if (failure.is_only_logged && failure.logged->source > log_source::pytorch_old &&
      !failure.largest_hole_bytes)
    return fmt::format("Memory was fragmented: {} lay idle, but not in one piece.{}", idle, margin);
  if (!failure.largest_hole_bytes) {
    return fmt::format(
        "Memory was fragmented, or held for other streams or CUDA graphs: the allocator had {} "
        "that no tensor used.{}{}",
        idle, failure.is_only_logged ? " A log cannot tell which." : "", margin);
  }
  if (failure.hole == closed_hole::during_capture) {
    return fmt::format(
        "{} lay idle in the cache, which cannot be released while a CUDA graph is captured.", idle);
  }
  bool const hole_fits = failure.largest_hole_bytes >= failure.requested_bytes;
  return fmt::format("Memory was fragmented: {} lay idle, {} {}{}.{}", idle,
                     hole_fits ? "and a hole of" : "but the largest hole was",
                     format_bytes(*failure.largest_hole_bytes),
                     hole_fits ? " was large enough, but not open to this request" : "", margin);
}

/// For a message that does not state the live bytes, or of an allocator with a limit of its own.
std::optional<std::string> describe_logged_room(failed_allocation const& failure,
                                                pool_ooms const& pool) {
  if (!failure.is_only_logged) return std::nullopt;
  auto const& message = *failure.logged;
  if (message.source == log_source::xla_tpu && failure.fragmented_bytes)
    return fmt::format("The device was full: only {} was free.",
                       format_bytes(*failure.fragmented_bytes));
  if (!pool.capacity_bytes) return std::nullopt;
  auto const room = format_bytes(*pool.capacity_bytes);
  if (message.program_bytes >= pool.capacity_bytes) {
    return fmt::format("The compiled program needs {} in all, and there is room for {}.",
                       format_bytes(*message.program_bytes), room);
  }
  if (message.source <= log_source::pytorch_async || !failure.knows_live_bytes ||
      failure.requested_bytes > pool.capacity_bytes)
    return std::nullopt;
  return fmt::format("The allocator was full: {} was live, of its limit of {}.",
                     format_bytes(failure.live_bytes), room);
}

std::string describe_full(failed_allocation const& failure, pool_ooms const& pool) {
  if (auto text = describe_logged_room(failure, pool)) return *text;
  if (pool.capacity_bytes && failure.requested_bytes > pool.capacity_bytes) {
    return fmt::format("That is more than the whole device, which has {}.",
                       format_bytes(*pool.capacity_bytes));
  }
  auto text = fmt::format("The device was full: {} was live", format_bytes(failure.live_bytes));
  if (failure.outside_bytes > failure.live_bytes / 4) {
    return fmt::format("{}, and {} was taken outside the allocator.", text,
                       format_bytes(*failure.outside_bytes));
  }
  if (failure.reserved_bytes && failure.device_free_bytes) {
    if (auto const room = *failure.reserved_bytes + *failure.device_free_bytes;
        failure.requested_bytes > room) {
      return fmt::format("That is more than the {} that was reserved or free.", format_bytes(room));
    }
  }
  if (failure.is_only_logged && failure.requested_bytes > failure.live_bytes)
    return fmt::format("It did not fit beside the {} that was live.",
                       format_bytes(failure.live_bytes));
  if (failure.sites && !failure.sites->empty() && failure.sites->front().kind == row_kind::site) {
    auto const& top = failure.sites->front();
    text += fmt::format(", {} of it from {}", format_share(top.bytes, failure.live_bytes),
                        for_terminal(top.site));
  }
  return text + (tells_much(failure.purpose)
                     ? fmt::format(". It was {}.", name_shares(*failure.purpose))
                     : ".");
}

std::string why_unknown(failed_allocation const& failure) {
  if (failure.logged && failure.logged->source == log_source::driver)
    return "the driver refused a call from outside the framework's allocator, and gives no figures";
  if (failure.requested_bytes <= 0) return "it lacks the size of the request";
  if (!failure.knows_live_bytes) return "it does not say what was in use";
  if (!failure.reserved_bytes) return "it does not say what the allocator had reserved";
  if (!failure.device_free_bytes) return "it does not say what the device had free";
  if (has_unexplained_outside(failure) && failure.device_free_bytes < failure.requested_bytes) {
    return fmt::format(
        "only {} was live, and it does not say who held the {} outside the allocator",
        format_bytes(failure.live_bytes), format_bytes(*failure.outside_bytes));
  }
  return failure.logged && failure.logged->source > log_source::pytorch_old
             ? "the allocator was under its limit, so the card itself may have been full"
             : "it shows enough free memory and no limit, as happens on Windows, on shared or "
               "virtual GPUs, and when another process frees memory just then";
}

std::string describe_verdict(located_failure found) {
  auto const& failure = *found.failure;
  switch (failure.verdict) {
    case oom_verdict::fragmented: return describe_fragments(failure);
    case oom_verdict::awaiting_free:
      if (failure.hole == closed_hole::freed_too_late) {
        return "Freed memory was not yet usable: a hole that fits was still waiting for another "
               "stream when the request was made.";
      }
      return fmt::format("Freed memory was not yet usable: {} was waiting for another stream.",
                         format_bytes(*failure.awaiting_free_bytes));
    case oom_verdict::private_pool:
      return fmt::format("Private pools, those of CUDA graphs or of MemPools, held {} idle.",
                         format_bytes(*failure.private_pool_bytes));
    case oom_verdict::full: return describe_full(failure, *found.pool);
    case oom_verdict::capped:
      return fmt::format(
          "The process was capped: the device had {} free, but the allocator stopped at {}{}.",
          format_bytes(*failure.device_free_bytes),
          format_bytes(failure.reserved_bytes.value_or(failure.live_bytes)),
          failure.logged ? ", under a limit of " + optional_bytes(failure.logged->allowed_bytes)
                         : "");
    case oom_verdict::other_process:
      return fmt::format("Other processes held {} of the device's {}, and this one had {} live.",
                         format_bytes(*failure.logged->other_process_bytes),
                         format_bytes(*found.pool->capacity_bytes),
                         format_bytes(failure.live_bytes));
    default:
      return fmt::format("The {} cannot tell why: {}.", failure.is_only_logged ? "log" : "file",
                         why_unknown(failure));
  }
}

std::string name_failure(trace_list const& traces, std::span<located_failure const> failures,
                         located_failure leading) {
  auto const& [trace, pool, failure] = leading;
  auto const request = failure->requested_bytes
                           ? "request for " + format_bytes(*failure->requested_bytes)
                           : "request";
  auto where = traces.name_pool(*trace, pool->name);
  if (failure->purpose && failure->purpose->during != phase::unknown)
    where += fmt::format(", {}", in_phase(failure->purpose->during));
  if (failures.size() == 1) return fmt::format("A {} failed on {}.", request, where);
  auto const count = format_count(std::ssize(failures), "allocation");
  if (failure != failures.front().failure && !failure->is_only_logged) {
    return fmt::format("{} failed. The run went on until a {} on {}, by {}.", count, request, where,
                       for_terminal(failure->site));
  }
  return fmt::format(
      "{} failed, {} a {} on {}.", count,
      trace->has_clock || !(traces.is_job() || failure->is_only_logged) ? "first" : "among them",
      request, where);
}

std::string describe_foreign(foreign_memory const& foreign) {
  return fmt::format("Other ranks ({}) held {} on this device{}.", format_ranges(foreign.ranks),
                     format_bytes(foreign.bytes),
                     foreign.site.empty() ? "" : ", most of it from " + for_terminal(foreign.site));
}

finding main_finding(trace_list const& traces, std::span<located_failure const> failures,
                     located_failure leading) {
  auto const& failure = *leading.failure;
  return {name_of(failure.verdict),
          name_failure(traces, failures, leading) + ' ' + describe_verdict(leading),
          leading.origin(),
          {
              {"failures", std::ssize(failures)},
              {"requested_bytes", failure.requested_bytes},
              {"live_bytes", only_if(failure.knows_live_bytes, failure.live_bytes)},
              {"fragmented_bytes", failure.fragmented_bytes},
              {"largest_hole_bytes", failure.largest_hole_bytes},
              {"awaiting_free_bytes", failure.awaiting_free_bytes},
              {"private_pool_bytes", failure.private_pool_bytes},
              {"device_free_bytes", failure.device_free_bytes},
              {"outside_bytes", failure.outside_bytes},
          },
          failure.site};
}

bool is_log(trace_info const& trace) { return trace.traits.is_log; }

finding none_logged(trace_list const& traces, result<pool_ooms> const& answer) {
  auto const& selection = answer.selection;
  auto const logs = traces.is_job() ? format_count(traces.readable(), "log") : "this log";
  auto const scope = selection.empty() ? "" : ", with " + for_terminal(selection.text());
  if (traces.has_gaps())
    return {"cannot_tell",
            fmt::format(
                "No allocation on a device failed in what could be read{}, but some is missing.",
                scope)};
  for (auto const& trace : answer.traces) {
    if (!trace.remark.empty())
      return {"cannot_tell", fmt::format("No failure is selected{}. {}: {}", scope,
                                         for_terminal(trace.path), trace.remark)};
  }
  return {"no_failure",
          fmt::format("No failed allocation on a device is printed in {}{}.", logs, scope)};
}

finding none_failed(trace_list const& traces, std::span<located<pool_ooms> const> pools,
                    result<pool_ooms> const& answer) {
  auto const& selection = answer.selection;
  std::set<trace_info const*> would_show;
  for (auto const each : pools) {
    if (each.pool->records_failures) would_show.insert(each.trace);
  }
  if (would_show.empty()) {
    return {"cannot_tell",
            pools.front().pool->has_history
                ? "This kind of recording does not show whether an allocation failed."
                : "A snapshot without a history does not show whether an allocation failed."};
  }
  auto const scope = selection.empty() ? "" : ", with " + for_terminal(selection.text());
  if (traces.has_gaps()) {
    return {
        "cannot_tell",
        fmt::format("No allocation failed in what could be read{}, but some is missing.", scope)};
  }
  auto const recordings = traces.readable() - std::ranges::count_if(answer.traces, is_log);
  if (std::ssize(would_show) < recordings) {
    return {"cannot_tell",
            fmt::format("No failure is recorded{}, but not every file would show one.", scope)};
  }
  return {"no_failure",
          fmt::format("No allocation failed in {}{}.",
                      recordings > 1 ? format_count(recordings, "trace") : "this trace", scope)};
}

/// Whether the cache, and not the tensors, leaves the device almost no room.
bool crowds_out_others(located<pool_ooms> each) {
  auto const& pool = *each.pool;
  if (pool.kind.allocator != allocator_kind::pytorch_caching || !pool.capacity_bytes ||
      !pool.peak_reserved_bytes)
    return false;
  auto const tenth = *pool.capacity_bytes / 10;
  return *pool.capacity_bytes - *pool.peak_reserved_bytes < tenth / 2 &&
         *pool.peak_reserved_bytes - pool.at_peak->live_bytes > tenth;
}

conclusions crowded_by_cache(finding found, trace_list const& traces, located<pool_ooms> cached) {
  auto const& pool = *cached.pool;
  found.text += fmt::format(
      " But {} reserved {}, {} of its capacity, for at most {} live. NCCL and other libraries "
      "allocate outside that cache, and their failures leave no event.",
      traces.name_pool(*cached.trace, pool.name), format_bytes(*pool.peak_reserved_bytes),
      format_share(*pool.peak_reserved_bytes, *pool.capacity_bytes),
      format_bytes(pool.at_peak->live_bytes));
  found.pool = cached.origin();
  found.figures = {{"live_bytes", pool.at_peak->live_bytes},
                   {"capacity_bytes", pool.capacity_bytes},
                   {"peak_reserved_bytes", pool.peak_reserved_bytes}};
  finding const advice{
      "leave_room",
      "If the job died outside PyTorch, call torch.cuda.set_per_process_memory_fraction(0.9), so "
      "that the cache is released before it fills the device.",
      found.pool, found.figures};
  return {{std::move(found)}, {advice}};
}

finding with_peak(finding found, trace_list const& traces, located<pool_ooms> fullest) {
  auto const& pool = *fullest.pool;
  auto const live = pool.at_peak->live_bytes;
  auto const share = pool.capacity_bytes ? fmt::format(", {} of its capacity",
                                                       format_share(live, *pool.capacity_bytes))
                                         : "";
  found.text += fmt::format(" At {}, {} had {} live{}.", pool.has_history ? "its peak" : "the dump",
                            traces.name_pool(*fullest.trace, pool.name), format_bytes(live), share);
  found.pool = fullest.origin();
  found.figures = {{"live_bytes", live}, {"capacity_bytes", pool.capacity_bytes}};
  return found;
}

conclusions conclude_without_failures(result<pool_ooms> const& answer) {
  trace_list const traces{answer};
  auto const pools = fullest_first(answer);
  if (pools.empty()) {
    auto const has_unread = [](trace_info const& trace) {
      return std::ranges::count(trace.signs, log_sign::kind::unread, &log_sign::of) > 0;
    };
    if (std::ranges::none_of(answer.traces, is_log) ||
        std::ranges::any_of(answer.traces, has_unread))
      return {};
    return {{none_logged(traces, answer)}};
  }
  auto found = none_failed(traces, pools, answer);
  if (auto const cached = std::ranges::find_if(pools, crowds_out_others); cached != pools.end()) {
    return crowded_by_cache(std::move(found), traces, *cached);
  }
  return {{with_peak(std::move(found), traces, pools.front())}};
}

conclusions conclude_from(result<pool_ooms> const& answer,
                          std::span<located_failure const> failures) {
  auto const leading = leading_failure(failures);
  auto const foreign = held_by_other_ranks(answer, leading);
  auto found = main_finding(trace_list{answer}, failures, leading);
  if (foreign) found.text += ' ' + describe_foreign(*foreign);
  auto advice = advise(leading, foreign);
  // The bytes outside the allocator are only what remains of the capacity.
  if (leading.pool->capacity_is_given &&
      std::ranges::count(advice, "find_other_users", &finding::kind) > 0) {
    found.text += fmt::format(
        " This assumes that it ran on a device of {}. To try another card, give --capacity to "
        "`whatif` or `advise`.",
        optional_bytes(leading.pool->capacity_bytes));
  }
  return {{std::move(found)}, std::move(advice)};
}

}  // namespace

conclusions conclude(result<pool_ooms> const& answer) {
  auto const failures = all_failures(answer);
  auto drawn =
      failures.empty() ? conclude_without_failures(answer) : conclude_from(answer, failures);
  auto further = conclude_from_signs(answer, !failures.empty());
  // If nothing failed on a device, what may have ended the job matters most.
  if (failures.empty() && !further.findings.empty() && further.findings.front().kind != "recovered")
    std::swap(drawn, further);
  std::ranges::move(further.findings, std::back_inserter(drawn.findings));
  std::ranges::move(further.advice, std::back_inserter(drawn.advice));
  return drawn;
}

}  // namespace memprof
