// The vector operations for NEON, on 64-bit Arm. scalar.hpp says what each one means.
#pragma once

namespace cbench::neon {

constexpr int LANES = 4;

struct Ints {
    int32x4_t v;
};
struct Floats {
    float32x4_t v;
};
struct Half {
    float64x2_t v;
};
struct FloatMask {
    uint32x4_t v;
};
struct HalfMask {
    uint64x2_t v;
};

constexpr uint32_t FOUR_BITS[] = {1, 2, 4, 8};
constexpr uint64_t TWO_BITS[] = {1, 2};

CB_INLINE int count_bits(Bits bits) { return int(0x4332322132212110U >> 4 * bits & 15); }
CB_INLINE FloatMask operator&(FloatMask a, FloatMask b) { return {vandq_u32(a.v, b.v)}; }
CB_INLINE HalfMask operator&(HalfMask a, HalfMask b) { return {vandq_u64(a.v, b.v)}; }
CB_INLINE Bits bits_of(FloatMask a) { return vaddvq_u32(vandq_u32(a.v, vld1q_u32(FOUR_BITS))); }
CB_INLINE Bits bits_of(HalfMask a) { return Bits(vaddvq_u64(vandq_u64(a.v, vld1q_u64(TWO_BITS)))); }

CB_INLINE Ints load(const int32_t *at) { return {vld1q_s32(at)}; }
CB_INLINE void store(int32_t *at, Ints a) { vst1q_s32(at, a.v); }
CB_INLINE Ints splat(int32_t x) { return {vdupq_n_s32(x)}; }
CB_INLINE uint32x4_t to_unsigned(Ints a) { return vreinterpretq_u32_s32(a.v); }
CB_INLINE Ints to_signed(uint32x4_t a) { return {vreinterpretq_s32_u32(a)}; }
CB_INLINE Ints operator+(Ints a, Ints b) {
    return to_signed(vaddq_u32(to_unsigned(a), to_unsigned(b)));
}
CB_INLINE Ints operator-(Ints a, Ints b) {
    return to_signed(vsubq_u32(to_unsigned(a), to_unsigned(b)));
}
CB_INLINE Ints operator*(Ints a, Ints b) {
    return to_signed(vmulq_u32(to_unsigned(a), to_unsigned(b)));
}
CB_INLINE Ints operator&(Ints a, Ints b) { return {vandq_s32(a.v, b.v)}; }
CB_INLINE Ints operator|(Ints a, Ints b) { return {vorrq_s32(a.v, b.v)}; }
CB_INLINE Ints min(Ints a, Ints b) { return {vminq_s32(a.v, b.v)}; }
CB_INLINE Ints max(Ints a, Ints b) { return {vmaxq_s32(a.v, b.v)}; }
CB_INLINE Ints operator>>(Ints a, int shift) {
    return to_signed(vshlq_u32(to_unsigned(a), vdupq_n_s32(-shift)));
}
CB_INLINE Bits less(Ints a, Ints b) { return bits_of(FloatMask{vcltq_s32(a.v, b.v)}); }
CB_INLINE Bits equal(Ints a, Ints b) { return bits_of(FloatMask{vceqq_s32(a.v, b.v)}); }
CB_INLINE Ints compress(Bits bits, Ints a) {
    const uint8_t *sources = COMPRESS_TABLE<LANES, 4>.sources[bits];
    const uint8x16_t from = vld1q_u8(sources);
    return {vreinterpretq_s32_u8(vqtbl1q_u8(vreinterpretq_u8_s32(a.v), from))};
}
CB_INLINE void store_interleaved(int32_t *at, Ints a, Ints b) {
    vst1q_s32(at, vzip1q_s32(a.v, b.v));
    vst1q_s32(at + LANES, vzip2q_s32(a.v, b.v));
}

CB_INLINE Floats load(const float *at) { return {vld1q_f32(at)}; }
CB_INLINE void store(float *at, Floats a) { vst1q_f32(at, a.v); }
CB_INLINE Floats splat(float x) { return {vdupq_n_f32(x)}; }
CB_INLINE Floats operator+(Floats a, Floats b) { return {vaddq_f32(a.v, b.v)}; }
CB_INLINE Floats operator-(Floats a, Floats b) { return {vsubq_f32(a.v, b.v)}; }
CB_INLINE Floats operator*(Floats a, Floats b) { return {vmulq_f32(a.v, b.v)}; }
CB_INLINE Floats operator/(Floats a, Floats b) { return {vdivq_f32(a.v, b.v)}; }
CB_INLINE Floats min(Floats a, Floats b) { return {vminnmq_f32(a.v, b.v)}; }
CB_INLINE Floats max(Floats a, Floats b) { return {vmaxnmq_f32(a.v, b.v)}; }
CB_INLINE Floats floored(Floats a) { return {vrndmq_f32(a.v)}; }
CB_INLINE Ints to_ints(Floats a) { return {vcvtq_s32_f32(a.v)}; }
CB_INLINE FloatMask operator<=(Floats a, Floats b) { return {vcleq_f32(a.v, b.v)}; }
CB_INLINE Floats select(Bits bits, Floats a, Floats b) {
    return {vbslq_f32(vtstq_u32(vdupq_n_u32(bits), vld1q_u32(FOUR_BITS)), a.v, b.v)};
}
CB_INLINE float reduce_min(Floats a) { return vminvq_f32(a.v); }
template <class At> CB_INLINE void transpose(const At &at, Floats (&columns)[4]) {
    const float32x4x2_t even = vzipq_f32(vld1q_f32(at(0)), vld1q_f32(at(2)));
    const float32x4x2_t odd = vzipq_f32(vld1q_f32(at(1)), vld1q_f32(at(3)));
    columns[0] = {vzip1q_f32(even.val[0], odd.val[0])};
    columns[1] = {vzip2q_f32(even.val[0], odd.val[0])};
    columns[2] = {vzip1q_f32(even.val[1], odd.val[1])};
    columns[3] = {vzip2q_f32(even.val[1], odd.val[1])};
}

CB_INLINE Half load_half(const double *at) { return {vld1q_f64(at)}; }
CB_INLINE void store(double *at, Half a) { vst1q_f64(at, a.v); }
CB_INLINE Half splat_half(double x) { return {vdupq_n_f64(x)}; }
CB_INLINE Half low_half(Floats a) { return {vcvt_f64_f32(vget_low_f32(a.v))}; }
CB_INLINE Half high_half(Floats a) { return {vcvt_high_f64_f32(a.v)}; }
CB_INLINE Half operator+(Half a, Half b) { return {vaddq_f64(a.v, b.v)}; }
CB_INLINE Half operator-(Half a, Half b) { return {vsubq_f64(a.v, b.v)}; }
CB_INLINE Half operator*(Half a, Half b) { return {vmulq_f64(a.v, b.v)}; }
CB_INLINE Half operator/(Half a, Half b) { return {vdivq_f64(a.v, b.v)}; }
CB_INLINE Half min(Half a, Half b) { return {vminnmq_f64(a.v, b.v)}; }
CB_INLINE Half max(Half a, Half b) { return {vmaxnmq_f64(a.v, b.v)}; }
CB_INLINE Half floored(Half a) { return {vrndmq_f64(a.v)}; }
CB_INLINE Ints to_ints(Half a, Half b) {
    return {vcombine_s32(vmovn_s64(vcvtq_s64_f64(a.v)), vmovn_s64(vcvtq_s64_f64(b.v)))};
}
CB_INLINE HalfMask operator<=(Half a, Half b) { return {vcleq_f64(a.v, b.v)}; }
CB_INLINE Half select(Bits bits, Half a, Half b) {
    return {vbslq_f64(vtstq_u64(vdupq_n_u64(bits), vld1q_u64(TWO_BITS)), a.v, b.v)};
}
CB_INLINE Half slide(Half before, Half a) { return {vextq_f64(before.v, a.v, 1)}; }
CB_INLINE double reduce_min(Half a) { return vminvq_f64(a.v); }
template <class At> CB_INLINE void transpose(const At &at, Half (&columns)[2]) {
    columns[0] = {vzip1q_f64(vld1q_f64(at(0)), vld1q_f64(at(1)))};
    columns[1] = {vzip2q_f64(vld1q_f64(at(0)), vld1q_f64(at(1)))};
}

} // namespace cbench::neon
