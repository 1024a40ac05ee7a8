// The algorithms, compiled for AVX-512.
#include "../base/engine.hpp"

#ifdef CB_AVX512
#include <immintrin.h>

#define CB_TARGET avx512
CB_BEGIN_TARGET("avx2,bmi,bmi2,popcnt,avx512f,avx512dq,avx512bw,avx512vl")
#include "../simd/avx512.hpp"

#include "../index/index.hpp"
CB_END_TARGET
#undef CB_TARGET
#endif
