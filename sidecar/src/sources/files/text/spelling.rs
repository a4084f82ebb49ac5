//! Numbers and dates as people write them in text files.

use std::{borrow::Cow, sync::Arc};

use chrono::{
    NaiveDate,
    format::{Parsed, StrftimeItems},
};
use isoql_planner::{
    Type, Value,
    value::{
        Float,
        time::{self, MICROS_PER_DAY},
    },
};

use crate::{
    columns::ColumnBuilder,
    config::{DateOrder, DecimalMark},
};

/// How one column writes its values.
#[derive(Clone)]
pub struct Spelling {
    pub mark: DecimalMark,
    pub order: DateOrder,
    pub pattern: Option<Arc<str>>,
}

impl Default for Spelling {
    fn default() -> Self {
        Self { mark: DecimalMark::Point, order: DateOrder::Dmy, pattern: None }
    }
}

impl Spelling {
    /// `None` if the text is not a value of the type.
    pub fn read(&self, text: &str, ty: &Type) -> Option<Value> {
        if ty.is_numeric() {
            // Accounts write a loss as `(0.75)` or `0.75-`, which only a declared type takes for a number.
            let loss = text
                .trim()
                .strip_prefix('(')
                .and_then(|rest| rest.strip_suffix(')'))
                .or(text.trim().strip_suffix('-'));
            let text = loss.map_or(Cow::from(text.trim()), |amount| format!("-{amount}").into());
            return Value::parse(&number(&text, self.mark).unwrap_or(Cow::from(&*text)), ty);
        }
        match ty.is_instant().then(|| instant(text.trim(), self.order, self.pattern.as_deref())).flatten() {
            Some(found) if *ty == Type::Timestamptz => {
                Some(Value::Timestamp(found.local - found.zone.unwrap_or(0)))
            }
            Some(found) => Value::Timestamp(found.local).convert(&Type::Timestamp, ty),
            None => Value::parse(text, ty),
        }
    }

    /// Like `read`, with short cuts for the commonest spellings. Spaces alone are NULL, unless they are text.
    #[inline]
    pub fn push(&self, column: &mut ColumnBuilder, text: &str) -> Option<()> {
        let plain =
            || PlainNumber::of(text).filter(|plain| plain.scale == 0 || self.mark == DecimalMark::Point);
        match column.ty {
            Type::Text => column.push_text(text),
            Type::Int64 | Type::Decimal(..) | Type::Float64 if let Some(plain) = plain() => {
                plain.push(column)
            }
            Type::Date if let Some(days) = iso_date(text.as_bytes()).filter(|_| self.pattern.is_none()) => {
                column.push(&Value::Date(days))
            }
            _ if text.trim().is_empty() => column.push(&Value::Null),
            Type::List(_) | Type::Struct(_) | Type::Map(..) => {
                super::json::push(column, serde_json::from_str(text).ok()?, self)
            }
            _ => column.push(&self.read(text, &column.ty)?),
        }
    }
}

/// Up to 15 digits, perhaps with a minus and a point: exact in an int64 and in a float64 alike.
pub struct PlainNumber {
    digits: i64,
    pub whole: usize,
    pub scale: usize,
}

impl PlainNumber {
    #[inline]
    pub fn of(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
        if unsigned.len() > 15 {
            return None;
        }
        let (mut digits, mut whole) = (0, unsigned.len());
        for (at, byte) in unsigned.iter().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
                b'.' if whole == unsigned.len() && at + 1 < whole => whole = at,
                _ => return None,
            }
        }
        let is_negative = unsigned.len() < text.len();
        // A leading zero makes a code, and minus zero needs a float's sign.
        let is_plain = whole > 0 && (whole == 1 || unsigned[0] != b'0') && (digits > 0 || !is_negative);
        let scale = unsigned.len().saturating_sub(whole + 1);
        is_plain.then_some(Self { digits: if is_negative { -digits } else { digits }, whole, scale })
    }

    #[inline]
    fn push(&self, column: &mut ColumnBuilder) -> Option<()> {
        match column.ty {
            Type::Int64 if self.scale == 0 => column.push(&Value::Int(self.digits)),
            Type::Decimal(precision, scale)
                if self.scale == usize::from(scale) && self.whole + self.scale <= precision.into() =>
            {
                column.push(&Value::Decimal(self.digits.into()))
            }
            // Both operands are exact, so the quotient is the nearest float.
            Type::Float64 => {
                column.push(&Value::Float(Float(self.digits as f64 / 10i64.pow(self.scale as u32) as f64)))
            }
            _ => column.push_number(self.digits.into(), self.scale as i32),
        }
    }
}

