#include "writers/oom_advice.hpp"

#include <fmt/format.h>

#include "analysis/job_shape.hpp"
#include "writers/text_common.hpp"

namespace memprof::writers {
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

void advise_on_fragments(analysis::located_failure found, std::vector<std::string>& advice) {
  auto const& failure = *found.failure;
  if (failure.largest_hole_bytes >= failure.requested_bytes) {
    advice.emplace_back(
        "A hole serves only the stream that reserved it, and max_split_size_mb keeps large holes "
        "whole. Allocate on fewer streams, or raise that setting.");
  }
  advice.emplace_back(
      found.pool->has_expandable_segments
          ? "Segments are already expandable. Make long-lived tensors before short-lived ones, and "
            "pad batches to a few sizes."
          : "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, so that holes can be given "
            "back.");
}

std::string describe_verdict(analysis::located_failure found) {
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

}  // namespace

std::string describe_failures(trace_list const& traces,
                              std::span<analysis::located_failure const> failures) {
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

std::vector<std::string> advise(analysis::located_failure found) {
  auto const& failure = *found.failure;
  std::vector<std::string> advice;
  if (failure.outside_bytes > failure.live_bytes / 4) {
    advice.emplace_back(
        "Find what else uses the device: another process, or the buffers of NCCL or a library.");
  }
  if (failure.verdict == oom_verdict::fragmented) {
    advise_on_fragments(found, advice);
  } else if (failure.verdict == oom_verdict::awaiting_free) {
    advice.emplace_back(
        "Replace Tensor.record_stream with a wait on the other stream before the tensor is freed. "
        "With FSDP, set limit_all_gathers=True.");
  } else if (failure.verdict == oom_verdict::private_pool) {
    advice.emplace_back(
        "Capture fewer CUDA graphs, or let them share one pool: torch.cuda.graph(g, pool=...).");
  } else if (failure.verdict == oom_verdict::unknown && failure.reserved_bytes &&
             failure.device_free_bytes >= failure.requested_bytes) {
    advice.emplace_back(
        "Look for set_per_process_memory_fraction. Also, a request under 10 MiB takes a segment of "
        "up to 20 MiB.");
  } else if (failure.requested_bytes > failure.live_bytes) {
    advice.emplace_back(
        "The request is larger than all that was live. Check its shape, or compute it in chunks.");
  } else {
    advice.emplace_back(
        "Hold less at the largest sites: a smaller batch, activation checkpointing, lower "
        "precision "
        "or sharding.");
  }
  if (!failure.device_free_bytes && analysis::is_gpu_pool(found.pool->name)) {
    advice.emplace_back("Record a memory snapshot, which shows the holes and the free memory.");
  }
  return advice;
}

}  // namespace memprof::writers
