// Small helpers for numbers and bits. The library uses only C's headers, so that it needs no C++
// runtime, and a cross-compiler need not build one.
#pragma once

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef _MSC_VER
#include <intrin.h>
#define CB_INLINE __forceinline
#define CB_INLINE_LAMBDA
#define CB_UNROLLED
#define CB_NOINLINE __declspec(noinline)
#define CB_NOINLINE_LAMBDA
#define CB_COLD CB_NOINLINE
#else
#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||                         \
    __has_feature(undefined_behavior_sanitizer)
#define CB_SANITIZED 1
#endif
#endif
// Forced inlining makes a debug build, or one with sanitizers, take many times as long.
#if defined(__NO_INLINE__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||     \
    defined(CB_SANITIZED) || defined(__OPTIMIZE_SIZE__)
#define CB_INLINE_LAMBDA
#else
#define CB_INLINE_LAMBDA __attribute__((always_inline))
#endif
#define CB_INLINE inline CB_INLINE_LAMBDA
// Use this on loops whose body costs about as little as the loop's own overhead.
#define CB_UNROLLED _Pragma("GCC unroll 4")
#define CB_NOINLINE __attribute__((noinline))
#define CB_NOINLINE_LAMBDA CB_NOINLINE
// Cold functions are optimised for size, which compiles faster.
#define CB_COLD __attribute__((noinline, cold))
#endif

#ifdef __FAST_MATH__
#error "libcbench relies on infinities and on exact rounding. Compile it without -ffast-math."
#endif

