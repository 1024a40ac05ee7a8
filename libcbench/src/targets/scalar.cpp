// The algorithms, compiled for plain code.
#include "../base/engine.hpp"
#include "../simd/compress_table.hpp"

#define CB_TARGET scalar
#include "../simd/scalar.hpp"

#include "../index/index.hpp"
#undef CB_TARGET
