// Doubles in two registers, so that every vector has the same number of lanes.
#pragma once

namespace cbench::CB_TARGET {

constexpr int HALF = LANES / 2;

struct Doubles {
    Half low, high;
};
struct DoubleMask {
    decltype(Half{} <= Half{}) low, high;
};

CB_INLINE Doubles load(const double *at) { return {load_half(at), load_half(at + HALF)}; }
CB_INLINE void store(double *at, Doubles a) {
    store(at, a.low);
    store(at + HALF, a.high);
}
CB_INLINE Doubles splat(double x) { return {splat_half(x), splat_half(x)}; }
CB_INLINE Doubles widened(Floats a) { return {low_half(a), high_half(a)}; }
CB_INLINE Doubles widened(Doubles a) { return a; }
CB_INLINE Doubles operator+(Doubles a, Doubles b) { return {a.low + b.low, a.high + b.high}; }
CB_INLINE Doubles operator-(Doubles a, Doubles b) { return {a.low - b.low, a.high - b.high}; }
CB_INLINE Doubles operator*(Doubles a, Doubles b) { return {a.low * b.low, a.high * b.high}; }
CB_INLINE Doubles operator/(Doubles a, Doubles b) { return {a.low / b.low, a.high / b.high}; }
CB_INLINE Doubles min(Doubles a, Doubles b) { return {min(a.low, b.low), min(a.high, b.high)}; }
CB_INLINE Doubles max(Doubles a, Doubles b) { return {max(a.low, b.low), max(a.high, b.high)}; }
CB_INLINE Doubles floored(Doubles a) { return {floored(a.low), floored(a.high)}; }
CB_INLINE Ints to_ints(Doubles a) { return to_ints(a.low, a.high); }
CB_INLINE DoubleMask operator<=(Doubles a, Doubles b) { return {a.low <= b.low, a.high <= b.high}; }
CB_INLINE DoubleMask operator&(DoubleMask a, DoubleMask b) {
    return {a.low & b.low, a.high & b.high};
}
CB_INLINE Bits bits_of(DoubleMask a) { return bits_of(a.low) | bits_of(a.high) << HALF; }
CB_INLINE Doubles select(Bits bits, Doubles a, Doubles b) {
    return {select(bits, a.low, b.low), select(bits >> HALF, a.high, b.high)};
}
CB_INLINE Doubles slide(Doubles before, Doubles a) {
    return {slide(before.high, a.low), slide(a.low, a.high)};
}
CB_INLINE double reduce_min(Doubles a) { return reduce_min(min(a.low, a.high)); }

} // namespace cbench::CB_TARGET
