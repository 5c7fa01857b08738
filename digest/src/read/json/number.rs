//! Decimal numbers as exact integers.

/// The largest time, some 146 years: any sum or difference of two fits an `i64`.
pub(in crate::read) const MAX_NS: i64 = i64::MAX / 2;

/// The value of the digits at the start of `bytes`, and how many there are. The value wraps after 19 digits.
#[inline(always)]
pub(super) fn leading_digits(bytes: &[u8]) -> (u64, usize) {
    let (mut value, mut count) = (0u64, 0);
    while let Some(digit @ 0..=9) = bytes.get(count).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        count += 1;
    }
    (value, count)
}

/// A number that is whole and not negative, however it is spelt.
pub(in crate::read) fn whole_number(spelling: &[u8]) -> Option<u64> {
    let (value, is_exact) = scaled(spelling, 0)?;
    value.try_into().ok().filter(|_| is_exact)
}

/// Microseconds as the nearest nanosecond; `None` for what is no number or is beyond [`MAX_NS`].
pub(super) fn ns_from_microseconds(spelling: &[u8]) -> Option<i64> {
    let (ns, _) = scaled(spelling, 3)?;
    (ns.abs() <= MAX_NS.into()).then_some(ns as i64)
}

/// The number times ten to the `power`, rounded half away from zero, and whether nothing was rounded off.
fn scaled(spelling: &[u8], power: i64) -> Option<(i128, bool)> {
    let (sign, unsigned) = spelling.strip_prefix(b"-").map_or((1, spelling), |rest| (-1, rest));
    let (whole, rest) = unsigned.split_at(leading_digits(unsigned).1);
    let (fraction, rest) =
        rest.strip_prefix(b".").map_or((&[][..], rest), |rest| rest.split_at(leading_digits(rest).1));
    let exponent: i32 = match rest {
        _ if whole.is_empty() => return None,
        [] => 0,
        [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse().ok()?,
        _ => return None,
    };
    // How many of the digits still to come stand before the point.
    let mut places = whole.len() as i64 + power + i64::from(exponent);
    let (mut value, mut is_exact) = (0u64, true);
    for digit in whole.iter().chain(fraction).map(|byte| u64::from(byte - b'0')) {
        if places > 0 {
            value = value.checked_mul(10)?.checked_add(digit)?;
        } else {
            value = value.checked_add((places == 0 && digit >= 5).into())?;
            is_exact &= digit == 0;
        }
        places -= 1;
    }
    if places > 0 && value > 0 {
        value = value.checked_mul(10u64.checked_pow(places.try_into().ok()?)?)?;
    }
    Some((sign * i128::from(value), is_exact))
}
