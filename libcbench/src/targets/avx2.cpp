// The algorithms, compiled for AVX2.
#include "../base/engine.hpp"
#include "../simd/compress_table.hpp"

#ifdef CB_X86
#include <immintrin.h>

#define CB_TARGET avx2
CB_BEGIN_TARGET("avx2,bmi,bmi2,popcnt")
#include "../simd/avx2.hpp"

#include "../index/index.hpp"
CB_END_TARGET
#undef CB_TARGET
#endif
