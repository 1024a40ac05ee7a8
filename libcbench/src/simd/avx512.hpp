// The vector operations for AVX-512. scalar.hpp says what each one means.
#pragma once

namespace cbench::avx512 {

constexpr int LANES = 16;

struct Ints {
    __m512i v;
};
struct Floats {
    __m512 v;
};
struct Half {
    __m512d v;
};
struct Mask {
    Bits v;
};

CB_INLINE int count_bits(Bits bits) { return _mm_popcnt_u32(bits); }
CB_INLINE Mask operator&(Mask a, Mask b) { return {a.v & b.v}; }
CB_INLINE Bits bits_of(Mask a) { return a.v; }

CB_INLINE Ints load(const int32_t *at) { return {_mm512_loadu_si512(at)}; }
CB_INLINE void store(int32_t *at, Ints a) { _mm512_storeu_si512(at, a.v); }
CB_INLINE Ints splat(int32_t x) { return {_mm512_set1_epi32(x)}; }
CB_INLINE Ints operator+(Ints a, Ints b) { return {_mm512_add_epi32(a.v, b.v)}; }
CB_INLINE Ints operator-(Ints a, Ints b) { return {_mm512_sub_epi32(a.v, b.v)}; }
CB_INLINE Ints operator*(Ints a, Ints b) { return {_mm512_mullo_epi32(a.v, b.v)}; }
CB_INLINE Ints operator&(Ints a, Ints b) { return {_mm512_and_si512(a.v, b.v)}; }
CB_INLINE Ints operator|(Ints a, Ints b) { return {_mm512_or_si512(a.v, b.v)}; }
CB_INLINE Ints min(Ints a, Ints b) { return {_mm512_min_epi32(a.v, b.v)}; }
CB_INLINE Ints max(Ints a, Ints b) { return {_mm512_max_epi32(a.v, b.v)}; }
CB_INLINE Ints operator>>(Ints a, int shift) { return {_mm512_srlv_epi32(a.v, splat(shift).v)}; }
CB_INLINE Bits less(Ints a, Ints b) { return _mm512_cmplt_epi32_mask(a.v, b.v); }
CB_INLINE Bits equal(Ints a, Ints b) { return _mm512_cmpeq_epi32_mask(a.v, b.v); }
CB_INLINE Ints compress(Bits bits, Ints a) {
    return {_mm512_mask_compress_epi32(a.v, __mmask16(bits), a.v)};
}
CB_INLINE void store_interleaved(int32_t *at, Ints a, Ints b) {
    const Ints order{_mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)};
    store(at, {_mm512_permutex2var_epi32(a.v, order.v, b.v)});
    store(at + LANES, {_mm512_permutex2var_epi32(a.v, (order + splat(LANES / 2)).v, b.v)});
}

CB_INLINE Floats load(const float *at) { return {_mm512_loadu_ps(at)}; }
CB_INLINE void store(float *at, Floats a) { _mm512_storeu_ps(at, a.v); }
CB_INLINE Floats splat(float x) { return {_mm512_set1_ps(x)}; }
CB_INLINE Floats operator+(Floats a, Floats b) { return {_mm512_add_ps(a.v, b.v)}; }
CB_INLINE Floats operator-(Floats a, Floats b) { return {_mm512_sub_ps(a.v, b.v)}; }
CB_INLINE Floats operator*(Floats a, Floats b) { return {_mm512_mul_ps(a.v, b.v)}; }
CB_INLINE Floats operator/(Floats a, Floats b) { return {_mm512_div_ps(a.v, b.v)}; }
CB_INLINE Floats min(Floats a, Floats b) { return {_mm512_min_ps(a.v, b.v)}; }
CB_INLINE Floats max(Floats a, Floats b) { return {_mm512_max_ps(a.v, b.v)}; }
CB_INLINE Floats floored(Floats a) { return {_mm512_floor_ps(a.v)}; }
CB_INLINE Ints to_ints(Floats a) { return {_mm512_cvttps_epi32(a.v)}; }
CB_INLINE Mask operator<=(Floats a, Floats b) { return {_mm512_cmp_ps_mask(a.v, b.v, _CMP_LE_OQ)}; }
CB_INLINE Floats select(Bits bits, Floats a, Floats b) {
    return {_mm512_mask_blend_ps(__mmask16(bits), b.v, a.v)};
}
CB_INLINE float reduce_min(Floats a) { return _mm512_reduce_min_ps(a.v); }
template <class At> CB_INLINE void transpose(const At &at, Floats (&columns)[4]) {
    __m512 rows[4];
    for (int k = 0; k < 4; k++) {
        const __m256 low = _mm256_loadu2_m128(at(k + 4), at(k));
        const __m256 high = _mm256_loadu2_m128(at(k + 12), at(k + 8));
        rows[k] = _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
    }
    const __m512 low01 = _mm512_unpacklo_ps(rows[0], rows[1]);
    const __m512 low23 = _mm512_unpacklo_ps(rows[2], rows[3]);
    const __m512 high01 = _mm512_unpackhi_ps(rows[0], rows[1]);
    const __m512 high23 = _mm512_unpackhi_ps(rows[2], rows[3]);
    columns[0] = {_mm512_shuffle_ps(low01, low23, 0x44)};
    columns[1] = {_mm512_shuffle_ps(low01, low23, 0xEE)};
    columns[2] = {_mm512_shuffle_ps(high01, high23, 0x44)};
    columns[3] = {_mm512_shuffle_ps(high01, high23, 0xEE)};
}

