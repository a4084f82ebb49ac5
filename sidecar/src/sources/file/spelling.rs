//! Numbers and dates as people write them in text files.

use std::borrow::Cow;

use chrono::NaiveDate;
use isoql_planner::{
    Type, Value,
    value::time::{self, MICROS_PER_DAY},
};

use crate::config::{DateOrder, DecimalMark};

/// How one column writes its values.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub mark: DecimalMark,
    pub order: DateOrder,
}

impl Spelling {
    /// `None` if the text is not a value of the type.
    pub fn read(self, text: &str, ty: &Type) -> Option<Value> {
        if ty.is_numeric() {
            return Value::parse(&number(text.trim(), self.mark).unwrap_or(text.into()), ty);
        }
        match instant(text.trim(), self.order).filter(|_| ty.is_instant()) {
            Some(found) if *ty == Type::Timestamptz => {
                Some(Value::Timestamp(found.local - found.zone.unwrap_or(0)))
            }
            Some(found) => Value::Timestamp(found.local).convert(&Type::Timestamp, ty),
            None => Value::parse(text, ty),
        }
    }
}

/// A number with a point and no separators, if the text is one under this decimal mark.
///
/// `00420` and `+4420` are codes, which would change if they were read as numbers.
pub fn number(text: &str, mark: DecimalMark) -> Option<Cow<'_, str>> {
    let (point, separator) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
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
pub fn instant(text: &str, order: DateOrder) -> Option<Instant> {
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

fn days(text: &str, order: DateOrder) -> Option<i32> {
    if text.contains(char::is_alphabetic) {
        const WITH_MONTH_NAME: [&str; 4] = ["%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];
        let has_full_year = text.rsplit([' ', '-']).next().is_some_and(|year| year.len() == 4);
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
        _ => return None,
    };
    let number =
        |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then(|| part.parse::<u32>().ok())?;
    time::days_of(number(year)? as i32, number(month)?, number(day)?)
}
