# One library for each layer, linked only to the layers that it may include.

add_library(memprof_model STATIC
  model/column_store.cpp
  model/event_table.cpp
  model/limits.cpp
  model/number_hash.cpp)
target_link_libraries(memprof_model PUBLIC memprof_options xxhash)

add_library(memprof_io STATIC
  io/access.cpp
  io/block_cache.cpp
  io/byte_stream.cpp
  io/decompress.cpp
  io/evictable.cpp
  io/find_files.cpp
  io/folders.cpp
  io/identity.cpp
  io/input_file.cpp
  io/mapped_file.cpp
  io/open_stream.cpp
  io/output_file.cpp
  io/page_limit.cpp
  io/read_ahead.cpp
  io/spill_file.cpp
  io/spilling_store.cpp
  io/system_memory.cpp
  io/utf16.cpp)
target_link_libraries(memprof_io PUBLIC memprof_model TBB::tbb PRIVATE Iconv::Iconv isal zstd)

add_library(memprof_engine STATIC
  engine/answer_builder.cpp
  engine/chunk_runner.cpp
  engine/cpu/address_table.cpp
  engine/cpu/cpu_backend.cpp
  engine/cpu/hash_pairing.cpp
  engine/cpu/run_sorter.cpp
  engine/cuts.cpp
  engine/host_order.cpp
  engine/host_resources.cpp
  engine/ordering.cpp
  engine/replay.cpp
  engine/series_plan.cpp
  engine/workload.cpp)
target_link_libraries(memprof_engine PUBLIC memprof_model PRIVATE TBB::tbb)

add_subdirectory(graph)
add_subdirectory(pack)
add_subdirectory(readers/tensorflow)

add_library(memprof_readers STATIC
  readers/chrome_trace/events.cpp
  readers/chrome_trace/piece_parser.cpp
  readers/formats.cpp
  readers/hlo/assignment.cpp
  readers/hlo/plan.cpp
  readers/hlo/program.cpp
  readers/hlo/reader.cpp
  readers/hlo/used_fields.cpp
  readers/json/document.cpp
  readers/json/layout_parser.cpp
  readers/json/parser.cpp
  readers/json/repair.cpp
  readers/json/tokens.cpp
  readers/kineto/attribution.cpp
  readers/kineto/reader.cpp
  readers/kineto/trace_builder.cpp
  readers/lookalikes.cpp
  readers/megengine/reader.cpp
  readers/paddle/json_reader.cpp
  readers/paddle/nesting.cpp
  readers/paddle/protobuf_reader.cpp
  readers/paddle/recording.cpp
  readers/paddle/ties.cpp
  readers/refusals.cpp
  readers/riegeli/buffers.cpp
  readers/riegeli/chunk_reader.cpp
  readers/riegeli/highway_hash.cpp
  readers/riegeli/record_reader.cpp
  readers/saved_result/reader.cpp
  readers/saved_result/trace_splitter.cpp
  readers/snapshot/annotations.cpp
  readers/snapshot/contents.cpp
  readers/snapshot/device_log.cpp
  readers/snapshot/pickle.cpp
  readers/snapshot/reader.cpp
  readers/snapshot/site_finder.cpp
  readers/snapshot/value_stack.cpp
  readers/tensorflow/chrome_timeline.cpp
  readers/time_base.cpp
  readers/xplane/event_fields.cpp
  readers/xplane/event_graph.cpp
  readers/xplane/line_decoder.cpp
  readers/xplane/module_finder.cpp
  readers/xplane/reader.cpp
  readers/xplane/space.cpp
  readers/xplane/thread_merger.cpp
  readers/xplane/trace_builder.cpp
  readers/xplane/vocabulary.cpp)
target_link_libraries(memprof_readers PUBLIC memprof_io memprof_pack PRIVATE memprof_graph memprof_tensorflow fmt::fmt protozero simdjson::simdjson TBB::tbb)
target_link_libraries(memprof_readers PRIVATE brotli snappy zstd)

add_library(memprof_analysis STATIC
  analysis/block_lister.cpp
  analysis/blocks.cpp
  analysis/column_maximum.cpp
  analysis/comparison/caveats.cpp
  analysis/comparison/check.cpp
  analysis/comparison/diff.cpp
  analysis/comparison/dump_folding.cpp
  analysis/comparison/path_pairing.cpp
  analysis/comparison/peers.cpp
  analysis/comparison/pool_pairing.cpp
  analysis/comparison/profiles.cpp
  analysis/comparison/ranks.cpp
  analysis/comparison/site_label.cpp
  analysis/comparison/site_pairing.cpp
  analysis/curves.cpp
  analysis/dump_series.cpp
  analysis/events.cpp
  analysis/fatal_failure.cpp
  analysis/frames.cpp
  analysis/growth.cpp
  analysis/history/heap.cpp
  analysis/history/history.cpp
  analysis/history/segments.cpp
  analysis/job_shape.cpp
  analysis/labels.cpp
  analysis/layout_replay.cpp
  analysis/leaks.cpp
  analysis/live.cpp
  analysis/live_stacks.cpp
  analysis/memory_states.cpp
  analysis/modules.cpp
  analysis/oom.cpp
  analysis/oom_groups.cpp
  analysis/other_series.cpp
  analysis/peak_doubt.cpp
  analysis/plan.cpp
  analysis/pool_replay.cpp
  analysis/repetition.cpp
  analysis/report/chart.cpp
  analysis/report/chunks.cpp
  analysis/report/layout.cpp
  analysis/report/rows.cpp
  analysis/report/run_survey.cpp
  analysis/report/trace_survey.cpp
  analysis/segment_map.cpp
  analysis/sites.cpp
  analysis/stack_catalog.cpp
  analysis/steps.cpp
  analysis/subject.cpp
  analysis/summary.cpp
  analysis/timeline.cpp
  analysis/trend.cpp
  analysis/uncounted_start.cpp
  analysis/upstream/megengine.cpp
  analysis/upstream/tensorflow_cost.cpp
  analysis/upstream/tensorflow_memory.cpp
  analysis/upstream/visualdl.cpp
  analysis/upstream/visualdl_tree.cpp
  analysis/upstream/xprof.cpp
  analysis/whatif/caching_allocator.cpp
  analysis/whatif/caveats.cpp
  analysis/whatif/comparison.cpp
  analysis/whatif/expandable_segments.cpp
  analysis/whatif/player.cpp
  analysis/whatif/recorded_segments.cpp
  analysis/whatif/recorded_setting.cpp
  analysis/whatif/script.cpp
  analysis/whatif/settings.cpp
  analysis/whatif/worst_case.cpp
  analysis/window.cpp)
