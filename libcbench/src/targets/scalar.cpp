// The algorithms, compiled for plain code. Few processors need this, so it is kept quick to build:
// nothing is forced inline, and only doubles have an engine.
#include "../base/engine.hpp"
#include "../simd/compress_table.hpp"

#ifndef CB_WASM
#pragma push_macro("CB_INLINE_LAMBDA")
#undef CB_INLINE_LAMBDA
#define CB_INLINE_LAMBDA
#define CB_TARGET scalar
#define CB_ONLY_DOUBLES
#include "../simd/scalar.hpp"

#include "../index/index.hpp"
#undef CB_ONLY_DOUBLES
#undef CB_TARGET
#pragma pop_macro("CB_INLINE_LAMBDA")
#endif
