#pragma once

#include <gtest/gtest.h>

#include "engine/backend.hpp"

namespace memprof::test {

/// Compares a back end with the oracle. Each test program instantiates it for one back end.
class engine_properties : public ::testing::TestWithParam<engine::backend const& (*)()> {};

}  // namespace memprof::test
