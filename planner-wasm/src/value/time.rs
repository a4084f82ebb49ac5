//! Dates and times to and from ISO 8601, on the proleptic Gregorian calendar and in UTC.

use std::fmt::Write;

use chrono::{Datelike, NaiveDate};

use super::decimal;

pub const MICROS_PER_DAY: i64 = 86_400_000_000;
/// DuckDB's infinite date and timestamp; their negations are minus infinity.
pub const INFINITE_DATE: i32 = i32::MAX;
pub const INFINITE_TIMESTAMP: i64 = i64::MAX;
/// The calendar repeats every 400 years, which reaches dates past chrono's range.
const DAYS_PER_CYCLE: i32 = 146_097;

pub fn days_of(year: i32, month: u32, day: u32) -> Option<i32> {
    let date = NaiveDate::from_ymd_opt(year.rem_euclid(400), month, day)?;
    year.div_euclid(400).checked_mul(DAYS_PER_CYCLE)?.checked_add(date.to_epoch_days())
}

/// Year, month and day.
pub fn civil(days: i32) -> (i32, u32, u32) {
    let date = NaiveDate::from_epoch_days(days.rem_euclid(DAYS_PER_CYCLE)).unwrap_or_default();
    (date.year() + 400 * days.div_euclid(DAYS_PER_CYCLE), date.month(), date.day())
}

pub fn midnight(days: i32) -> Option<i64> {
    if days.unsigned_abs() >= INFINITE_DATE.unsigned_abs() {
        return Some(i64::from(days.signum()) * INFINITE_TIMESTAMP);
    }
    i64::from(days).checked_mul(MICROS_PER_DAY)
}

fn infinite_sign(text: &str) -> Option<i32> {
    let unsigned = text.trim_start_matches('-');
    unsigned.eq_ignore_ascii_case("infinity").then_some(if text.starts_with('-') { -1 } else { 1 })
}

fn number(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<u32> {
    (lengths.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit())).then(|| text.parse().ok())?
}

pub fn parse_date(text: &str) -> Option<i32> {
    if let Some(sign) = infinite_sign(text) {
        return Some(sign * INFINITE_DATE);
    }
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let mut parts = unsigned.splitn(3, if unsigned.contains('/') { '/' } else { '-' });
    let year = number(parts.next()?, 4..=7)? as i32;
    let year = if text.starts_with('-') { -year } else { year };
    days_of(year, number(parts.next()?, 1..=2)?, number(parts.next()?, 1..=2)?)
}

/// Microseconds in `H:MM[:SS[.ffffff]]`, with any number of hours.
pub(super) fn parse_clock(text: &str) -> Option<i64> {
    let mut parts = text.splitn(3, ':');
    let (hours, minutes) = (number(parts.next()?, 1..=9)?, number(parts.next()?, 1..=2)?);
    let micros = match parts.next() {
        Some(seconds) if seconds.bytes().all(|b| b.is_ascii_digit() || b == b'.') => {
            decimal::parse(seconds, 8, 6)?
        }
        Some(_) => return None,
        None => 0,
    };
    (minutes < 60 && micros < 60_000_000)
        .then(|| (i64::from(hours) * 60 + i64::from(minutes)) * 60_000_000 + micros as i64)
}

pub fn parse_time(text: &str) -> Option<i64> {
    parse_clock(text).filter(|micros| *micros <= MICROS_PER_DAY)
}

/// Splits a time of day from the zone after it, given as microseconds east of UTC.
pub fn split_zone(text: &str) -> Option<(&str, Option<i64>)> {
    let Some(start) = text.find(['Z', 'z', 'U', '+', '-']) else { return Some((text, None)) };
    let (clock, zone) = text.split_at(start);
    if matches!(zone, "Z" | "z" | "UTC") {
        return Some((clock.trim_end(), Some(0)));
    }
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let (hours, minutes) = match digits.len() {
        1 | 2 => (number(&digits, 1..=2)?, 0),
        _ => number(&digits, 4..=4).map(|both| (both / 100, both % 100))?,
    };
    let micros = (hours < 24 && minutes < 60).then(|| i64::from(hours * 60 + minutes) * 60_000_000)?;
    Some((clock.trim_end(), Some(if zone.starts_with('-') { -micros } else { micros })))
}

/// Reads a date, perhaps with a time: the reading of the local clock, and its zone if it has one.
pub fn parse_timestamp(text: &str) -> Option<(i64, Option<i64>)> {
    let Some((date, rest)) = text.split_once(['T', ' ']) else {
        return Some((midnight(parse_date(text)?)?, None));
    };
    let (clock, zone) = split_zone(rest.trim_start())?;
    Some((midnight(parse_date(date)?)?.checked_add(parse_time(clock)?)?, zone))
}

pub fn write_date(out: &mut String, days: i32) {
    if days.unsigned_abs() >= INFINITE_DATE.unsigned_abs() {
        return out.push_str(if days < 0 { "-infinity" } else { "infinity" });
    }
    let (year, month, day) = civil(days);
    let _ = match year {
        0..=9999 => write!(out, "{year:04}-{month:02}-{day:02}"),
        _ => write!(out, "{year:+07}-{month:02}-{day:02}"),
    };
}

/// Writes a fraction of a second, unless it is zero, without trailing zeros.
pub(super) fn write_fraction(out: &mut String, micros: u64) {
    if micros != 0 {
        let _ = write!(out, ".{micros:06}");
        out.truncate(out.trim_end_matches('0').len());
    }
}

pub fn write_time(out: &mut String, micros: i64) {
    let seconds = micros / 1_000_000;
    let _ = write!(out, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    write_fraction(out, micros.unsigned_abs() % 1_000_000);
}

pub fn write_timestamp(out: &mut String, micros: i64, utc: bool) {
    if micros.unsigned_abs() >= INFINITE_TIMESTAMP.unsigned_abs() {
        return write_date(out, micros.signum() as i32 * INFINITE_DATE);
    }
    write_date(out, micros.div_euclid(MICROS_PER_DAY) as i32);
    out.push('T');
    write_time(out, micros.rem_euclid(MICROS_PER_DAY));
    if utc {
        out.push('Z');
    }
}