#[inline]
fn digits_of(bytes: &[u8]) -> Option<u32> {
    bytes
        .iter()
        .try_fold(0, |number, byte| byte.is_ascii_digit().then(|| number * 10 + u32::from(byte - b'0')))
}

#[inline]
fn iso_date(bytes: &[u8]) -> Option<i32> {
    let [_, _, _, _, b'-', _, _, b'-', _, _] = bytes else { return None };
    let date = NaiveDate::from_ymd_opt(
        digits_of(&bytes[..4])? as i32,
        digits_of(&bytes[5..7])?,
        digits_of(&bytes[8..])?,
    );
    Some(date?.to_epoch_days())
}

/// The commonest forms of ISO 8601, which mean the same in any date order.
#[inline]
pub fn iso_instant(text: &str) -> Option<Instant> {
    let (date, rest) = text.as_bytes().split_at_checked(10)?;
    let midnight = i64::from(iso_date(date)?) * MICROS_PER_DAY;
    let (clock, zone) = match rest {
        [] => return Some(Instant { local: midnight, has_time: false, zone: None }),
        [b'T' | b' ', clock @ .., b'Z'] | [b'T' | b' ', clock @ .., b'+', b'0', b'0'] => (clock, Some(0)),
        [b'T' | b' ', clock @ ..] => (clock, None),
        _ => return None,
    };
    let micros = match clock {
        [_, _, b':', _, _, b':', _, _] => 0,
        [_, _, b':', _, _, b':', _, _, b'.', fraction @ ..] if (1..=6).contains(&fraction.len()) => {
            digits_of(fraction)? * 10u32.pow(6 - fraction.len() as u32)
        }
        _ => return None,
    };
    let part =
        |at: usize, limit: u32| digits_of(&clock[at..at + 2]).filter(|part| *part < limit).map(i64::from);
    let seconds = part(0, 24)? * 3600 + part(3, 60)? * 60 + part(6, 60)?;
    Some(Instant { local: midnight + seconds * 1_000_000 + i64::from(micros), has_time: true, zone })
}

fn patterned(text: &str, pattern: &str) -> Option<Instant> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(pattern)).ok()?;
    let has_time = parsed.hour_mod_12().is_some() || parsed.timestamp().is_some();
    let local = match has_time {
        true => parsed.to_naive_datetime_with_offset(parsed.offset().unwrap_or(0)),
        false => parsed.to_naive_date().map(Into::into),
    };
    let local = local.ok()?.and_utc();
    let zone = parsed.offset().map(|seconds| i64::from(seconds) * 1_000_000);
    local.timestamp_subsec_nanos().is_multiple_of(1000).then(|| Instant {
        local: local.timestamp_micros(),
        has_time,
        zone,
    })
}

/// A number with a point and no separators, if the text is one under this decimal mark.
///
/// `00420` and `+4420` are codes, which would change if they were read as numbers.
pub fn number(text: &str, mark: DecimalMark) -> Option<Cow<'_, str>> {
    let (point, separator) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    if let Some(unsigned) = text.strip_prefix('\u{2212}') {
        return number(&format!("-{unsigned}"), mark).map(|plain| plain.into_owned().into());
    }
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, "0"));
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits(fraction) || exponent.parse::<i16>().is_err() || (whole.len() > 1 && whole.starts_with('0'))
    {
        return None;
    }
    if is_digits(whole) || (whole.is_empty() && !mantissa.is_empty()) {
        return Some(if point == '.' { text.into() } else { text.replace(point, ".").into() });
    }
    let mut groups = whole.split([separator, '\u{a0}', '\u{202f}', '\'']);
    let grouped = groups.next().is_some_and(|first| is_digits(first) && first.len() <= 3)
        && groups.all(|group| is_digits(group) && group.len() == 3);
    grouped.then(|| text.replace([separator, '\u{a0}', '\u{202f}', '\''], "").replace(point, ".").into())
}