target_link_libraries(memprof_analysis PUBLIC memprof_engine PRIVATE fmt::fmt TBB::tbb)

add_library(memprof_writers STATIC
  writers/arrow_stream.cpp
  writers/comparison.cpp
  writers/csv.cpp
  writers/escape.cpp
  writers/folded.cpp
  writers/growth_data.cpp
  writers/growth_text.cpp
  writers/gzip.cpp
  writers/json.cpp
  writers/oom_advice.cpp
  writers/oom_data.cpp
  writers/oom_text.cpp
  writers/perfetto.cpp
  writers/pickler.cpp
  writers/pprof.cpp
  writers/remedies.cpp
  writers/snapshot.cpp
  writers/svg.cpp
  writers/tensorboard.cpp
  writers/tensorflow.cpp
  writers/text_caveats.cpp
  writers/text_changes.cpp
  writers/text_check.cpp
  writers/text_common.cpp
  writers/text_findings.cpp
  writers/text_hardware.cpp
  writers/text_job.cpp
  writers/text_layout.cpp
  writers/text_modules.cpp
  writers/text_plan.cpp
  writers/text_progress.cpp
  writers/text_queries.cpp
  writers/text_ranks.cpp
  writers/text_summary.cpp
  writers/visualdl.cpp
  writers/whatif_conclusion.cpp
  writers/whatif_data.cpp
  writers/whatif_text.cpp
  writers/xprof.cpp)
target_link_libraries(memprof_writers PUBLIC memprof_analysis PRIVATE fmt::fmt isal protozero)

add_subdirectory(writers/report)

# The public API. A program also links a CUDA runtime: memprof_cuda_runtime, or the interpreter.
add_library(memprof STATIC
  job/backend_switch.cpp
  job/comparisons.cpp
  job/file_scheduler.cpp
  job/gpu_farm.cpp
  job/gpu_worker.cpp
  job/growth.cpp
  job/hardware.cpp
  job/idle_gpu.cpp
  job/job_files.cpp
  job/job_runner.cpp
  job/lanes.cpp
  job/machine.cpp
  job/memory_budget.cpp
  job/memory_watch.cpp
  job/merge.cpp
  job/module_opener.cpp
  job/modules.cpp
  job/oom.cpp
  job/access.cpp
  job/output.cpp
  job/output_names.cpp
  job/overwriting.cpp
  job/pack.cpp
  job/path_ranks.cpp
  job/queries.cpp
  job/repeats.cpp
  job/report.cpp
  job/selection.cpp
  job/summaries.cpp
  job/tables.cpp
  job/tensorboard.cpp
  job/trace_reader.cpp
  job/units.cpp
  job/viewers.cpp
  job/whatif.cpp)
target_link_libraries(memprof
  PUBLIC memprof_options
  PRIVATE memprof_readers memprof_report memprof_writers memprof_kernels fmt::fmt TBB::tbb Threads::Threads)
target_compile_definitions(memprof PRIVATE MEMPROF_VERSION="${PROJECT_VERSION}")

add_library(memprof_cli OBJECT
  cli/comparison_commands.cpp
  cli/export_command.cpp
  cli/flags.cpp
  cli/graph_commands.cpp
  cli/growth_command.cpp
  cli/hardware_commands.cpp
  cli/invocation.cpp
  cli/job_flags.cpp
  cli/main.cpp
  cli/pack_command.cpp
  cli/parse.cpp
  cli/plan_command.cpp
  cli/query_commands.cpp
  cli/report_command.cpp
  cli/terminal.cpp
  cli/whatif_command.cpp)
target_link_libraries(memprof_cli PUBLIC memprof PRIVATE CLI11::CLI11)

# CLI11 is slow to optimise, and only runs once.
set_source_files_properties(cli/parse.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

add_executable(memprof-gpu)
memprof_link_program(memprof-gpu memprof_cuda_runtime memprof_cli)

foreach(target memprof_readers memprof_analysis memprof_writers memprof)
  memprof_precompile(${target} fmt/format.h xxhash.h)
endforeach()
foreach(target memprof_io memprof_engine memprof_cli)
  memprof_precompile(${target})
endforeach()
