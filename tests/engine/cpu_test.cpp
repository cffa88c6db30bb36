#include "engine/cpu/cpu_backend.hpp"
#include "tests/engine/properties.hpp"

namespace memprof::test {

INSTANTIATE_TEST_SUITE_P(cpu, engine_properties, ::testing::Values(&engine::cpu_backend));

}  // namespace memprof::test
