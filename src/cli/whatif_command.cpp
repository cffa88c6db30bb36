#include <memory>

#include "cli/commands.hpp"
#include "memprof/whatif.hpp"

namespace memprof::cli {

command whatif_command(invocation& call) {
  command query{"whatif", "A PyTorch trace replayed under other allocator settings",
                "snapshot.pickle --allocator expandable_segments:True --capacity 39GiB"};
  auto const options = std::make_shared<whatif_options>();
  query.flags.texts("--allocator", "CONF", options->allocators,
                    "A value of PYTORCH_CUDA_ALLOC_CONF to try, in place of the usual ones");
  call.add_format_flag(query.flags);
  call.add_output_flags(query.flags);
  call.add_job_flags(query.flags);
  query.run = [&call, options] { call.report(whatif(call.input(), *options)); };
  return query;
}

}  // namespace memprof::cli
