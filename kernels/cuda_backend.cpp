#include "kernels/cuda_backend.hpp"

#include <algorithm>
#include <exception>
#include <mutex>

#include "kernels/stages.hpp"
#include "kernels/uploader.hpp"

namespace memprof::cuda {
namespace {

owned_stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return owned_stream{stream};
}

/// A stream with its pinned buffers. Pinning takes longer than a small replay, so one is kept.
struct channel {
  owned_stream stream = make_stream();
  uploader columns{stream.get()};
};

class spare_channel {
 public:
  std::shared_ptr<channel> take() {
    std::unique_lock lock{_mutex};
    auto taken = std::move(_kept);
    lock.unlock();
    return taken ? taken : std::make_shared<channel>();
  }

  void keep(std::shared_ptr<channel> const& used) {
    std::scoped_lock const lock{_mutex};
    _kept = used;
  }

 private:
  std::mutex _mutex;
  std::shared_ptr<channel> _kept;
};

class cuda_stages final : public engine::stages {
 public:
  explicit cuda_stages(spare_channel& spare) : _spare{spare} {}
  ~cuda_stages() override {
    _chunk = {};
    if (std::uncaught_exceptions() == 0)
      _spare.keep(_channel);  // A failure may leave it half full.
  }

  void order(std::span<std::span<std::int64_t const> const> runs,
             std::span<std::uint32_t> order) override {
    lap(engine::stage::order);
    device_buffer<std::int64_t> const keys{order.size(), _stream};
    std::vector<std::uint32_t> edges{0};
    for (auto const run : runs) {
      _uploader.send(keys.data() + edges.back(), run);
      edges.push_back(edges.back() + static_cast<std::uint32_t>(run.size()));
    }
    _uploader.flush();
    lap(engine::stage::transfer);
    auto const sorted = order_runs(keys, edges, _stream);
    lap(engine::stage::order);
    sorted.read(order);
    lap(engine::stage::transfer);
  }

  void load(engine::chunk const& events, engine::rules const& how) override {
    bool const continues = events.first > 0 && how.pairs != engine::pairing::none;
    auto carried = continues ? make_carry(_chunk) : carry{};
    _chunk = {};
    _sites = 0;
    lap(engine::stage::pair);

    std::vector<std::uint32_t> edges{0};
    std::vector<segment_counter> counters;
    for (auto const& part : events.segments) {
      edges.push_back(edges.back() + static_cast<std::uint32_t>(part.events.rows()));
      counters.push_back({part.counter_before, !part.events.counter.empty()});
    }
    auto const rows = carried.begin.size() + edges.back();
    if (rows > max_rows)
      throw device_memory_error{"too many open addresses for one chunk on the device"};

    _source = how.levels;
    _chunk.stream = _stream;
    _chunk.pairs = how.pairs;
    _chunk.first = events.first;
    _chunk.last = events.last;
    _chunk.carried = static_cast<std::uint32_t>(carried.begin.size());
    _chunk.events = edges.back();
    _chunk.carried_begin = std::move(carried.begin);
    _chunk.segments = {edges, _stream};
    _chunk.segment_counters = {counters, _stream};
    _chunk.rows = {rows, _stream};

    auto const upload = [&](auto* target, auto column) {
      for (std::size_t i = 0; i < events.segments.size(); ++i) {
        _uploader.send(target + edges[i], events.segments[i].events.*column);
      }
      _uploader.flush();
    };
    auto const assemble = [&](auto device_column, auto host_column) {
      auto& target = _chunk.rows.*device_column;
      target.copy_front(carried.rows.*device_column);
      upload(target.data() + _chunk.carried, host_column);
    };
    assemble(&device_rows::kind, &engine::event_columns::kind);
    assemble(&device_rows::address, &engine::event_columns::address);
    assemble(&device_rows::size, &engine::event_columns::size);
    assemble(&device_rows::site, &engine::event_columns::site);
    if (std::ranges::any_of(counters, &segment_counter::recorded)) {
      _chunk.counter = {_chunk.events, _stream};
      upload(_chunk.counter.data(), &engine::event_columns::counter);
    }
  }

