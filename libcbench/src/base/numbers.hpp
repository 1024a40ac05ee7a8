// Small helpers for numbers and bits. The library uses C's headers alone, so that it needs no C++
// runtime, and so that a compiler has none to build.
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
#define CB_SELDOM CB_NOINLINE
#else
#ifdef __NO_INLINE__ // A build for debugging then takes seconds.
#define CB_INLINE_LAMBDA
#else
#define CB_INLINE_LAMBDA __attribute__((always_inline))
#endif
#define CB_INLINE inline CB_INLINE_LAMBDA
#define CB_UNROLLED _Pragma("GCC unroll 4") // For loops whose body is as short as their counting.
#define CB_NOINLINE __attribute__((noinline))
#define CB_SELDOM __attribute__((noinline, cold)) // It is compiled for size, which is quicker.
#endif

#ifdef __FAST_MATH__
#error "libcbench relies on infinities and on exact rounding. Compile it without -ffast-math."
#endif

namespace cbench {

using Bits = uint32_t;   // One bit for each lane of a vector.
using Layers = uint64_t; // One bit for each layer.

constexpr Layers ALL_LAYERS = ~Layers{0};
constexpr double ENDLESS = HUGE_VAL;
constexpr int32_t NO_ROW = -1;
constexpr int MOST_LANES = 16; // An array that vectors read or write has this many spare places.

template <class Real> struct Limits;

template <> struct Limits<float> {
    static constexpr double EPSILON = FLT_EPSILON;
    static constexpr double LEAST = FLT_MIN;
    static constexpr double MOST = FLT_MAX;
    static constexpr double VAST = 0x1p102; // Adding this to any finite number cannot overflow.
    using Integer = int32_t;
};

template <> struct Limits<double> {
    static constexpr double EPSILON = DBL_EPSILON;
    static constexpr double LEAST = DBL_MIN;
    static constexpr double MOST = DBL_MAX;
    static constexpr double VAST = 0x1p969;
    using Integer = int64_t;
};

// Both give b if either is NaN, as the vector instructions do.
template <class T> CB_INLINE T lesser(T a, T b) { return a < b ? a : b; }
template <class T> CB_INLINE T greater(T a, T b) { return a > b ? a : b; }

CB_INLINE float magnitude(float value) { return fabsf(value); }
CB_INLINE double magnitude(double value) { return fabs(value); }

template <class T> CB_INLINE T clamped(T value, T low, T high) {
    return lesser(greater(value, low), high);
}

template <class T> void exchange(T &a, T &b) {
    const T first = a;
    a = b;
    b = first;
}

// The greatest Real that is not above a finite value.
template <class Real> CB_INLINE Real rounded_down(double value) {
    // The bits of a number count up with its magnitude, and those of infinity come last.
    auto rounded = Real(clamped(value, -Limits<Real>::MOST, Limits<Real>::MOST));
    typename Limits<Real>::Integer bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    bits += int(rounded > value) * (2 * int(bits < 0) - 1);
    memcpy(&rounded, &bits, sizeof bits);
    return rounded;
}

template <class Real> CB_INLINE Real rounded_up(double value) {
    return -rounded_down<Real>(-value);
}

// Lengths between these have squares that neither overflow nor vanish. Others are scaled first.
constexpr double SHORTEST_SQUARED = 0x1p-480;
constexpr double LONGEST_SQUARED = 0x1p480;

inline double scale_for_squaring(double length) {
    if (length < SHORTEST_SQUARED) {
        return 0x1p600;
    }
    return length > LONGEST_SQUARED ? 0x1p-600 : 1;
}

// The length of a vector whose parts are not negative. It is right at any magnitude.
inline double length_of(const double (&parts)[3]) {
    const double scale = scale_for_squaring(greater(greater(parts[0], parts[1]), parts[2]));
    double sum = 0;
    for (const double part : parts) {
        sum += (part * scale) * (part * scale);
    }
    return sqrt(sum) / scale;
}

// Of equal keys the lesser row is closer, and NO_ROW is the furthest.
CB_INLINE bool is_closer(double key, int32_t row, double other_key, int32_t other_row) {
    return key < other_key || (key == other_key && uint32_t(row) < uint32_t(other_row));
}

// Ask for the memory at an address, which will soon be needed.
CB_INLINE void prefetch([[maybe_unused]] const void *address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
#elif defined(_M_X64)
    _mm_prefetch(static_cast<const char *>(address), _MM_HINT_T0);
#endif
}

// The same for some items in a row. The processor's own prefetching stops at the end of each page.
template <class T> CB_INLINE void prefetch(const T *items, int64_t count) {
    for (size_t at = 0; at < size_t(count) * sizeof(T); at += 64) {
        prefetch(reinterpret_cast<const char *>(items) + at);
    }
}

// The place of the lowest bit that is set. One must be.
CB_INLINE int lowest_bit(uint64_t bits) {
#ifdef _MSC_VER
    unsigned long place = 0;
    _BitScanForward64(&place, bits);
    return int(place);
#else
    return __builtin_ctzll(bits);
#endif
}

CB_INLINE int highest_bit(uint64_t bits) {
#ifdef _MSC_VER
    unsigned long place = 0;
    _BitScanReverse64(&place, bits);
    return int(place);
#else
    return 63 - __builtin_clzll(bits);
#endif
}

// The least b for which 2^b is at least count.
inline int bits_for(int64_t count) { return count > 1 ? highest_bit(uint64_t(count - 1)) + 1 : 0; }

CB_INLINE bool has_layer(Layers layers, int layer) { return (layers >> layer & 1) != 0; }

// The middle step of a counting sort: each count becomes the sum of those before it. This returns
// the sum of all.
inline int32_t counts_to_starts(int32_t *counts, int32_t length) {
    int32_t total = 0;
    CB_UNROLLED
    for (int32_t k = 0; k < length; k++) {
        const int32_t count = counts[k];
        counts[k] = total;
        total += count;
    }
    return total;
}

// Reorder the values so that the one of that rank is in its sorted place, and return it.
template <class T> CB_NOINLINE T value_of_rank(T *values, int count, int rank) {
    int first = 0;
    int stop = count;
    while (true) {
        // Two passes without branches move the lesser values to the front, and the equal ones next.
        const T pivot = values[rank];
        int less = first;
        for (int k = first; k < stop; k++) {
            exchange(values[k], values[less]);
            less += int(values[less] < pivot);
        }
        if (rank < less) {
            stop = less;
            continue;
        }
        first = less;
        for (int k = less; k < stop; k++) {
            exchange(values[k], values[first]);
            first += int(!(pivot < values[first]));
        }
        if (rank < first) {
            return pivot;
        }
    }
}

// The place of the k-th of `count` samples among n things. One comes from each stretch, so none
// comes twice. It looks random within the stretch, so that no pattern in the rows can hide from it.
inline int32_t sampled_place(int k, int count, int32_t n) {
    const double step = double(n) / count;
    const auto first = int32_t(k * step);
    const int32_t stop = lesser(int32_t((k + 1) * step), n);
    uint32_t noise = uint32_t(k + 1) * 0x9E3779B1U;
    noise = (noise ^ noise >> 15) * 0x85EBCA6BU;
    return first + int32_t(uint64_t(noise) * uint64_t(stop - first) >> 32);
}

} // namespace cbench
