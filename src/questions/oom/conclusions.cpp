#include "questions/oom/fields.hpp"

namespace memprof {

using namespace questions;

namespace {

std::string describe_fragments(failed_allocation const& failure) {
  auto const idle = format_bytes(*failure.fragmented_bytes);
  if (!failure.largest_hole_bytes) {
    return fmt::format(
        "Memory was fragmented, or held for other streams or CUDA graphs: the allocator had {} "
        "that no tensor used.",
        idle);
  }
  bool const hole_fits = failure.largest_hole_bytes >= failure.requested_bytes;
  return fmt::format("Memory was fragmented: {} lay idle, {} {}{}.", idle,
                     hole_fits ? "and a hole of" : "but the largest hole was",
                     format_bytes(*failure.largest_hole_bytes),
                     hole_fits ? " was large enough, but not open to this request" : "");
}

std::string describe_full(failed_allocation const& failure, pool_ooms const& pool) {
  if (pool.capacity_bytes && failure.requested_bytes > pool.capacity_bytes) {
    return fmt::format("That is more than the whole device, which has {}.",
                       format_bytes(*pool.capacity_bytes));
  }
  auto text = fmt::format("The device was full: {} was live", format_bytes(failure.live_bytes));
  if (failure.outside_bytes > failure.live_bytes / 4) {
    return fmt::format("{}, and {} was taken outside the allocator.", text,
                       format_bytes(*failure.outside_bytes));
  }
  if (failure.sites && !failure.sites->empty() && failure.sites->front().kind == row_kind::site) {
    auto const& top = failure.sites->front();
    text += fmt::format(", {} of it from {}", format_share(top.bytes, failure.live_bytes),
                        for_terminal(top.site));
  }
  return text + '.';
}

std::string_view why_unknown(failed_allocation const& failure) {
  if (!failure.requested_bytes) return "it lacks the size of the request";
  if (!failure.reserved_bytes) return "it does not say what the allocator had reserved";
  if (!failure.device_free_bytes) return "it does not say what the device had free";
  return "the device reported enough free memory";
}

std::string describe_verdict(located_failure found) {
  auto const& failure = *found.failure;
  switch (failure.verdict) {
    case oom_verdict::fragmented: return describe_fragments(failure);
    case oom_verdict::awaiting_free:
      return fmt::format("Freed memory was not yet usable: {} was waiting for another stream.",
                         format_bytes(*failure.awaiting_free_bytes));
    case oom_verdict::private_pool:
      return fmt::format("Private pools, such as those of CUDA graphs, held {} idle.",
                         format_bytes(*failure.private_pool_bytes));
    case oom_verdict::full: return describe_full(failure, *found.pool);
    default: return fmt::format("The file cannot tell why: {}.", why_unknown(failure));
  }
}

std::string describe_failures(trace_list const& traces, std::span<located_failure const> failures) {
  auto const& [trace, pool, failure] = failures.front();
  auto const request = failure->requested_bytes
                           ? "request for " + format_bytes(*failure->requested_bytes)
                           : "request";
  auto const where = traces.name_pool(*trace, pool->name);
  auto const opening =
      failures.size() == 1
          ? fmt::format("A {} failed on {}.", request, where)
          : fmt::format(
                "{} failed, {} a {} on {}.", format_count(std::ssize(failures), "allocation"),
                trace->has_clock || !traces.is_job() ? "first" : "among them", request, where);
  return opening + ' ' + describe_verdict(failures.front());
}

finding first_failure(trace_list const& traces, std::span<located_failure const> failures) {
  auto const& failure = *failures.front().failure;
  return {name_of(failure.verdict),
          describe_failures(traces, failures),
          failures.front().origin(),
          {
              {"failures", std::ssize(failures)},
              {"requested_bytes", failure.requested_bytes},
              {"live_bytes", failure.live_bytes},
              {"fragmented_bytes", failure.fragmented_bytes},
              {"largest_hole_bytes", failure.largest_hole_bytes},
              {"awaiting_free_bytes", failure.awaiting_free_bytes},
              {"private_pool_bytes", failure.private_pool_bytes},
              {"device_free_bytes", failure.device_free_bytes},
              {"outside_bytes", failure.outside_bytes},
          },
          failure.site};
}

std::vector<finding> advise_on_fragments(located_failure found) {
  auto const& failure = *found.failure;
  std::vector<figure> const figures{{"fragmented_bytes", failure.fragmented_bytes},
                                    {"largest_hole_bytes", failure.largest_hole_bytes}};
  std::vector<finding> advice;
  if (failure.largest_hole_bytes >= failure.requested_bytes) {
    advice.push_back({"fewer_streams",
                      "A hole serves only the stream that reserved it, and max_split_size_mb keeps "
                      "large holes whole. Allocate on fewer streams, or raise that setting.",
                      {},
                      figures});
  }
  if (found.pool->has_expandable_segments) {
    advice.push_back({"order_allocations",
                      "Segments are already expandable. Make long-lived tensors before short-lived "
                      "ones, and pad batches to a few sizes.",
                      {},
                      figures});
  } else {
    advice.push_back({.kind = "use_setting",
                      .text = "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, so that holes "
                              "can be given back.",
                      .figures = figures,
                      .setting = "expandable_segments:True"});
  }
  return advice;
}

finding advise_on_size(failed_allocation const& failure) {
  std::vector<figure> const sizes{{"requested_bytes", failure.requested_bytes},
                                  {"live_bytes", failure.live_bytes}};
  if (failure.verdict == oom_verdict::awaiting_free) {
    return {"wait_for_stream",
            "Replace Tensor.record_stream with a wait on the other stream before the tensor is "
            "freed. With FSDP, set limit_all_gathers=True.",
            {},
            {{"awaiting_free_bytes", failure.awaiting_free_bytes}}};
  }
  if (failure.verdict == oom_verdict::private_pool) {
    return {"share_graph_pool",
            "Capture fewer CUDA graphs, or let them share one pool: torch.cuda.graph(g, pool=...).",
            {},
            {{"private_pool_bytes", failure.private_pool_bytes}}};
  }
  if (failure.verdict == oom_verdict::unknown && failure.reserved_bytes &&
      failure.device_free_bytes >= failure.requested_bytes) {
    return {"find_memory_fraction",
            "Look for set_per_process_memory_fraction. Also, a request under 10 MiB takes a "
            "segment of up to 20 MiB.",
            {},
            {{"device_free_bytes", failure.device_free_bytes}}};
  }
  if (failure.requested_bytes > failure.live_bytes) {
    return {
        "shrink_request",
        "The request is larger than all that was live. Check its shape, or compute it in chunks.",
        {},
        sizes,
        failure.site};
  }
  return {"hold_less",
          "Hold less at the largest sites: a smaller batch, activation checkpointing, lower "
          "precision or sharding.",
          {},
          sizes};
}

void add_commands(located_failure found, std::vector<finding>& advice) {
  auto const& [trace, pool, failure] = found;
  if (failure->verdict == oom_verdict::full && failure->requested_bytes <= failure->live_bytes) {
    advice.push_back({.kind = "see_growth",
                      .text = "See whether it filled up step by step",
                      .command = {"growth", trace->path}});
  }
  if (failure->verdict == oom_verdict::fragmented) {
    advice.push_back({.kind = "see_whatif",
                      .text = "Compare allocator settings on this run",
                      .command = {"whatif", trace->path}});
  }
  if (auto const& last = pool->failures.back(); failure->allocs_after > 0 && &last != failure) {
    advice.push_back({.kind = "see_oom",
                      .text = "See the last failure on " + pool_title(pool->name),
                      .command = {"oom", trace->path, "--pool", pool->name, "--from",
                                  std::to_string(*last.time_ns)}});
  }
}

std::vector<finding> advise(located_failure found) {
  auto const& failure = *found.failure;
  auto advice = failure.verdict == oom_verdict::fragmented ? advise_on_fragments(found)
                                                           : std::vector{advise_on_size(failure)};
  if (failure.outside_bytes > failure.live_bytes / 4) {
    advice.insert(
        advice.begin(),
        {"find_other_users",
         "Find what else uses the device: another process, or the buffers of NCCL or a library.",
         {},
         {{"outside_bytes", failure.outside_bytes}}});
  }
  if (!failure.device_free_bytes && found.pool->kind.is_gpu()) {
    advice.push_back({"record_snapshot",
                      "Record a memory snapshot, which shows the holes and the free memory."});
  }
  add_commands(found, advice);
  for (auto& each : advice) each.pool = found.origin();
  return advice;
}

finding none_failed(trace_list const& traces, std::span<located<pool_ooms> const> pools,
                    option_list const& selection) {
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
  if (std::ssize(would_show) < traces.readable()) {
    return {"cannot_tell",
            fmt::format("No failure is recorded{}, but not every file would show one.", scope)};
  }
  return {"no_failure",
          fmt::format("No allocation failed in {}{}.",
                      traces.is_job() ? format_count(traces.readable(), "trace") : "this trace",
                      scope)};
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

}  // namespace

conclusions conclude(result<pool_ooms> const& answer) {
  trace_list const traces{answer};
  if (auto const failures = all_failures(answer); !failures.empty()) {
    return {{first_failure(traces, failures)}, advise(failures.front())};
  }
  auto const pools = fullest_first(answer);
  if (pools.empty()) return {};
  return {{with_peak(none_failed(traces, pools, answer.selection), traces, pools.front())}};
}

}  // namespace memprof
