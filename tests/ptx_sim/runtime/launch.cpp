// Entry points that register and launch kernels. nvcc's generated code calls those that begin with
// two underscores.

#include <cuda_runtime_api.h>

#include <cstring>
#include <limits>

#include "ptx_sim/machine.hpp"
#include "ptx_sim/stop.hpp"

using namespace ptx_sim;

namespace {

/// What stands between `<<<` and `>>>`. A stack, since a kernel's arguments may launch kernels.
thread_local std::vector<cudaLaunchConfig_t> pending_configurations;

registered_kernel const& find_kernel(machine const& sim, void const* stub) {
  auto const found = sim.kernels.find(stub);
  if (found == sim.kernels.end()) stop("use of a function that is not a registered kernel");
  return found->second;
}

program const& load_kernel(machine const& sim, void const* stub) {
  auto const& [binary, name] = find_kernel(sim, stub);
  return binary->kernel(name, sim.config.compute_capability);
}

/// CUDA only sets the last error for these, and a caller that fails to look carries on.
void check_launch(launch const& work, int stream_device) {
  kernel_scope const scope{work.kernel->name};
  auto const& [x, y, z] = work.grid;
  std::uint64_t const threads = std::uint64_t{work.block[0]} * work.block[1] * work.block[2];
  if (x == 0 || y == 0 || z == 0 || threads == 0) stop("launch with an empty grid or block");
  if (x > std::numeric_limits<int>::max() || y > 0xffff || z > 0xffff) {
    stop("launch with too large a grid, {} by {} by {}", x, y, z);
  }
  if (threads > work.kernel->max_threads) {
    stop("launch with {} threads a block, over the limit of {}", threads, work.kernel->max_threads);
  }
  if (work.kernel->shared_bytes + work.dynamic_shared_bytes > max_shared_bytes) {
    stop("launch with over {} bytes of shared memory", max_shared_bytes);
  }
  if (stream_device != work.device) {
    stop("launch on a stream of device {} while device {} is current", stream_device, work.device);
  }
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  return reinterpret_cast<void**>(&sim.binaries.emplace_back(wrapper));
}

void __cudaRegisterFunction(void** binary, char const* stub, char* /*device_function*/,
                            char const* name, int /*thread_limit*/, uint3* /*thread*/,
                            uint3* /*block*/, dim3* /*block_size*/, dim3* /*grid_size*/,
                            int* /*warp_size*/) {
  machine& sim = machine::instance();
  std::scoped_lock const lock{sim.mutex};
  sim.kernels.try_emplace(stub, registered_kernel{reinterpret_cast<fat_binary*>(binary), name});
}

// CCCL's headers define device variables that no kernel reads. One that did would fail to parse.
void __cudaRegisterVar(void** /*binary*/, char* /*host_variable*/, char* /*device_address*/,
                       char const* /*name*/, int /*is_extern*/, std::size_t /*size*/,
                       int /*is_constant*/, int /*is_global*/) {}

void __cudaRegisterFatBinaryEnd(void** /*binary*/) {}

void __cudaUnregisterFatBinary(void** /*binary*/) {}

char __cudaInitModule(void** /*binary*/) { stop("unsupported managed variable"); }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t handle) {
  pending_configurations.push_back({grid, block, shared_bytes, handle, nullptr, 0});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       void* handle) {
  cudaLaunchConfig_t const& pending = pending_configurations.back();
  *grid = pending.gridDim;
  *block = pending.blockDim;
  *shared_bytes = pending.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(handle) = pending.stream;
  pending_configurations.pop_back();
  return cudaSuccess;
}

// A `cudaKernel_t` is opaque, so the stub's address serves as one.
cudaError_t __cudaGetKernel(void const** kernel, void const* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(void const* kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t handle) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, handle);
}

}  // extern "C"

cudaError_t cudaLaunchKernel(void const* stub, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t handle) {
  return fallible_call([&](machine& sim) {
    program const& kernel = load_kernel(sim, stub);
    stream& queue = sim.find_stream(handle);
    launch work{&kernel,
                this_thread().device,
                {grid.x, grid.y, grid.z},
                {block.x, block.y, block.z},
                shared_bytes,
                std::vector<std::byte>(kernel.parameter_bytes)};
    check_launch(work, queue.device());
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
      auto const [offset, size] = kernel.parameters[i];
      std::memcpy(work.parameters.data() + offset, arguments[i], size);
    }
    ++sim.totals.launches;
    if (sim.mode == playback::play) return cudaSuccess;
    sim.streams.submit(queue,
                       [&sim, work = std::move(work)]() mutable { sim.processor.run(work); });
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchKernelExC(cudaLaunchConfig_t const* config, void const* stub,
                                void** arguments) {
  for (cudaLaunchAttribute const& attribute : std::span{config->attrs, config->numAttrs}) {
    // This one allows launches to overlap, and does not oblige them to.
    if (attribute.id != cudaLaunchAttributeProgrammaticStreamSerialization) {
      stop("unsupported launch attribute {}", static_cast<int>(attribute.id));
    }
  }
  return cudaLaunchKernel(stub, config->gridDim, config->blockDim, arguments,
                          config->dynamicSmemBytes, config->stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void const* stub) {
  return runtime_call([&](machine& sim) {
    program const& kernel = load_kernel(sim, stub);
    *attributes = {};
    // CUB picks its tuning by this, so it has to name the PTX that will run.
    attributes->ptxVersion =
        find_kernel(sim, stub).binary->architecture_for(sim.config.compute_capability);
    attributes->binaryVersion = sim.config.compute_capability;
    attributes->maxThreadsPerBlock = static_cast<int>(kernel.max_threads);
    attributes->sharedSizeBytes = kernel.shared_bytes;
    attributes->localSizeBytes = kernel.local_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   void const* /*stub*/,
                                                                   int /*block_threads*/,
                                                                   std::size_t /*shared_bytes*/,
                                                                   unsigned /*flags*/) {
  return runtime_call([&](machine& /*sim*/) {
    *blocks = blocks_per_multiprocessor;
    return cudaSuccess;
  });
}