namespace cbench {

using Bits = uint32_t;   // This has one bit for each lane of a vector.
using Layers = uint64_t; // This has one bit for each layer.

constexpr Layers ALL_LAYERS = ~Layers{0};
constexpr double INF = HUGE_VAL;
constexpr int32_t NO_ROW = -1;
constexpr int MAX_LANES = 16; // Arrays that vectors read or write have this much padding.

template <class Real> struct Limits;

template <> struct Limits<float> {
    static constexpr double EPSILON = FLT_EPSILON;
    static constexpr double MIN_NORMAL = FLT_MIN;
    static constexpr double MAX_FINITE = FLT_MAX;
    static constexpr double LARGE = 0x1p102; // Adding this to any finite number cannot overflow.
    using Integer = int32_t;
};

template <> struct Limits<double> {
    static constexpr double EPSILON = DBL_EPSILON;
    static constexpr double MIN_NORMAL = DBL_MIN;
    static constexpr double MAX_FINITE = DBL_MAX;
    static constexpr double LARGE = 0x1p969;
    using Integer = int64_t;
};

// `lesser` and `greater` give b if either argument is NaN, as the vector instructions do.
template <class T> CB_INLINE T lesser(T a, T b) { return a < b ? a : b; }
template <class T> CB_INLINE T greater(T a, T b) { return a > b ? a : b; }

CB_INLINE float magnitude(float value) { return fabsf(value); }
CB_INLINE double magnitude(double value) { return fabs(value); }

template <class T> CB_INLINE T clamped(T value, T low, T high) {
    return lesser(greater(value, low), high);
}

template <class T> void swap_values(T &a, T &b) {
    const T first = a;
    a = b;
    b = first;
}

// Return the greatest Real that is not above a finite value.
template <class Real> CB_INLINE Real rounded_down(double value) {
    // A float's bit pattern grows with its magnitude, up to infinity, so adding or subtracting 1
    // gives the adjacent float.
    auto rounded = Real(clamped(value, -Limits<Real>::MAX_FINITE, Limits<Real>::MAX_FINITE));
    typename Limits<Real>::Integer bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    bits += int(rounded > value) * (2 * int(bits < 0) - 1);
    memcpy(&rounded, &bits, sizeof bits);
    return rounded;
}

template <> CB_INLINE double rounded_down<double>(double value) {
    return value < -DBL_MAX ? -INF : lesser(value, DBL_MAX);
}

template <class Real> CB_INLINE Real rounded_up(double value) {
    return -rounded_down<Real>(-value);
}

// Lengths in this range can be squared without overflow or underflow. Others are scaled first.
constexpr double MIN_SAFE_LENGTH = 0x1p-480;
constexpr double MAX_SAFE_LENGTH = 0x1p480;

inline double scale_for_squaring(double length) {
    if (length < MIN_SAFE_LENGTH) {
        return 0x1p600;
    }
    return length > MAX_SAFE_LENGTH ? 0x1p-600 : 1;
}

// Return the length of a vector whose components are not negative, correct at any magnitude.
inline double length_of(const double (&components)[3]) {
    const double scale =
        scale_for_squaring(greater(greater(components[0], components[1]), components[2]));
    double sum = 0;
    for (const double component : components) {
        sum += (component * scale) * (component * scale);
    }
    return sqrt(sum) / scale;
}

// Compare by key, and break ties by the lesser row. NO_ROW loses every tie.
CB_INLINE bool is_closer(double key, int32_t row, double other_key, int32_t other_row) {
    return key < other_key || (key == other_key && uint32_t(row) < uint32_t(other_row));
}

CB_INLINE void prefetch([[maybe_unused]] const void *address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
#elif defined(_M_X64)
    _mm_prefetch(static_cast<const char *>(address), _MM_HINT_T0);
#endif
}

// Prefetch consecutive items. The hardware prefetcher stops at the end of each page.
template <class T> CB_INLINE void prefetch(const T *items, int64_t count) {
    for (size_t at = 0; at < size_t(count) * sizeof(T); at += 64) {
        prefetch(reinterpret_cast<const char *>(items) + at);
    }
}

// Return the index of the lowest set bit. `bits` must not be 0.
CB_INLINE int lowest_bit(uint64_t bits) {
#ifdef _MSC_VER
    unsigned long index = 0;
    _BitScanForward64(&index, bits);
    return int(index);
#else
    return __builtin_ctzll(bits);
#endif
}

CB_INLINE int highest_bit(uint64_t bits) {
#ifdef _MSC_VER
    unsigned long index = 0;
    _BitScanReverse64(&index, bits);
    return int(index);
#else
    return 63 - __builtin_clzll(bits);
#endif
}

// Return the least b for which 2^b is at least `count`.
inline int bits_for(int64_t count) { return count > 1 ? highest_bit(uint64_t(count - 1)) + 1 : 0; }

CB_INLINE bool has_layer(Layers layers, int layer) { return (layers >> layer & 1) != 0; }

// Replace each count with its exclusive prefix sum, as in a counting sort, and return the total.
inline int32_t counts_to_starts(int32_t *counts, int32_t length, int32_t total = 0) {
    CB_UNROLLED
    for (int32_t k = 0; k < length; k++) {
        const int32_t count = counts[k];
        counts[k] = total;
        total += count;
    }
    return total;
}

// Partially sort the values, and return the one that a full sort would put at index `rank`.
template <class T> CB_NOINLINE T quickselect(T *values, int count, int rank) {
    int first = 0;
    int stop = count;
    while (true) {
        // Two passes without branches move the lesser values to the front, and the equal ones next.
        const T pivot = values[rank];
        int less = first;
        for (int k = first; k < stop; k++) {
            swap_values(values[k], values[less]);
            less += int(values[less] < pivot);
        }
        if (rank < less) {
            stop = less;
            continue;
        }
        first = less;
        for (int k = less; k < stop; k++) {
            swap_values(values[k], values[first]);
            first += int(!(pivot < values[first]));
        }
        if (rank < first) {
            return pivot;
        }
    }
}

// Return the index of the k-th of `count` samples among n items. Each sample comes from a separate
// interval, so none repeats. Its offset there is pseudo-random, so that a regular pattern in the
// rows cannot bias the sample.
inline int32_t stratified_index(int k, int count, int32_t n) {
    const double step = double(n) / count;
    const auto first = int32_t(k * step);
    const int32_t stop = lesser(int32_t((k + 1) * step), n);
    uint32_t hash = uint32_t(k + 1) * 0x9E3779B1U;
    hash = (hash ^ hash >> 15) * 0x85EBCA6BU;
    return first + int32_t(uint64_t(hash) * uint64_t(stop - first) >> 32);
}

} // namespace cbench
