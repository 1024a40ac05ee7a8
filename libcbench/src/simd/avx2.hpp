// The vector operations for AVX2. scalar.hpp says what each one means.
#pragma once

namespace cbench::avx2 {

constexpr int LANES = 8;

struct Ints {
    __m256i v;
};
struct Floats {
    __m256 v;
};
struct Half {
    __m256d v;
};
struct FloatMask {
    __m256 v;
};
struct HalfMask {
    __m256d v;
};

CB_INLINE int count_bits(Bits bits) { return _mm_popcnt_u32(bits); }

CB_INLINE Ints load(const int32_t *at) {
    return {_mm256_loadu_si256(reinterpret_cast<const __m256i *>(at))};
}
CB_INLINE void store(int32_t *at, Ints a) {
    _mm256_storeu_si256(reinterpret_cast<__m256i *>(at), a.v);
}
CB_INLINE Ints splat(int32_t x) { return {_mm256_set1_epi32(x)}; }
CB_INLINE Ints operator+(Ints a, Ints b) { return {_mm256_add_epi32(a.v, b.v)}; }
CB_INLINE Ints operator-(Ints a, Ints b) { return {_mm256_sub_epi32(a.v, b.v)}; }
CB_INLINE Ints operator*(Ints a, Ints b) { return {_mm256_mullo_epi32(a.v, b.v)}; }
CB_INLINE Ints operator&(Ints a, Ints b) { return {_mm256_and_si256(a.v, b.v)}; }
CB_INLINE Ints operator|(Ints a, Ints b) { return {_mm256_or_si256(a.v, b.v)}; }
CB_INLINE Ints min(Ints a, Ints b) { return {_mm256_min_epi32(a.v, b.v)}; }
CB_INLINE Ints max(Ints a, Ints b) { return {_mm256_max_epi32(a.v, b.v)}; }
CB_INLINE Ints operator>>(Ints a, int shift) { return {_mm256_srlv_epi32(a.v, splat(shift).v)}; }
CB_INLINE Bits signs_of(__m256i a) { return Bits(_mm256_movemask_ps(_mm256_castsi256_ps(a))); }
CB_INLINE Bits less(Ints a, Ints b) { return signs_of(_mm256_cmpgt_epi32(b.v, a.v)); }
CB_INLINE Bits equal(Ints a, Ints b) { return signs_of(_mm256_cmpeq_epi32(a.v, b.v)); }
CB_INLINE Ints compress(Bits bits, Ints a) {
    const auto *from = reinterpret_cast<const __m128i *>(COMPRESS_TABLE<LANES, 1>.sources[bits]);
    return {_mm256_permutevar8x32_epi32(a.v, _mm256_cvtepu8_epi32(_mm_loadl_epi64(from)))};
}
CB_INLINE void store_interleaved(int32_t *at, Ints a, Ints b) {
    const __m256i low = _mm256_unpacklo_epi32(a.v, b.v);
    const __m256i high = _mm256_unpackhi_epi32(a.v, b.v);
    store(at, {_mm256_permute2x128_si256(low, high, 0x20)});
    store(at + LANES, {_mm256_permute2x128_si256(low, high, 0x31)});
}

CB_INLINE Floats load(const float *at) { return {_mm256_loadu_ps(at)}; }
CB_INLINE void store(float *at, Floats a) { _mm256_storeu_ps(at, a.v); }
CB_INLINE Floats splat(float x) { return {_mm256_set1_ps(x)}; }
CB_INLINE Floats operator+(Floats a, Floats b) { return {_mm256_add_ps(a.v, b.v)}; }
CB_INLINE Floats operator-(Floats a, Floats b) { return {_mm256_sub_ps(a.v, b.v)}; }
CB_INLINE Floats operator*(Floats a, Floats b) { return {_mm256_mul_ps(a.v, b.v)}; }
CB_INLINE Floats operator/(Floats a, Floats b) { return {_mm256_div_ps(a.v, b.v)}; }
CB_INLINE Floats min(Floats a, Floats b) { return {_mm256_min_ps(a.v, b.v)}; }
CB_INLINE Floats max(Floats a, Floats b) { return {_mm256_max_ps(a.v, b.v)}; }
CB_INLINE Floats floored(Floats a) { return {_mm256_floor_ps(a.v)}; }
CB_INLINE Ints to_ints(Floats a) { return {_mm256_cvttps_epi32(a.v)}; }
CB_INLINE FloatMask operator<=(Floats a, Floats b) { return {_mm256_cmp_ps(a.v, b.v, _CMP_LE_OQ)}; }
CB_INLINE FloatMask operator&(FloatMask a, FloatMask b) { return {_mm256_and_ps(a.v, b.v)}; }
CB_INLINE Bits bits_of(FloatMask a) { return Bits(_mm256_movemask_ps(a.v)); }
CB_INLINE Floats select(Bits bits, Floats a, Floats b) {
    const __m256i to_signs = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    const __m256i signs = _mm256_sllv_epi32(_mm256_set1_epi32(int(bits)), to_signs);
    return {_mm256_blendv_ps(b.v, a.v, _mm256_castsi256_ps(signs))};
}
CB_INLINE float reduce_min(Floats a) {
    const __m128 four = _mm_min_ps(_mm256_castps256_ps128(a.v), _mm256_extractf128_ps(a.v, 1));
    const __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}
template <class At> CB_INLINE void transpose(const At &at, Floats (&columns)[4]) {
    __m256 rows[4];
    for (int k = 0; k < 4; k++) {
        rows[k] = _mm256_loadu2_m128(at(k + 4), at(k));
    }
    const __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    const __m256 low23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    const __m256 high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    const __m256 high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    columns[0] = {_mm256_shuffle_ps(low01, low23, 0x44)};
    columns[1] = {_mm256_shuffle_ps(low01, low23, 0xEE)};
    columns[2] = {_mm256_shuffle_ps(high01, high23, 0x44)};
    columns[3] = {_mm256_shuffle_ps(high01, high23, 0xEE)};
}

CB_INLINE Half load_half(const double *at) { return {_mm256_loadu_pd(at)}; }
CB_INLINE void store(double *at, Half a) { _mm256_storeu_pd(at, a.v); }
CB_INLINE Half splat_half(double x) { return {_mm256_set1_pd(x)}; }
CB_INLINE Half low_half(Floats a) { return {_mm256_cvtps_pd(_mm256_castps256_ps128(a.v))}; }
CB_INLINE Half high_half(Floats a) { return {_mm256_cvtps_pd(_mm256_extractf128_ps(a.v, 1))}; }
CB_INLINE Half operator+(Half a, Half b) { return {_mm256_add_pd(a.v, b.v)}; }
CB_INLINE Half operator-(Half a, Half b) { return {_mm256_sub_pd(a.v, b.v)}; }
CB_INLINE Half operator*(Half a, Half b) { return {_mm256_mul_pd(a.v, b.v)}; }
CB_INLINE Half operator/(Half a, Half b) { return {_mm256_div_pd(a.v, b.v)}; }
CB_INLINE Half min(Half a, Half b) { return {_mm256_min_pd(a.v, b.v)}; }
CB_INLINE Half max(Half a, Half b) { return {_mm256_max_pd(a.v, b.v)}; }
CB_INLINE Half floored(Half a) { return {_mm256_floor_pd(a.v)}; }
CB_INLINE Ints to_ints(Half a, Half b) {
    return {_mm256_set_m128i(_mm256_cvttpd_epi32(b.v), _mm256_cvttpd_epi32(a.v))};
}
CB_INLINE HalfMask operator<=(Half a, Half b) { return {_mm256_cmp_pd(a.v, b.v, _CMP_LE_OQ)}; }
CB_INLINE HalfMask operator&(HalfMask a, HalfMask b) { return {_mm256_and_pd(a.v, b.v)}; }
CB_INLINE Bits bits_of(HalfMask a) { return Bits(_mm256_movemask_pd(a.v)); }
CB_INLINE Half select(Bits bits, Half a, Half b) {
    const __m256i to_signs = _mm256_setr_epi64x(63, 62, 61, 60);
    const __m256i signs = _mm256_sllv_epi64(_mm256_set1_epi64x(bits), to_signs);
    return {_mm256_blendv_pd(b.v, a.v, _mm256_castsi256_pd(signs))};
}
CB_INLINE Half slide(Half before, Half a) {
    return {_mm256_shuffle_pd(_mm256_permute2f128_pd(before.v, a.v, 0x21), a.v, 5)};
}
CB_INLINE double reduce_min(Half a) {
    const __m128d two = _mm_min_pd(_mm256_castpd256_pd128(a.v), _mm256_extractf128_pd(a.v, 1));
    return _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
}
template <class At> CB_INLINE void transpose(const At &at, Half (&columns)[2]) {
    const __m256d even = _mm256_loadu2_m128d(at(2), at(0));
    const __m256d odd = _mm256_loadu2_m128d(at(3), at(1));
    columns[0] = {_mm256_unpacklo_pd(even, odd)};
    columns[1] = {_mm256_unpackhi_pd(even, odd)};
}

} // namespace cbench::avx2
