#pragma once

namespace memprof::model {

/// The fuzzer's build cuts its small inputs into many pieces, and lets them pass any checksum.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr bool is_fuzzing = true;
#else
inline constexpr bool is_fuzzing = false;
#endif

}  // namespace memprof::model
