// The vector operations for SSE2, which every x86-64 processor has. There, they take the place of
// scalar.hpp, which says what each one means. Their engine takes only doubles, so floats have just
// the operations that the cell list of circles needs.
#pragma once

namespace cbench::scalar {

constexpr int LANES = 4;

struct Ints {
    __m128i v;
};
struct Floats {
    __m128 v;
};
struct Half {
    __m128d v;
};
struct FloatMask {
    __m128 v;
};
struct HalfMask {
    __m128d v;
};

CB_INLINE int count_bits(Bits bits) { return int(0x4332322132212110U >> 4 * bits & 15); }

CB_INLINE Ints load(const int32_t *at) {
    return {_mm_loadu_si128(reinterpret_cast<const __m128i *>(at))};
}
CB_INLINE void store(int32_t *at, Ints a) {
    _mm_storeu_si128(reinterpret_cast<__m128i *>(at), a.v);
}
CB_INLINE Ints splat(int32_t x) { return {_mm_set1_epi32(x)}; }
CB_INLINE Ints operator+(Ints a, Ints b) { return {_mm_add_epi32(a.v, b.v)}; }
CB_INLINE Ints operator-(Ints a, Ints b) { return {_mm_sub_epi32(a.v, b.v)}; }
CB_INLINE Ints operator*(Ints a, Ints b) {
    const __m128i even = _mm_mul_epu32(a.v, b.v);
    const __m128i odd = _mm_mul_epu32(_mm_srli_epi64(a.v, 32), _mm_srli_epi64(b.v, 32));
    return {_mm_unpacklo_epi32(_mm_shuffle_epi32(even, 8), _mm_shuffle_epi32(odd, 8))};
}
CB_INLINE Ints operator&(Ints a, Ints b) { return {_mm_and_si128(a.v, b.v)}; }
CB_INLINE Ints operator|(Ints a, Ints b) { return {_mm_or_si128(a.v, b.v)}; }
CB_INLINE Ints blend(__m128i mask, Ints a, Ints b) {
    return {_mm_or_si128(_mm_and_si128(mask, a.v), _mm_andnot_si128(mask, b.v))};
}
CB_INLINE Ints min(Ints a, Ints b) { return blend(_mm_cmplt_epi32(a.v, b.v), a, b); }
CB_INLINE Ints max(Ints a, Ints b) { return blend(_mm_cmpgt_epi32(a.v, b.v), a, b); }
CB_INLINE Ints operator>>(Ints a, int shift) {
    return {_mm_srl_epi32(a.v, _mm_cvtsi32_si128(shift))};
}
CB_INLINE Bits signs_of(__m128i a) { return Bits(_mm_movemask_ps(_mm_castsi128_ps(a))); }
CB_INLINE Bits less(Ints a, Ints b) { return signs_of(_mm_cmplt_epi32(a.v, b.v)); }
CB_INLINE Bits equal(Ints a, Ints b) { return signs_of(_mm_cmpeq_epi32(a.v, b.v)); }
CB_INLINE Ints compress(Bits bits, Ints a) {
    const uint8_t *from = COMPRESS_TABLE<LANES, 1>.sources[bits];
    int32_t lanes[LANES];
    store(lanes, a);
    return {_mm_setr_epi32(lanes[from[0]], lanes[from[1]], lanes[from[2]], lanes[from[3]])};
}
CB_INLINE void store_interleaved(int32_t *at, Ints a, Ints b) {
    store(at, {_mm_unpacklo_epi32(a.v, b.v)});
    store(at + LANES, {_mm_unpackhi_epi32(a.v, b.v)});
}

CB_INLINE Floats load(const float *at) { return {_mm_loadu_ps(at)}; }
CB_INLINE void store(float *at, Floats a) { _mm_storeu_ps(at, a.v); }
CB_INLINE Floats splat(float x) { return {_mm_set1_ps(x)}; }
CB_INLINE Floats operator+(Floats a, Floats b) { return {_mm_add_ps(a.v, b.v)}; }
CB_INLINE Floats operator-(Floats a, Floats b) { return {_mm_sub_ps(a.v, b.v)}; }
CB_INLINE Floats operator*(Floats a, Floats b) { return {_mm_mul_ps(a.v, b.v)}; }
CB_INLINE Floats min(Floats a, Floats b) { return {_mm_min_ps(a.v, b.v)}; }
CB_INLINE Floats max(Floats a, Floats b) { return {_mm_max_ps(a.v, b.v)}; }
CB_INLINE FloatMask operator<=(Floats a, Floats b) { return {_mm_cmple_ps(a.v, b.v)}; }
CB_INLINE Bits bits_of(FloatMask a) { return Bits(_mm_movemask_ps(a.v)); }
template <class At> CB_INLINE void transpose(const At &at, Floats (&columns)[4]) {
    for (int k = 0; k < 4; k++) {
        columns[k] = load(at(k));
    }
    _MM_TRANSPOSE4_PS(columns[0].v, columns[1].v, columns[2].v, columns[3].v);
}
CB_INLINE Half low_half(Floats a) { return {_mm_cvtps_pd(a.v)}; }
CB_INLINE Half high_half(Floats a) { return {_mm_cvtps_pd(_mm_movehl_ps(a.v, a.v))}; }

CB_INLINE Half load_half(const double *at) { return {_mm_loadu_pd(at)}; }
CB_INLINE void store(double *at, Half a) { _mm_storeu_pd(at, a.v); }
CB_INLINE Half splat_half(double x) { return {_mm_set1_pd(x)}; }
CB_INLINE Half operator+(Half a, Half b) { return {_mm_add_pd(a.v, b.v)}; }
CB_INLINE Half operator-(Half a, Half b) { return {_mm_sub_pd(a.v, b.v)}; }
CB_INLINE Half operator*(Half a, Half b) { return {_mm_mul_pd(a.v, b.v)}; }
CB_INLINE Half operator/(Half a, Half b) { return {_mm_div_pd(a.v, b.v)}; }
CB_INLINE Half min(Half a, Half b) { return {_mm_min_pd(a.v, b.v)}; }
CB_INLINE Half max(Half a, Half b) { return {_mm_max_pd(a.v, b.v)}; }
// Adding 2^52 of the same sign rounds a smaller number to a whole one. Larger ones are whole.
CB_INLINE Half floored(Half a) {
    const __m128d sign = _mm_and_pd(a.v, _mm_set1_pd(-0.0));
    const __m128d large = _mm_set1_pd(0x1p52);
    const __m128d is_small = _mm_cmplt_pd(_mm_xor_pd(a.v, sign), large);
    const __m128d offset = _mm_or_pd(_mm_and_pd(is_small, large), sign);
    const __m128d rounded = _mm_sub_pd(_mm_add_pd(a.v, offset), offset);
    return {_mm_sub_pd(rounded, _mm_and_pd(_mm_cmpgt_pd(rounded, a.v), _mm_set1_pd(1)))};
}
CB_INLINE Ints to_ints(Half a, Half b) {
    return {_mm_unpacklo_epi64(_mm_cvttpd_epi32(a.v), _mm_cvttpd_epi32(b.v))};
}
CB_INLINE HalfMask operator<=(Half a, Half b) { return {_mm_cmple_pd(a.v, b.v)}; }
CB_INLINE HalfMask operator&(HalfMask a, HalfMask b) { return {_mm_and_pd(a.v, b.v)}; }
CB_INLINE Bits bits_of(HalfMask a) { return Bits(_mm_movemask_pd(a.v)); }
CB_INLINE Half select(Bits bits, Half a, Half b) {
    const __m128i lane_bits = _mm_setr_epi32(1, 1, 2, 2);
    const __m128i chosen = _mm_and_si128(_mm_set1_epi32(int(bits)), lane_bits);
    const __m128d mask = _mm_castsi128_pd(_mm_cmpeq_epi32(chosen, lane_bits));
    return {_mm_or_pd(_mm_and_pd(mask, a.v), _mm_andnot_pd(mask, b.v))};
}
CB_INLINE Half slide(Half before, Half a) { return {_mm_shuffle_pd(before.v, a.v, 1)}; }
CB_INLINE double reduce_min(Half a) {
    return _mm_cvtsd_f64(_mm_min_sd(a.v, _mm_unpackhi_pd(a.v, a.v)));
}
template <class At> CB_INLINE void transpose(const At &at, Half (&columns)[2]) {
    const __m128d first = _mm_loadu_pd(at(0));
    const __m128d second = _mm_loadu_pd(at(1));
    columns[0] = {_mm_unpacklo_pd(first, second)};
    columns[1] = {_mm_unpackhi_pd(first, second)};
}

} // namespace cbench::scalar
