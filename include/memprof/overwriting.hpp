#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include "memprof/access.hpp"
#include "memprof/options.hpp"

namespace memprof {

/// Which files count as input in a folder.
enum class input_kind : std::uint8_t {
  traces,         ///< Or its saved results, if it holds no trace.
  saved_results,  ///< As for `merge`.
};

/// Call it before `save`. `output` may be no file that `input` names, under any name or link, and
/// no input in its folders, whether or not a rank or a shard selects it. Nor may it be a recording.
/// @throws usage_error, output_error if it is read-only
void refuse_to_overwrite(job const& input, std::string const& output,
                         input_kind kind = input_kind::traces);

/// The form that the ending of `output` stands for, such as `csv`; empty if none.
std::string_view form_of_name(std::string const& output);

/// `form` is what will be written: `text`, `json`, `csv`, `html`, `svg`, `pickle`, `pprof` or
/// `pack`.
/// @throws usage_error if the name of `output` promises another form, as `plot.png` does
void refuse_misleading_name(std::string const& output, std::string_view form);

/// The limits of those files of `input` that not everyone may read. Of the logs in its folders,
/// only `oom` reads any.
std::vector<access_limit> access_limits_of(job const& input, bool with_logs = false);

/// Runs `writer` on a stream to `path`, or to standard output if that is empty or `-`.
/// An existing file is replaced only once everything is written.
/// @throws usage_error if that file is a recording
/// @throws output_error, also if it is read-only
void save(std::string const& path, std::function<void(std::ostream&)> const& writer,
          std::span<access_limit const> limits = {});

}  // namespace memprof
