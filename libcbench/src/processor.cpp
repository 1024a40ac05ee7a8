// Detecting the instruction sets that this processor has.
#include "base/engine.hpp"

#if defined(CB_X86) && !defined(_MSC_VER)
#include <cpuid.h>
#endif

namespace cbench {
namespace {

#ifdef CB_X86
struct Registers {
    uint32_t a, b, c, d;
};

Registers read_cpuid(int leaf) {
    Registers found{};
#ifdef _MSC_VER
    int values[4];
    __cpuidex(values, leaf, 0);
    memcpy(&found, values, sizeof found);
#else
    __cpuid_count(leaf, 0, found.a, found.b, found.c, found.d);
#endif
    return found;
}

// Return a bit for each kind of register that the operating system saves on a context switch.
uint32_t saved_registers() {
#if defined(_MSC_VER) && !defined(__clang__)
    return uint32_t(_xgetbv(0));
#else
    uint32_t low = 0;
    uint32_t high = 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

bool has_all(uint32_t bits, uint32_t required) noexcept { return (bits & required) == required; }

int widest_simd() noexcept {
    constexpr uint32_t POPCNT_OSXSAVE_AVX = 1U << 23 | 1U << 27 | 1U << 28;
    constexpr uint32_t BMI1_AVX2_BMI2 = 1U << 3 | 1U << 5 | 1U << 8;
    constexpr uint32_t YMM = 0x06;
    if (read_cpuid(0).a < 7 || !has_all(read_cpuid(1).c, POPCNT_OSXSAVE_AVX)) {
        return CB_SIMD_SCALAR;
    }
    const uint32_t features = read_cpuid(7).b;
    if (!has_all(saved_registers(), YMM) || !has_all(features, BMI1_AVX2_BMI2)) {
        return CB_SIMD_SCALAR;
    }
#ifdef CB_AVX512
    constexpr uint32_t AVX512_F_DQ_BW_VL = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
    constexpr uint32_t ZMM = 0xE6;
    if (has_all(saved_registers(), ZMM) && has_all(features, AVX512_F_DQ_BW_VL)) {
        return CB_SIMD_AVX512;
    }
#endif
    return CB_SIMD_AVX2;
}
#elif defined(CB_ARM)
int widest_simd() noexcept { return CB_SIMD_NEON; }
#elif defined(CB_WASM)
int widest_simd() noexcept { return CB_SIMD_WASM; }
#else
int widest_simd() noexcept { return CB_SIMD_SCALAR; }
#endif

// This is 0 until static initialisation sets it. A caller's static constructors may run before
// then, so cb_simd falls back to detecting it again.
const int WIDEST_SIMD = widest_simd();

} // namespace
} // namespace cbench

int cb_simd(int widest) {
    const int supported = cbench::WIDEST_SIMD != 0 ? cbench::WIDEST_SIMD : cbench::widest_simd();
    if (widest == CB_SIMD_BEST || widest >= supported || supported == CB_SIMD_WASM) {
        return supported;
    }
    return widest == CB_SIMD_AVX2 ? CB_SIMD_AVX2 : CB_SIMD_SCALAR;
}
