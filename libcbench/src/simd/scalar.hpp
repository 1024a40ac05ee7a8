// The vector operations in plain code, for any processor. This file also says what each one means.
#pragma once

namespace cbench::scalar {

constexpr int LANES = 4;

template <class T, int COUNT> struct Vector {
    T lane[COUNT];
};
using Ints = Vector<int32_t, LANES>;
using Floats = Vector<float, LANES>;
using Half = Vector<double, LANES / 2>; // doubles.hpp joins two of these.

// A comparison of floats or doubles gives one bit for each lane.
struct Mask {
    Bits bits;
};

template <class T, int COUNT, class Operation>
CB_INLINE Vector<T, COUNT> map_lanes(Vector<T, COUNT> a, Vector<T, COUNT> b, Operation operation) {
    for (int k = 0; k < COUNT; k++) {
        a.lane[k] = T(operation(a.lane[k], b.lane[k]));
    }
    return a;
}

template <class T, int COUNT, class Test>
CB_INLINE Bits lanes_where(Vector<T, COUNT> a, Vector<T, COUNT> b, Test test) {
    Bits bits = 0;
    for (int k = 0; k < COUNT; k++) {
        bits |= Bits(test(a.lane[k], b.lane[k])) << k;
    }
    return bits;
}

CB_INLINE int count_bits(Bits bits) { return int(0x4332322132212110U >> 4 * bits & 15); }

// No address needs to be aligned.
CB_INLINE Ints load(const int32_t *at) { return {{at[0], at[1], at[2], at[3]}}; }
CB_INLINE Floats load(const float *at) { return {{at[0], at[1], at[2], at[3]}}; }
CB_INLINE Half load_half(const double *at) { return {{at[0], at[1]}}; }
CB_INLINE Ints splat(int32_t x) { return {{x, x, x, x}}; }
CB_INLINE Floats splat(float x) { return {{x, x, x, x}}; }
CB_INLINE Half splat_half(double x) { return {{x, x}}; }
template <class T, int N> CB_INLINE void store(T *at, Vector<T, N> a) { memcpy(at, &a, sizeof a); }

template <class T, int N> CB_INLINE Vector<T, N> operator+(Vector<T, N> a, Vector<T, N> b) {
    return map_lanes(a, b, [](T x, T y) { return x + y; });
}
template <class T, int N> CB_INLINE Vector<T, N> operator-(Vector<T, N> a, Vector<T, N> b) {
    return map_lanes(a, b, [](T x, T y) { return x - y; });
}
template <class T, int N> CB_INLINE Vector<T, N> operator*(Vector<T, N> a, Vector<T, N> b) {
    return map_lanes(a, b, [](T x, T y) { return x * y; });
}
template <class T, int N> CB_INLINE Vector<T, N> operator/(Vector<T, N> a, Vector<T, N> b) {
    return map_lanes(a, b, [](T x, T y) { return x / y; });
}
// Where `a` is NaN, min and max give `b`.
template <class T, int N> CB_INLINE Vector<T, N> min(Vector<T, N> a, Vector<T, N> b) {
    return map_lanes(a, b, [](T x, T y) { return lesser(x, y); });
}
template <class T, int N> CB_INLINE Vector<T, N> max(Vector<T, N> a, Vector<T, N> b) {
    return map_lanes(a, b, [](T x, T y) { return greater(x, y); });
}
template <class T, int N> CB_INLINE Vector<T, N> floored(Vector<T, N> a) {
    return map_lanes(a, a, [](T x, T /*same*/) { return floor(x); });
}
template <class T, int N> CB_INLINE Mask operator<=(Vector<T, N> a, Vector<T, N> b) {
    return {lanes_where(a, b, [](T x, T y) { return x <= y; })};
}
CB_INLINE Mask operator&(Mask a, Mask b) { return {a.bits & b.bits}; }
CB_INLINE Bits bits_of(Mask mask) { return mask.bits; }

// Take each lane from `a` if its bit is set, and otherwise from `b`.
template <class T, int N> CB_INLINE Vector<T, N> select(Bits bits, Vector<T, N> a, Vector<T, N> b) {
    for (int k = 0; k < N; k++) {
        a.lane[k] = (bits >> k & 1) != 0 ? a.lane[k] : b.lane[k];
    }
    return a;
}
template <class T, int N> CB_INLINE T reduce_min(Vector<T, N> a) {
    for (int k = 1; k < N; k++) {
        a.lane[0] = lesser(a.lane[0], a.lane[k]);
    }
    return a.lane[0];
}

// Conversions to integers round toward zero. A lane that is out of range, or NaN, gives any value.
CB_INLINE int32_t to_int(double x) { return fabs(x) <= INT32_MAX ? int32_t(x) : 0; }
CB_INLINE Ints to_ints(Floats a) {
    return {{to_int(a.lane[0]), to_int(a.lane[1]), to_int(a.lane[2]), to_int(a.lane[3])}};
}
CB_INLINE Ints to_ints(Half a, Half b) {
    return {{to_int(a.lane[0]), to_int(a.lane[1]), to_int(b.lane[0]), to_int(b.lane[1])}};
}
CB_INLINE Half low_half(Floats a) { return {{a.lane[0], a.lane[1]}}; }
CB_INLINE Half high_half(Floats a) { return {{a.lane[2], a.lane[3]}}; }

// Shift the lanes of `a` up by one, and bring in the last lane of `before`.
CB_INLINE Half slide(Half before, Half a) { return {{before.lane[1], a.lane[0]}}; }

// Integers wrap round, and a shift to the right brings in zeros.
CB_INLINE Ints operator+(Ints a, Ints b) {
    return map_lanes(a, b, [](uint32_t x, uint32_t y) { return x + y; });
}
CB_INLINE Ints operator-(Ints a, Ints b) {
    return map_lanes(a, b, [](uint32_t x, uint32_t y) { return x - y; });
}
CB_INLINE Ints operator*(Ints a, Ints b) {
    return map_lanes(a, b, [](uint32_t x, uint32_t y) { return x * y; });
}
CB_INLINE Ints operator&(Ints a, Ints b) {
    return map_lanes(a, b, [](uint32_t x, uint32_t y) { return x & y; });
}
CB_INLINE Ints operator|(Ints a, Ints b) {
    return map_lanes(a, b, [](uint32_t x, uint32_t y) { return x | y; });
}
CB_INLINE Ints operator>>(Ints a, int shift) {
    return map_lanes(a, splat(shift), [](uint32_t x, uint32_t y) { return x >> y; });
}
CB_INLINE Bits less(Ints a, Ints b) {
    return lanes_where(a, b, [](int32_t x, int32_t y) { return x < y; });
}
CB_INLINE Bits equal(Ints a, Ints b) {
    return lanes_where(a, b, [](int32_t x, int32_t y) { return x == y; });
}

// Move the lanes whose bits are set to the front. The other lanes may hold anything.
CB_INLINE Ints compress(Bits bits, Ints a) {
    const uint8_t *from = COMPRESS_TABLE<LANES, 1>.sources[bits];
    return {{a.lane[from[0]], a.lane[from[1]], a.lane[from[2]], a.lane[from[3]]}};
}
CB_INLINE void store_interleaved(int32_t *at, Ints a, Ints b) {
    for (int k = 0; k < LANES; k++) {
        *at++ = a.lane[k];
        *at++ = b.lane[k];
    }
}

// Lane k of columns[c] becomes at(k)[c].
template <class At> CB_INLINE void transpose(const At &at, Floats (&columns)[4]) {
    for (int c = 0; c < 4; c++) {
        columns[c] = {{at(0)[c], at(1)[c], at(2)[c], at(3)[c]}};
    }
}
template <class At> CB_INLINE void transpose(const At &at, Half (&columns)[2]) {
    for (int c = 0; c < 2; c++) {
        columns[c] = {{at(0)[c], at(1)[c]}};
    }
}

} // namespace cbench::scalar
