// The algorithms, compiled for processors that have none of the other instruction sets. Few need
// this, so it is kept quick to build: nothing is forced inline, and only doubles have an engine.
#include "../base/engine.hpp"
#include "../simd/compress_table.hpp"

#ifndef CB_WASM
#pragma push_macro("CB_INLINE_LAMBDA")
#undef CB_INLINE_LAMBDA
#define CB_INLINE_LAMBDA
#define CB_TARGET scalar
#define CB_ONLY_DOUBLES
#ifdef CB_X86
#include <emmintrin.h>

#include "../simd/sse2.hpp"
#else
#include "../simd/scalar.hpp"
#endif

#include "../index/index.hpp"
#undef CB_ONLY_DOUBLES
#undef CB_TARGET
#pragma pop_macro("CB_INLINE_LAMBDA")
#endif
