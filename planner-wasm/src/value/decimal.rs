//! Exact decimal numbers, held as digits and a scale.

use std::fmt::Write;

/// Splits `-12.50e1` into its digits and how many of them follow the point: `(-1250, 1)`.
pub fn split(text: &str) -> Option<(i128, i32)> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, i32::from(exponent.parse::<i16>().ok()?)),
        None => (text, 0),
    };
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, mut fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    if whole.len() + fraction.len() > 38 {
        fraction = fraction.trim_end_matches('0');
    }
    let digits = whole.bytes().chain(fraction.bytes()).try_fold(0i128, |number, byte| {
        byte.is_ascii_digit().then(|| number.checked_mul(10)?.checked_add((byte - b'0').into()))?
    })?;
    let scale = i32::try_from(fraction.len()).ok()? - exponent;
    Some((if mantissa.starts_with('-') { -digits } else { digits }, scale))
}

/// The digits at another scale, unless that would round them or pass `precision`.
pub fn rescale(digits: i128, from: i32, precision: u8, scale: u8) -> Option<i128> {
    if digits == 0 {
        return Some(0);
    }
    let shift = i32::from(scale) - from;
    let factor = 10i128.checked_pow(shift.unsigned_abs())?;
    let moved = if shift >= 0 {
        digits.checked_mul(factor)?
    } else {
        (digits % factor == 0).then(|| digits / factor)?
    };
    (moved.unsigned_abs() < 10u128.pow(precision.into())).then_some(moved)
}

pub fn parse(text: &str, precision: u8, scale: u8) -> Option<i128> {
    let (digits, written) = split(text)?;
    rescale(digits, written, precision, scale)
}

pub fn digit_count(digits: i128) -> u8 {
    digits.unsigned_abs().checked_ilog10().map_or(1, |log| log as u8 + 1)
}

pub fn write(out: &mut String, digits: i128, scale: u8) {
    let scale = usize::from(scale);
    if digits < 0 {
        out.push('-');
    }
    let _ = write!(out, "{:01$}", digits.unsigned_abs(), scale + 1);
    if scale > 0 {
        out.insert(out.len() - scale, '.');
    }
}