CB_INLINE Half load_half(const double *at) { return {_mm512_loadu_pd(at)}; }
CB_INLINE void store(double *at, Half a) { _mm512_storeu_pd(at, a.v); }
CB_INLINE Half splat_half(double x) { return {_mm512_set1_pd(x)}; }
CB_INLINE Half low_half(Floats a) { return {_mm512_cvtps_pd(_mm512_castps512_ps256(a.v))}; }
CB_INLINE Half high_half(Floats a) { return {_mm512_cvtps_pd(_mm512_extractf32x8_ps(a.v, 1))}; }
CB_INLINE Half operator+(Half a, Half b) { return {_mm512_add_pd(a.v, b.v)}; }
CB_INLINE Half operator-(Half a, Half b) { return {_mm512_sub_pd(a.v, b.v)}; }
CB_INLINE Half operator*(Half a, Half b) { return {_mm512_mul_pd(a.v, b.v)}; }
CB_INLINE Half operator/(Half a, Half b) { return {_mm512_div_pd(a.v, b.v)}; }
CB_INLINE Half min(Half a, Half b) { return {_mm512_min_pd(a.v, b.v)}; }
CB_INLINE Half max(Half a, Half b) { return {_mm512_max_pd(a.v, b.v)}; }
CB_INLINE Half floored(Half a) { return {_mm512_floor_pd(a.v)}; }
CB_INLINE Ints to_ints(Half a, Half b) {
    const __m512i low = _mm512_castsi256_si512(_mm512_cvttpd_epi32(a.v));
    return {_mm512_inserti64x4(low, _mm512_cvttpd_epi32(b.v), 1)};
}
CB_INLINE Mask operator<=(Half a, Half b) { return {_mm512_cmp_pd_mask(a.v, b.v, _CMP_LE_OQ)}; }
CB_INLINE Half select(Bits bits, Half a, Half b) {
    return {_mm512_mask_blend_pd(__mmask8(bits), b.v, a.v)};
}
CB_INLINE Half slide(Half before, Half a) {
    return {_mm512_permutex2var_pd(before.v, _mm512_setr_epi64(7, 8, 9, 10, 11, 12, 13, 14), a.v)};
}
CB_INLINE double reduce_min(Half a) { return _mm512_reduce_min_pd(a.v); }
template <class At> CB_INLINE void transpose(const At &at, Half (&columns)[2]) {
    __m512d rows[2];
    for (int k = 0; k < 2; k++) {
        const __m256d low = _mm256_loadu2_m128d(at(k + 2), at(k));
        const __m256d high = _mm256_loadu2_m128d(at(k + 6), at(k + 4));
        rows[k] = _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
    }
    columns[0] = {_mm512_unpacklo_pd(rows[0], rows[1])};
    columns[1] = {_mm512_unpackhi_pd(rows[0], rows[1])};
}

} // namespace cbench::avx512
