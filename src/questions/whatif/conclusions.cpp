#include "questions/whatif/comparison.hpp"

namespace memprof {

using namespace questions;
using namespace questions::whatif;

namespace {

/// A sentence, and the outcome that it is about.
struct verdict {
  std::string_view kind;
  std::string text;
  setting_outcome const* about;
};

/// Null unless just one other setting was tried.
setting_outcome const* only_rival(pool_whatif const& found) {
  return found.settings.size() == found.baseline + 2 ? &found.settings.back() : nullptr;
}

verdict least_reserved(pool_whatif const& found, bool is_job) {
  auto const& baseline = found.settings[found.baseline];
  auto const& best = found.settings[found.best];
  auto const recorded = reserved_to_beat(found);
  auto const saved = recorded - best.unlimited_reserved_bytes;
  auto const amount = [&](setting_outcome const& outcome) {
    return fmt::format("{}{}{}", format_bytes(outcome.unlimited_reserved_bytes),
                       is_job ? " on the fullest GPU" : "",
                       outcome.start == replay_start::repacked ? " from a repacked start" : "");
  };
  bool const is_worthwhile = saved > 0 && saved >= recorded / 100;
  if (is_worthwhile && saved <= found.margin_bytes) {
    return {"within_margin",
            fmt::format("No setting is clearly better than the recorded one ({}): {} reserves "
                        "least, but the {} that it saves is within the error of the replay.",
                        baseline.setting, best.setting, format_bytes(saved)),
            &baseline};
  }
  if (is_worthwhile) {
    return {
        "reserves_less",
        fmt::format("{} reserves least: {}, which is {} ({}) less than the recorded setting ({}).",
                    best.setting == "default" ? "The default setting" : best.setting, amount(best),
                    format_bytes(saved), format_share(saved, recorded), baseline.setting),
        &best};
  }
  if (auto const* rival = only_rival(found)) {
    return {"no_saving",
            fmt::format("{} would not help: it reserves {}, and the recorded setting ({}) {}.",
                        rival->setting, amount(*rival), baseline.setting, format_bytes(recorded)),
            rival};
  }
  if (found.settings.size() == found.baseline + 1) {
    return {"no_saving",
            fmt::format("{} is the recorded setting, and reserves {}.", baseline.setting,
                        amount(found.settings.front())),
            &baseline};
  }
  return {"no_saving",
          fmt::format("The recorded setting ({}) reserves {}, and none of the others saves {}.",
                      baseline.setting,
                      amount(recorded < baseline.unlimited_reserved_bytes ? found.settings.front()
                                                                          : baseline),
                      saved > 0 ? "even 1%" : "anything"),
          &baseline};
}

std::string after_retries(setting_outcome const& outcome) {
  if (outcome.retries == 0) return "";
  return ", after releasing its cache " +
         (outcome.retries == 1 ? "once" : format_count(outcome.retries, "time"));
}

verdict whether_it_fits(pool_whatif const& found) {
  auto const& recorded = found.settings.front();
  auto const& best = found.settings[found.best];

  auto const room =
      fmt::format(fmt::runtime(found.limit_from == limit_source::oom ? "the {} that it had" : "{}"),
                  format_bytes(*found.limit_bytes));
  auto const as_recorded = fmt::format("{} with the recorded setting ({})", room, recorded.setting);
  if (recorded.fits == true && found.limit_from == limit_source::oom) {
    return {"cannot_tell",
            fmt::format("The model does not reproduce the recorded failure, so it cannot say what "
                        "would help: the replay fits in {}.",
                        as_recorded),
            &recorded};
  }
  if (recorded.fits == true) {
    auto const text = fmt::format("The run fits in {}{}", as_recorded, after_retries(recorded));
    auto const* const rival = only_rival(found);
    if (found.settings[found.baseline].fits == false) {
      return {"fits", text + ", but only just: from a repacked start it fails.", &recorded};
    }
    if (!rival) return {"fits", text + ".", &recorded};
    return {"fits",
            fmt::format("{}, {} with {}.", text, rival->fits == true ? "and also" : "but not",
                        rival->setting),
            rival};
  }
  if (found.needed_bytes > *found.limit_bytes) {
    return {"needs_more",
            fmt::format("The run does not fit in {} with any setting: its tensors alone need {}.",
                        room, format_bytes(found.needed_bytes)),
            &recorded};
  }
  if (found.settings[found.baseline].fits == true) {
    return {
        "depends_on_start",
        fmt::format(
            "Fragmentation from before the history decides whether the run fits in {}: it fails "
            "from the recorded start but fits from a repacked one, where {} reserves least.",
            as_recorded, best.is_recorded ? "that setting" : best.setting),
        &best};
  }
  if (best.fits == true) {
    return {"fits_with_setting",
            fmt::format("The run does not fit in {}, but does with {}{}.", as_recorded,
                        best.setting, after_retries(best)),
            &best};
  }
  return {"does_not_fit",
          fmt::format(
              "The run does not fit in {} with any setting tried, though its tensors alone need "
              "only {}.",
              room, format_bytes(found.needed_bytes)),
          &recorded};
}

std::string fidelity_of(pool_whatif const& found) {
  auto const replayed = found.replayed_reserved_bytes;
  if (auto const recorded = found.recorded_reserved_bytes.value_or(replayed);
      recorded != replayed) {
    return fmt::format("This is an estimate: the replay reserves {} where the run reserved {}",
                       format_bytes(replayed), format_bytes(recorded));
  }
  if (found.allocs == 0) return "The history has no allocation to check the model against";
  if (found.addresses_reproduced == found.allocs) {
    return "The replay reproduces every recorded address";
  }
  return fmt::format("This is an estimate: the replay reproduces {} of {} recorded addresses",
                     format_count(found.addresses_reproduced), format_count(found.allocs));
}

std::string trust_in(pool_whatif const& found, setting_outcome const& outcome, bool lacks_events) {
  auto text = fidelity_of(found);
  if (lacks_events) text += "; part of the input is lost, so the run may need more";
  if (outcome.model == confirmation::unconfirmed) {
    text += fmt::format("; no real recording has confirmed the model of {}", outcome.setting);
  } else if (outcome.model == confirmation::partly && !outcome.is_recorded) {
    text += "; real recordings confirm the model of expandable segments only in part";
  }
  return text + ".";
}

}  // namespace

conclusions conclude(result<pool_whatif> const& answer) {
  auto const pools = all_pools(answer);
  if (pools.empty()) return {{{"cannot_tell", "No trace could be replayed."}}};
  auto const whole = whole_job(answer);
  auto const pool = pools.size() == 1 ? std::optional{pools.front().origin()} : std::nullopt;
  bool const lacks_events = std::ranges::any_of(
      answer.traces, [](auto const& each) { return each.status != trace_status::complete; });

  auto const [kind, text, about] =
      whole.limit_bytes ? whether_it_fits(whole) : least_reserved(whole, pools.size() > 1);
  std::vector<figure> const sizes{
      {"reserved_bytes",
       about->is_recorded ? reserved_to_beat(whole) : about->unlimited_reserved_bytes},
      {"baseline_reserved_bytes", reserved_to_beat(whole)},
      {"needed_bytes", whole.needed_bytes},
      {"limit_bytes", whole.limit_bytes}};
  std::vector<figure> const match{{"allocs", whole.allocs},
                                  {"addresses_reproduced", whole.addresses_reproduced},
                                  {"margin_bytes", whole.margin_bytes}};
  conclusions drawn{{{kind, text, pool, sizes, {}, about->setting},
                     {"fidelity", trust_in(whole, *about, lacks_events), pool, match}}};
  if (kind == "reserves_less" || kind == "fits_with_setting") {
    auto const step = about->setting == "default"
                          ? "Unset PYTORCH_CUDA_ALLOC_CONF."
                          : "Set PYTORCH_CUDA_ALLOC_CONF=" + about->setting + ".";
    drawn.advice.push_back({"use_setting", step, pool, sizes, {}, about->setting});
  }
  return drawn;
}

}  // namespace memprof
