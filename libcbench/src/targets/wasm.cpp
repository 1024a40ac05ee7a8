// The algorithms, compiled for WebAssembly.
#include "../base/engine.hpp"
#include "../simd/compress_table.hpp"

#ifdef CB_WASM
#include <wasm_simd128.h>

#define CB_TARGET wasm
#include "../simd/wasm.hpp"

#include "../index/index.hpp"
#undef CB_TARGET
#endif
