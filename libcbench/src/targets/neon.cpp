// The algorithms, compiled for NEON.
#include "../base/engine.hpp"
#include "../simd/compress_table.hpp"

#ifdef CB_ARM
#include <arm_neon.h>

#define CB_TARGET neon
#include "../simd/neon.hpp"

#include "../index/index.hpp"
#undef CB_TARGET
#endif
