//! Intervals: months, days and microseconds, kept apart as SQL keeps them.

use std::fmt;

use chrono::{Months, NaiveDate};

use super::{
    decimal,
    time::{self, MICROS_PER_DAY},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

/// Spellings of each unit, with its length in months, days and microseconds.
const UNITS: &[(&[&str], [i128; 3])] = &[
    (&["millennium", "millennia"], [12_000, 0, 0]),
    (&["century", "centuries"], [1_200, 0, 0]),
    (&["decade"], [120, 0, 0]),
    (&["year", "yr", "y"], [12, 0, 0]),
    (&["quarter"], [3, 0, 0]),
    (&["month", "mon"], [1, 0, 0]),
    (&["week", "w"], [0, 7, 0]),
    (&["day", "d"], [0, 1, 0]),
    (&["hour", "hr", "h"], [0, 0, 3_600_000_000]),
    (&["minute", "min", "m"], [0, 0, 60_000_000]),
    (&["second", "sec", "s"], [0, 0, 1_000_000]),
    (&["millisecond", "msec", "ms"], [0, 0, 1_000]),
    (&["microsecond", "usec", "us"], [0, 0, 1]),
];

fn find_unit(word: &str) -> Option<&'static (&'static [&'static str], [i128; 3])> {
    let spelled = |word: &str| UNITS.iter().find(|(names, _)| names.contains(&word));
    spelled(word).or_else(|| spelled(word.strip_suffix('s')?))
}

impl Interval {
    /// The usual name of a unit of time, from any of its lower-case spellings.
    pub(crate) fn unit(word: &str) -> Option<&'static str> {
        find_unit(word).map(|(names, _)| names[0])
    }

    /// Reads `1 year 2 days 03:00:00`, `90 days ago` or ISO 8601's `P1Y2DT3H`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let (text, ago) = text.strip_suffix(" ago").map_or((&*text, false), |rest| (rest, true));
        let (mut rest, mut iso_date) = text.strip_prefix('p').map_or((text, false), |rest| (rest, true));
        let mut total = None;
        while !rest.trim_start().is_empty() {
            if let Some(clock_part) = rest.strip_prefix('t').filter(|_| iso_date) {
                (rest, iso_date) = (clock_part, false);
            }
            rest = rest.trim_start();
            let amount_end = rest.find(|c: char| !c.is_ascii_digit() && !"+-.:".contains(c));
            let (amount, after) = rest.split_at(amount_end.unwrap_or(rest.len()));
            rest = after.trim_start();
            let part = if amount.contains(':') {
                let micros = time::parse_clock(amount.trim_start_matches(['+', '-']))?;
                Self { micros: if amount.starts_with('-') { -micros } else { micros }, ..Self::default() }
            } else {
                let unit_end = rest.find(|c: char| !c.is_ascii_alphabetic() || (iso_date && c == 't'));
                let (unit, after) = rest.split_at(unit_end.unwrap_or(rest.len()));
                rest = after;
                Self::of(amount, if iso_date && unit == "m" { "month" } else { unit })?
            };
            total = Some(part.plus(total.unwrap_or_default())?);
        }
        if ago { total?.negated() } else { total }
    }

    /// `amount` of a unit. A fraction spills into smaller fields, at 30 days a month.
    pub(crate) fn of(amount: &str, unit: &str) -> Option<Self> {
        const ONE: i128 = 1_000_000_000;
        let amount = decimal::parse(amount, 27, 9)?;
        let [months, days, micros] = find_unit(unit)?.1.map(|length| length * amount);
        let days = days + months % ONE * 30;
        let micros = micros + days % ONE * i128::from(MICROS_PER_DAY);
        (micros % ONE == 0).then_some(Self {
            months: (months / ONE).try_into().ok()?,
            days: (days / ONE).try_into().ok()?,
            micros: (micros / ONE).try_into().ok()?,
        })
    }

    fn plus(self, other: Self) -> Option<Self> {
        Some(Self {
            months: self.months.checked_add(other.months)?,
            days: self.days.checked_add(other.days)?,
            micros: self.micros.checked_add(other.micros)?,
        })
    }

    pub(crate) fn negated(self) -> Option<Self> {
        Some(Self {
            months: self.months.checked_neg()?,
            days: self.days.checked_neg()?,
            micros: self.micros.checked_neg()?,
        })
    }

    /// The timestamp this much later: months first, ending at a short month's last day.
    pub(crate) fn after(self, micros: i64) -> Option<i64> {
        let date = NaiveDate::from_epoch_days(micros.div_euclid(MICROS_PER_DAY) as i32)?;
        let months = Months::new(self.months.unsigned_abs());
        let date =
            if self.months < 0 { date.checked_sub_months(months) } else { date.checked_add_months(months) };
        time::midnight(date?.to_epoch_days().checked_add(self.days)?)?
            .checked_add(micros.rem_euclid(MICROS_PER_DAY))?
            .checked_add(self.micros)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part =
            |amount: i64, unit: char| if amount == 0 { String::new() } else { format!("{amount}{unit}") };
        let (months, minutes) = (i64::from(self.months), self.micros / 60_000_000);
        let date = part(months / 12, 'Y') + &part(months % 12, 'M') + &part(self.days.into(), 'D');
        let mut clock = part(minutes / 60, 'H') + &part(minutes % 60, 'M');
        let micros = self.micros % 60_000_000;
        if micros != 0 || (date.is_empty() && clock.is_empty()) {
            clock += &format!("{}{}", if micros < 0 { "-" } else { "" }, micros.abs() / 1_000_000);
            time::write_fraction(&mut clock, micros.unsigned_abs() % 1_000_000);
            clock.push('S');
        }
        write!(f, "P{date}{}{clock}", if clock.is_empty() { "" } else { "T" })
    }
}
