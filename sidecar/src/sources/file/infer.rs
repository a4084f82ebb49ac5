//! Decides a column's type from every one of its values.
//!
//! Invariant: the type holds each value exactly. Where none does, the column is text.

use isoql_planner::{Type, value::time};

use super::spelling::{self, Spelling};
use crate::config::{DateOrder, DecimalMark};

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 2] = [DateOrder::Dmy, DateOrder::Mdy];
/// Fractions longer than this are measurements, and would soon use up a decimal's digits when multiplied.
const LONGEST_DECIMAL_FRACTION: usize = 9;

/// The extent of some numbers.
#[derive(Clone, Default)]
pub struct Numbers {
    whole: usize,
    scale: usize,
    past_int64: bool,
    /// Whether one has more digits than a float64 keeps.
    past_float64: bool,
    /// Whether one has an exponent, or is NaN or infinite.
    scientific: bool,
    /// Whether one has a point or a signed exponent. Without any, `12E3` is more likely a code.
    plainly_numeric: bool,
}

impl Numbers {
    /// Notes a number that is written with a point and no separators.
    pub fn see(&mut self, text: &str) {
        if text.contains(['e', 'E']) {
            self.scientific = true;
            self.plainly_numeric |= text[1..].contains(['.', '+', '-']);
            self.past_float64 |= !fits_float64(text);
            return;
        }
        let unsigned = text.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        (self.whole, self.scale) = (self.whole.max(whole.len()), self.scale.max(fraction.len()));
        self.plainly_numeric |= !fraction.is_empty();
        if unsigned.len() > 15 {
            self.past_int64 |= text.parse::<i64>().is_err();
            self.past_float64 = self.past_float64 || !fits_float64(text);
        }
    }

    /// `None` when no numeric type holds them all.
    pub fn ty(&self, prefers_float: bool) -> Option<Type> {
        let digits = self.whole + self.scale;
        let decimal = (digits <= 38 && !self.scientific)
            .then_some(Type::Decimal(if digits <= 18 { 18 } else { 38 }, self.scale as u8));
        let float = (!self.past_float64).then_some(Type::Float64);
        match self.scale {
            _ if self.scientific => float,
            0 if !self.past_int64 => Some(Type::Int64),
            0 => decimal,
            scale if prefers_float || scale > LONGEST_DECIMAL_FRACTION => float.or(decimal),
            _ => decimal.or(float),
        }
    }
}

/// Whether the nearest float64 prints as the same digits, at as many as are written.
fn fits_float64(text: &str) -> bool {
    let significant = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let (digits, number) = (significant(text), text.parse::<f64>().unwrap_or(f64::NAN));
    digits.len() <= 19 && significant(&format!("{number:.*e}", digits.len().saturating_sub(1))) == digits
}

/// The kinds of some dates and timestamps.
#[derive(Clone, Default)]
pub struct Instants {
    has_time: bool,
    zoned: bool,
    unzoned: bool,
}

impl Instants {
    pub fn see(&mut self, instant: &spelling::Instant) {
        self.has_time |= instant.has_time;
        (self.zoned, self.unzoned) =
            (self.zoned || instant.zone.is_some(), self.unzoned || instant.zone.is_none());
    }

    /// `None` when only some have a zone.
    pub fn ty(&self) -> Option<Type> {
        match (self.zoned, self.unzoned) {
            (true, true) => None,
            (true, false) => Some(Type::Timestamptz),
            _ => Some(if self.has_time { Type::Timestamp } else { Type::Date }),
        }
    }
}

/// What a column of a CSV file can still be. Each reading is dropped at the first value that it does not fit.
pub struct Evidence {
    pub has_values: bool,
    boolean: bool,
    time: bool,
    /// By decimal mark, and by date order.
    numbers: [Option<Numbers>; 2],
    instants: [Option<Instants>; 2],
    /// The first value that two readings take differently, and where it is.
    pub doubt: Option<(String, String)>,
}

/// A column's type, and whether a setting has to say how to read it.
pub struct Verdict {
    pub ty: Type,
    pub spelling: Spelling,
    pub needs: Option<&'static str>,
}

impl Evidence {
    pub fn new(mark: Option<DecimalMark>, order: Option<DateOrder>) -> Self {
        Self {
            has_values: false,
            boolean: true,
            time: true,
            numbers: MARKS.map(|own| mark.is_none_or(|mark| mark == own).then(Numbers::default)),
            instants: ORDERS.map(|own| order.is_none_or(|order| order == own).then(Instants::default)),
            doubt: None,
        }
    }

    pub fn see(&mut self, text: &str, place: impl Fn() -> String) {
        self.has_values = true;
        self.boolean =
            self.boolean && (text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false"));
        self.time = self.time && text.matches(':').count() == 2 && time::parse_time(text).is_some();
        for (numbers, mark) in self.numbers.iter_mut().zip(MARKS) {
            let Some(known) = numbers else { continue };
            match spelling::number(text, mark) {
                Some(number) => known.see(&number),
                None if matches!(text, "NaN" | "nan" | "Infinity" | "-Infinity" | "inf" | "-inf") => {
                    known.scientific = true
                }
                None => *numbers = None,
            }
        }
        let mut readings = [None; 2];
        for ((instants, order), reading) in self.instants.iter_mut().zip(ORDERS).zip(&mut readings) {
            let Some(known) = instants else { continue };
            match spelling::instant(text, order) {
                Some(instant) => *reading = Some((known.see(&instant), instant.local)),
                None => *instants = None,
            }
        }
        let in_doubt = matches!(readings, [Some(a), Some(b)] if a != b)
            || (self.numbers.iter().all(Option::is_some) && text.contains([',', '.']));
        if in_doubt && self.doubt.is_none() {
            self.doubt = Some((text.to_owned(), place()));
        }
    }

    /// The decimal mark or date order that this column alone proves.
    pub fn proof(&self) -> (Option<DecimalMark>, Option<DateOrder>) {
        fn only<T, R: Copy>(readings: &[Option<T>; 2], names: [R; 2]) -> Option<R> {
            (readings[0].is_some() != readings[1].is_some())
                .then(|| names[usize::from(readings[1].is_some())])
        }
        if self.has_values {
            (only(&self.numbers, MARKS), only(&self.instants, ORDERS))
        } else {
            (None, None)
        }
    }

    /// `mark` and `order` are what the file's other columns prove.
    pub fn verdict(&self, mark: Option<DecimalMark>, order: Option<DateOrder>) -> Verdict {
        let (own_mark, own_order) = self.proof();
        let (mark, order) = (own_mark.or(mark), own_order.or(order));
        let spelling =
            Spelling { mark: mark.unwrap_or(DecimalMark::Point), order: order.unwrap_or(DateOrder::Dmy) };
        let numbers = self.numbers[spelling.mark as usize]
            .as_ref()
            .filter(|numbers| numbers.plainly_numeric || !numbers.scientific);
        let (number, instant) = (
            numbers.and_then(|numbers| numbers.ty(false)),
            self.instants[spelling.order as usize].as_ref().and_then(Instants::ty),
        );
        let (ty, needs) = match (number, instant) {
            _ if !self.has_values => (Type::Text, None),
            _ if self.boolean => (Type::Boolean, None),
            _ if self.time => (Type::Time, None),
            (Some(ty), _) => (ty, mark.is_none().then_some("decimal_mark to point or comma")),
            (_, Some(ty)) => (ty, order.is_none().then_some("date_order to dmy or mdy")),
            _ => (Type::Text, None),
        };
        Verdict { ty, spelling, needs: needs.filter(|_| self.doubt.is_some()) }
    }
}