  void sort_by_address() override {
    if (_chunk.pairs != engine::pairing::none) cuda::sort_by_address(_chunk);
  }
  void pair() override { cuda::pair(_chunk); }
  std::vector<engine::chunk_tally> sum_levels() override {
    return cuda::sum_levels(_chunk, _source);
  }

  std::vector<engine::box> boxes(engine::edges ranges, engine::tie winner) override {
    return find_boxes(_chunk, ranges, winner);
  }
  std::vector<engine::live_block> live_blocks(engine::probes after) override {
    return find_live_blocks(_chunk, after);
  }
  std::vector<engine::site_total> live_totals(engine::probes after) override {
    return find_live_totals(_chunk, sites(), after);
  }
  std::vector<engine::site_total> flow_totals(engine::edges ranges, engine::flow which) override {
    return find_flow_totals(_chunk, sites(), ranges, which);
  }

  void read_partners(std::span<position> partners) override {
    partner_positions(_chunk).read(partners);
  }
  void read_levels(std::span<std::int64_t> levels) override { _chunk.levels.read(levels); }

 private:
  void wait() override { synchronize(_stream); }

  std::size_t sites() {
    if (_sites == 0) _sites = count_sites(_chunk);
    return _sites;
  }

  spare_channel& _spare;
  std::shared_ptr<channel> _channel = _spare.take();
  cudaStream_t _stream = _channel->stream.get();
  uploader& _uploader = _channel->columns;
  device_chunk _chunk;
  std::size_t _sites = 0;  ///< 0 until totals are asked of this chunk.
  engine::level_source _source{};
};

class cuda_backend final : public engine::backend {
 public:
  explicit cuda_backend(int device) : _device{device} {
    check(cudaSetDevice(device), "selecting the device");
    // By default the pool gives its memory back at every synchronisation, and each stage has one.
    check(cudaDeviceGetDefaultMemPool(&_pool, device), "finding the memory pool");
    std::uint64_t keep_all = UINT64_MAX;
    check(cudaMemPoolSetAttribute(_pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
          "configuring the memory pool");

    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "asking for free memory");
    _chunk_events =
        std::clamp(free_bytes / bytes_per_event, std::size_t{1024}, engine::max_chunk_events);
  }

  /// Gives the memory back, since training may want it while this process goes on.
  ~cuda_backend() override {
    _spare.keep(nullptr);
    if (cudaMemPoolTrimTo(_pool, 0) != cudaSuccess) cudaGetLastError();
  }

  std::string_view name() const override { return "cuda"; }
  std::size_t default_chunk_events() const override { return _chunk_events; }
  bool batches_series() const override { return true; }
  std::unique_ptr<engine::stages> make_stages(model::column_store& /*store*/) const override {
    check(cudaSetDevice(_device), "selecting the device");
    return std::make_unique<cuda_stages>(_spare);
  }

 private:
  /// About twice what the stages hold at once, which leaves room for the carry.
  static constexpr std::size_t bytes_per_event = 256;

  int _device;
  cudaMemPool_t _pool = nullptr;
  std::size_t _chunk_events = 0;
  mutable spare_channel _spare;
};

int count_devices() {
  int count = 0;  // Without a driver, the call leaves it unwritten.
  auto const status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw backend_error{"no GPU: the NVIDIA driver is missing, or too old for CUDA " +
                        std::to_string(CUDART_VERSION / 1000)};
  }
  if (status == cudaErrorNoDevice) throw backend_error{"no GPU: the NVIDIA driver sees no device"};
  check(status, "looking for devices");
  return count;
}

}  // namespace

bool is_built() { return true; }

std::vector<device_description> list_devices() {
  std::vector<device_description> devices;
  for (int index = 0, count = count_devices(); index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describing a device");
    devices.push_back(
        {index, properties.name, properties.major, properties.minor, properties.totalGlobalMem});
  }
  return devices;
}

std::unique_ptr<engine::backend> make_backend(int device) {
  count_devices();  // For its clearer messages.
  return std::make_unique<cuda_backend>(device);
}

}  // namespace memprof::cuda
