// Whole numbers of 24 decimal digits, in three limbs from the lowest. With them a tick's label is exact for any
// doubles, however large or close together, on a device that has only floats.

#ifndef DECIMALS_GLSL
#define DECIMALS_GLSL

#include "memory.glsl"

const int LIMB = 100000000;
const int PLACES = 24;
// The top place of zero.
const int NO_PLACE = -10000;

// Up to the eighth.
uint power_of_ten(uint power) {
    uvec4 factors = mix(uvec4(1), uvec4(10, 100, 10000, LIMB), notEqual(power & uvec4(1, 2, 4, 8), uvec4(0)));
    return factors.x * factors.y * factors.z * factors.w;
}

// `divisor` is positive.
int floored_quotient(int number, int divisor) {
    return number >= 0 ? number / divisor : -((divisor - 1 - number) / divisor);
}

// A signed number's limbs may have any sign and size. This leaves the lower two from 0 to below `LIMB`.
ivec3 carried(ivec3 number) {
    int carry = floored_quotient(number.x, LIMB);
    number.xy += carry * ivec2(-LIMB, 1);
    carry = floored_quotient(number.y, LIMB);
    return number + carry * ivec3(0, -LIMB, 1);
}

int sign_of(ivec3 number) { return carried(number).z < 0 ? -1 : 1; }
uvec3 magnitude_of(ivec3 number) { return uvec3(carried(sign_of(number) * number)); }

uint digit_at(uvec3 digits, int place) {
    if (place < 0 || place >= PLACES) return 0;
    return (place < 8 ? digits.x : place < 16 ? digits.y : digits.z) / power_of_ten(place % 8) % 10;
}

// The place of the highest digit that is not 0.
int top_place(uvec3 digits) {
    if (digits == uvec3(0)) return NO_PLACE;
    int place = digits.z != 0 ? 16 : digits.y != 0 ? 8 : 0;
    for (uint rest = digits.z != 0 ? digits.z : digits.y != 0 ? digits.y : digits.x; rest >= 10; rest /= 10) ++place;
    return place;
}

// Times a power of ten, which drops the digits that leave either end.
uvec3 shifted(uvec3 digits, int places) {
    uvec3 result = uvec3(0);
    [[dont_unroll]] for (int place = 7; place >= 0; --place) {
        ivec3 from = place - places + ivec3(0, 8, 16);
        result = 10 * result + uvec3(digit_at(digits, from.x), digit_at(digits, from.y), digit_at(digits, from.z));
    }
    return result;
}

// With zeros below a place.
uvec3 truncated(uvec3 digits, int place) {
    uvec3 dropped = uvec3(clamp(place - ivec3(0, 8, 16), 0, 8));
    return digits - digits % uvec3(power_of_ten(dropped.x), power_of_ten(dropped.y), power_of_ten(dropped.z));
}

// A float times a power of two, to 16 digits or more.
Decimal decimal_of(float value, int twos) {
    uint bits = floatBitsToUint(value);
    int exponent = int(bits >> 23 & 255);
    Decimal result = Decimal(uvec3((bits & 0x7fffff) | uint(exponent > 0) << 23, 0, 0), 0, bits >> 31);
    twos = result.digits.x == 0 ? 0 : twos + max(exponent, 1) - 150;
    // A half is five tenths.
    result.exponent = min(twos, 0);
    [[dont_unroll]] for (int left = abs(twos); left > 0; left -= 2) {
        uint factor = twos > 0 ? 2 : 5;
        uvec3 digits = result.digits * (left > 1 ? factor * factor : factor);
        digits.y += digits.x / LIMB;
        digits.z += digits.y / LIMB;
        result.digits = digits % LIMB;
        if (digits.z < LIMB) continue;
        result.digits = uvec3(result.digits.yz, digits.z / LIMB);
        result.exponent += 8;
    }
    return result;
}

// In units of ten to the power `unit`, rounded towards zero.
ivec3 in_units(Decimal value, int unit) {
    return (value.is_negative != 0 ? -1 : 1) * ivec3(shifted(value.digits, value.exponent - unit));
}

// Likewise for the user's value that a stored float stands for.
ivec3 user_value(UserScale scale, float stored, int unit) {
    return in_units(scale.offset, unit) + in_units(decimal_of(stored, scale.twos), unit);
}

// The finest unit in which the scale's offset leaves a digit to spare.
int finest_unit(UserScale scale) { return top_place(scale.offset.digits) + scale.offset.exponent + 2 - PLACES; }

// The power of ten of the top digit of a stored length, in the user's units. It may be one out at a round number.
int decade_of(UserScale scale, float stored) { return int(floor((log2(stored) + float(scale.twos)) * 0.30103)); }

#endif