pub struct Instant {
    pub local: i64,
    pub has_time: bool,
    pub zone: Option<i64>,
}

/// A date, perhaps with a time. `order` matters only where the year comes last.
pub fn instant(text: &str, order: DateOrder, pattern: Option<&str>) -> Option<Instant> {
    if let Some(found) = pattern.and_then(|pattern| patterned(text, pattern)).or_else(|| iso_instant(text)) {
        return Some(found);
    }
    let (date, clock) = match text.find(':') {
        Some(colon) => text[..colon]
            .rfind(['T', ' '])
            .map(|split| (text[..split].trim_end_matches([' ', ',']), Some(&text[split + 1..])))?,
        None => (text, None),
    };
    let midnight = i64::from(days(date, order)?) * MICROS_PER_DAY;
    let Some(clock) = clock else { return Some(Instant { local: midnight, has_time: false, zone: None }) };
    let (micros, zone) = match clock.split_at_checked(clock.len().saturating_sub(2)) {
        Some((clock, half)) if half.eq_ignore_ascii_case("am") || half.eq_ignore_ascii_case("pm") => {
            let within = time::parse_time(clock.trim_end())
                .filter(|micros| *micros < MICROS_PER_DAY / 24 * 13)?
                % (MICROS_PER_DAY / 2);
            (within + if half.starts_with(['p', 'P']) { MICROS_PER_DAY / 2 } else { 0 }, None)
        }
        _ => time::split_zone(clock).and_then(|(clock, zone)| Some((time::parse_time(clock)?, zone)))?,
    };
    Some(Instant { local: midnight + micros, has_time: true, zone })
}

/// Whether it starts as `3/4/25` or `03.04.25` does.
pub fn has_short_year(text: &str) -> bool {
    let date = text.split([' ', ',', 'T']).next().unwrap_or_default();
    let lengths = |separator: char| date.split(separator).map(str::len);
    (lengths('/').count() == 3 && lengths('/').all(|length| length <= 2)) || lengths('.').eq([2, 2, 2])
}

fn days(text: &str, order: DateOrder) -> Option<i32> {
    if text.contains(char::is_alphabetic) {
        const WITH_MONTH_NAME: [&str; 5] = ["%d %B %Y", "%d-%B-%Y", "%d/%B/%Y", "%B %d, %Y", "%B %d %Y"];
        let has_full_year = text.rsplit([' ', '-', '/']).next().is_some_and(|year| year.len() == 4);
        let date = WITH_MONTH_NAME
            .iter()
            .filter(|_| has_full_year)
            .find_map(|format| NaiveDate::parse_from_str(text, format).ok());
        return date.map(|date| date.to_epoch_days());
    }
    let separator = text.chars().find(|c| "-/.".contains(*c))?;
    let mut parts = text.splitn(3, separator);
    let parts = [parts.next()?, parts.next()?, parts.next()?];
    let [year, month, day] = match (parts.map(str::len), order) {
        // With dots and no padding, it is more likely a version.
        ([4, 2, 2], _) => parts,
        ([4, 1..=2, 1..=2], _) if separator != '.' => parts,
        ([1..=2, 1..=2, 4], DateOrder::Mdy) if separator != '.' => [parts[2], parts[0], parts[1]],
        ([1..=2, 1..=2, 4], _) => [parts[2], parts[1], parts[0]],
        ([1..=2, 1..=2, 2], DateOrder::Mdy) if separator == '/' => [parts[2], parts[0], parts[1]],
        ([1..=2, 1..=2, 2], _) if has_short_year(text) => [parts[2], parts[1], parts[0]],
        _ => return None,
    };
    let number =
        |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then(|| part.parse::<u32>().ok())?;
    // As POSIX reads a year of two digits.
    let century = if year.len() > 2 {
        0
    } else if year < "69" {
        2000
    } else {
        1900
    };
    time::days_of(century + number(year)? as i32, number(month)?, number(day)?)
}
