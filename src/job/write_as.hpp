#pragma once

#include "memprof/options.hpp"
#include "writers/comparison.hpp"
#include "writers/growth.hpp"
#include "writers/oom.hpp"
#include "writers/tensorflow.hpp"
#include "writers/writers.hpp"

namespace memprof::jobs {

void write_as(std::ostream& out, auto const& answer, output_format format, auto... text_options) {
  switch (format) {
    case output_format::text: writers::write_text(out, answer, text_options...); break;
    case output_format::json: writers::write_json(out, answer); break;
    case output_format::csv: writers::write_csv(out, answer); break;
  }
}

}  // namespace memprof::jobs
