// The vector operations for WebAssembly. scalar.hpp says what each one means.
#pragma once

namespace cbench::wasm {

constexpr int LANES = 4;

struct Ints {
    v128_t v;
};
struct Floats {
    v128_t v;
};
struct Half {
    v128_t v;
};
struct FloatMask {
    v128_t v;
};
struct HalfMask {
    v128_t v;
};

CB_INLINE int count_bits(Bits bits) { return __builtin_popcount(bits); }
CB_INLINE FloatMask operator&(FloatMask a, FloatMask b) { return {wasm_v128_and(a.v, b.v)}; }
CB_INLINE HalfMask operator&(HalfMask a, HalfMask b) { return {wasm_v128_and(a.v, b.v)}; }
CB_INLINE Bits bits_of(FloatMask a) { return wasm_i32x4_bitmask(a.v); }
CB_INLINE Bits bits_of(HalfMask a) { return wasm_i64x2_bitmask(a.v); }
// Return all ones in each lane whose bit, given by `lane_bits`, is set in `bits`.
CB_INLINE v128_t mask_of(Bits bits, v128_t lane_bits) {
    return wasm_i32x4_eq(wasm_v128_and(wasm_u32x4_splat(bits), lane_bits), lane_bits);
}

CB_INLINE Ints load(const int32_t *at) { return {wasm_v128_load(at)}; }
CB_INLINE void store(int32_t *at, Ints a) { wasm_v128_store(at, a.v); }
CB_INLINE Ints splat(int32_t x) { return {wasm_i32x4_splat(x)}; }
CB_INLINE Ints operator+(Ints a, Ints b) { return {wasm_i32x4_add(a.v, b.v)}; }
CB_INLINE Ints operator-(Ints a, Ints b) { return {wasm_i32x4_sub(a.v, b.v)}; }
CB_INLINE Ints operator*(Ints a, Ints b) { return {wasm_i32x4_mul(a.v, b.v)}; }
CB_INLINE Ints operator&(Ints a, Ints b) { return {wasm_v128_and(a.v, b.v)}; }
CB_INLINE Ints operator|(Ints a, Ints b) { return {wasm_v128_or(a.v, b.v)}; }
CB_INLINE Ints min(Ints a, Ints b) { return {wasm_i32x4_min(a.v, b.v)}; }
CB_INLINE Ints max(Ints a, Ints b) { return {wasm_i32x4_max(a.v, b.v)}; }
CB_INLINE Ints operator>>(Ints a, int shift) { return {wasm_u32x4_shr(a.v, uint32_t(shift))}; }
CB_INLINE Bits less(Ints a, Ints b) { return wasm_i32x4_bitmask(wasm_i32x4_lt(a.v, b.v)); }
CB_INLINE Bits equal(Ints a, Ints b) { return wasm_i32x4_bitmask(wasm_i32x4_eq(a.v, b.v)); }
CB_INLINE Ints compress(Bits bits, Ints a) {
    return {wasm_i8x16_swizzle(a.v, wasm_v128_load(COMPRESS_TABLE<LANES, 4>.sources[bits]))};
}
CB_INLINE void store_interleaved(int32_t *at, Ints a, Ints b) {
    wasm_v128_store(at, wasm_i32x4_shuffle(a.v, b.v, 0, 4, 1, 5));
    wasm_v128_store(at + LANES, wasm_i32x4_shuffle(a.v, b.v, 2, 6, 3, 7));
}

CB_INLINE Floats load(const float *at) { return {wasm_v128_load(at)}; }
CB_INLINE void store(float *at, Floats a) { wasm_v128_store(at, a.v); }
CB_INLINE Floats splat(float x) { return {wasm_f32x4_splat(x)}; }
CB_INLINE Floats operator+(Floats a, Floats b) { return {wasm_f32x4_add(a.v, b.v)}; }
CB_INLINE Floats operator-(Floats a, Floats b) { return {wasm_f32x4_sub(a.v, b.v)}; }
CB_INLINE Floats operator*(Floats a, Floats b) { return {wasm_f32x4_mul(a.v, b.v)}; }
CB_INLINE Floats operator/(Floats a, Floats b) { return {wasm_f32x4_div(a.v, b.v)}; }
CB_INLINE Floats min(Floats a, Floats b) { return {wasm_f32x4_pmin(b.v, a.v)}; }
CB_INLINE Floats max(Floats a, Floats b) { return {wasm_f32x4_pmax(b.v, a.v)}; }
CB_INLINE Floats floored(Floats a) { return {wasm_f32x4_floor(a.v)}; }
CB_INLINE Ints to_ints(Floats a) { return {wasm_i32x4_trunc_sat_f32x4(a.v)}; }
CB_INLINE FloatMask operator<=(Floats a, Floats b) { return {wasm_f32x4_le(a.v, b.v)}; }
CB_INLINE Floats select(Bits bits, Floats a, Floats b) {
    return {wasm_v128_bitselect(a.v, b.v, mask_of(bits, wasm_i32x4_make(1, 2, 4, 8)))};
}
CB_INLINE float reduce_min(Floats a) {
    const Floats two = min(a, {wasm_i32x4_shuffle(a.v, a.v, 2, 3, 0, 1)});
    return lesser(wasm_f32x4_extract_lane(two.v, 0), wasm_f32x4_extract_lane(two.v, 1));
}
template <class At> CB_INLINE void transpose(const At &at, Floats (&columns)[4]) {
    const v128_t low01 = wasm_i32x4_shuffle(load(at(0)).v, load(at(1)).v, 0, 4, 1, 5);
    const v128_t low23 = wasm_i32x4_shuffle(load(at(2)).v, load(at(3)).v, 0, 4, 1, 5);
    const v128_t high01 = wasm_i32x4_shuffle(load(at(0)).v, load(at(1)).v, 2, 6, 3, 7);
    const v128_t high23 = wasm_i32x4_shuffle(load(at(2)).v, load(at(3)).v, 2, 6, 3, 7);
    columns[0] = {wasm_i64x2_shuffle(low01, low23, 0, 2)};
    columns[1] = {wasm_i64x2_shuffle(low01, low23, 1, 3)};
    columns[2] = {wasm_i64x2_shuffle(high01, high23, 0, 2)};
    columns[3] = {wasm_i64x2_shuffle(high01, high23, 1, 3)};
}

CB_INLINE Half load_half(const double *at) { return {wasm_v128_load(at)}; }
CB_INLINE void store(double *at, Half a) { wasm_v128_store(at, a.v); }
CB_INLINE Half splat_half(double x) { return {wasm_f64x2_splat(x)}; }
CB_INLINE Half low_half(Floats a) { return {wasm_f64x2_promote_low_f32x4(a.v)}; }
CB_INLINE Half high_half(Floats a) { return low_half({wasm_i64x2_shuffle(a.v, a.v, 1, 1)}); }
CB_INLINE Half operator+(Half a, Half b) { return {wasm_f64x2_add(a.v, b.v)}; }
CB_INLINE Half operator-(Half a, Half b) { return {wasm_f64x2_sub(a.v, b.v)}; }
CB_INLINE Half operator*(Half a, Half b) { return {wasm_f64x2_mul(a.v, b.v)}; }
CB_INLINE Half operator/(Half a, Half b) { return {wasm_f64x2_div(a.v, b.v)}; }
CB_INLINE Half min(Half a, Half b) { return {wasm_f64x2_pmin(b.v, a.v)}; }
CB_INLINE Half max(Half a, Half b) { return {wasm_f64x2_pmax(b.v, a.v)}; }
CB_INLINE Half floored(Half a) { return {wasm_f64x2_floor(a.v)}; }
CB_INLINE Ints to_ints(Half a, Half b) {
    return {wasm_i64x2_shuffle(wasm_i32x4_trunc_sat_f64x2_zero(a.v),
                               wasm_i32x4_trunc_sat_f64x2_zero(b.v), 0, 2)};
}
CB_INLINE HalfMask operator<=(Half a, Half b) { return {wasm_f64x2_le(a.v, b.v)}; }
CB_INLINE Half select(Bits bits, Half a, Half b) {
    return {wasm_v128_bitselect(a.v, b.v, mask_of(bits, wasm_i32x4_make(1, 1, 2, 2)))};
}
CB_INLINE Half slide(Half before, Half a) { return {wasm_i64x2_shuffle(before.v, a.v, 1, 2)}; }
CB_INLINE double reduce_min(Half a) {
    return lesser(wasm_f64x2_extract_lane(a.v, 0), wasm_f64x2_extract_lane(a.v, 1));
}
template <class At> CB_INLINE void transpose(const At &at, Half (&columns)[2]) {
    columns[0] = {wasm_i64x2_shuffle(load_half(at(0)).v, load_half(at(1)).v, 0, 2)};
    columns[1] = {wasm_i64x2_shuffle(load_half(at(0)).v, load_half(at(1)).v, 1, 3)};
}

} // namespace cbench::wasm
