//! Decides a column's type from every one of its values.
//!
//! Invariant: the type holds each value exactly. Where none does, the column is text.

use std::sync::Arc;

use isoql_planner::{Code, Type, value::time};

use super::spelling::{self, PlainNumber, Spelling};
use crate::{
    Error, Result,
    config::{self, DateOrder, DecimalMark},
};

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
        if let Some(plain) = PlainNumber::of(text) {
            return self.see_plain(&plain);
        }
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

    pub fn non_finite() -> Self {
        Self { scientific: true, ..Self::default() }
    }

    #[inline]
    fn see_plain(&mut self, number: &PlainNumber) {
        (self.whole, self.scale) = (self.whole.max(number.whole), self.scale.max(number.scale));
        self.plainly_numeric |= number.scale > 0;
    }

    pub fn merge(&self, other: &Self) -> Self {
        Self {
            whole: self.whole.max(other.whole),
            scale: self.scale.max(other.scale),
            past_int64: self.past_int64 || other.past_int64,
            past_float64: self.past_float64 || other.past_float64,
            scientific: self.scientific || other.scientific,
            plainly_numeric: self.plainly_numeric || other.plainly_numeric,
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
    fn significant(text: &str) -> impl Iterator<Item = u8> {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.trim_matches(['-', '0', '.']).bytes().filter(|byte| *byte != b'.')
    }
    let (count, number) = (significant(text).count(), text.parse::<f64>().unwrap_or(f64::NAN));
    // The shortest form is quick to make, and is what most programs write.
    (count <= 15 && number.is_normal())
        || significant(ryu::Buffer::new().format(number)).eq(significant(text))
        || (count <= 19
            && significant(&format!("{number:.*e}", count.saturating_sub(1))).eq(significant(text)))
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

    pub fn merge(&self, other: &Self) -> Self {
        Self {
            has_time: self.has_time || other.has_time,
            zoned: self.zoned || other.zoned,
            unzoned: self.unzoned || other.unzoned,
        }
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

/// What a column of untyped text can still be. Each reading is dropped at the first value that it does not fit.
#[derive(Clone)]
pub struct Evidence {
    pub has_values: bool,
    boolean: bool,
    time: bool,
    /// By decimal mark, and by date order.
    numbers: [Option<Numbers>; 2],
    instants: [Option<Instants>; 2],
    pattern: Option<Arc<str>>,
    /// Where commas separate fields, `"1,5"` is more likely a list than a number.
    only_point: bool,
    /// With a year of two digits any part could be the year, so no value proves the order.
    has_short_year: bool,
    is_order_given: bool,
    /// The first value that two readings take differently, and where it is.
    doubt: Option<(String, String)>,
}

/// What a table's columns prove about how it is written, for those that prove nothing themselves.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    mark: Option<DecimalMark>,
    order: Option<DateOrder>,
    /// Only with semicolons is `1.234` as likely to be a thousand.
    has_semicolons: bool,
}

impl Habits {
    pub fn of<'a>(columns: impl Iterator<Item = &'a Evidence>, has_semicolons: bool) -> Self {
        fn agreed<T: PartialEq>(proofs: Vec<Option<T>>) -> Option<T> {
            let mut proofs = proofs.into_iter().flatten();
            proofs.next().filter(|first| proofs.all(|other| other == *first))
        }
        let (marks, orders) = columns.map(Evidence::proof).unzip();
        Self { mark: agreed(marks), order: agreed(orders), has_semicolons }
    }
}

impl Evidence {
    pub fn new(config: &config::File, commas_separate: bool) -> Self {
        let (mark, order, infers) = (config.decimal_mark, config.date_order, !config.all_text);
        Self {
            has_values: false,
            boolean: infers,
            time: infers,
            numbers: MARKS.map(|own| (infers && mark.is_none_or(|mark| mark == own)).then(Numbers::default)),
            instants: ORDERS
                .map(|own| (infers && order.is_none_or(|order| order == own)).then(Instants::default)),
            pattern: config.date_format.as_deref().map(Arc::from),
            only_point: commas_separate && mark.is_none(),
            has_short_year: false,
            is_order_given: order.is_some() || config.date_format.is_some(),
            doubt: None,
        }
    }

    /// Whether it is text, whatever follows.
    #[inline]
    pub fn is_settled(&self) -> bool {
        matches!(
            self,
            Self {
                has_values: true,
                boolean: false,
                time: false,
                numbers: [None, None],
                instants: [None, None],
                ..
            }
        )
    }

    #[inline]
    pub fn see(&mut self, text: &str, place: &dyn Fn() -> String) {
        match self {
            Self { has_values: false, .. } | Self { boolean: true, .. } | Self { time: true, .. } => {}
            Self { numbers: [Some(point), comma], instants: [None, None], .. } => {
                if let Some(plain) = PlainNumber::of(text).filter(|plain| plain.scale == 0 || comma.is_none())
                {
                    return [Some(point), comma.as_mut()]
                        .into_iter()
                        .flatten()
                        .for_each(|numbers| numbers.see_plain(&plain));
                }
            }
            Self { numbers: [None, None], instants, pattern: None, .. } => {
                if let Some(instant) = spelling::iso_instant(text) {
                    return instants.iter_mut().flatten().for_each(|instants| instants.see(&instant));
                }
            }
            _ => {}
        }
        self.see_any(text.trim(), place);
    }

    fn see_any(&mut self, text: &str, place: &dyn Fn() -> String) {
        if text.is_empty() {
            return;
        }
        self.has_values = true;
        self.boolean =
            self.boolean && (text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false"));
        self.time = self.time && text.matches(':').count() == 2 && time::parse_time(text).is_some();
        if self.only_point && text.contains([',', '.']) {
            self.numbers[DecimalMark::Comma as usize] = None;
        }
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
            match spelling::instant(text, order, self.pattern.as_deref()) {
                Some(instant) => *reading = Some((known.see(&instant), instant.local)),
                None => *instants = None,
            }
        }
        self.has_short_year |=
            !self.is_order_given && readings.iter().any(Option::is_some) && spelling::has_short_year(text);
        let in_doubt = self.has_short_year
            || matches!(readings, [Some(a), Some(b)] if a != b)
            || (self.numbers.iter().all(Option::is_some) && text.contains([',', '.']));
        if in_doubt && self.doubt.is_none() {
            self.doubt = Some((text.to_owned(), place()));
        }
    }

    /// Adds what later rows show.
    pub fn merge(&mut self, later: Self) {
        match (self.has_values, later.has_values) {
            (_, false) => return,
            (false, _) => return *self = later,
            _ => {}
        }
        (self.boolean, self.time) = (self.boolean && later.boolean, self.time && later.time);
        for (own, other) in self.numbers.iter_mut().zip(later.numbers) {
            *own = own.take().zip(other).map(|(own, other)| own.merge(&other));
        }
        for (own, other) in self.instants.iter_mut().zip(later.instants) {
            *own = own.take().zip(other).map(|(own, other)| own.merge(&other));
        }
        self.has_short_year |= later.has_short_year;
        self.doubt = self.doubt.take().or(later.doubt);
    }

    /// The decimal mark or date order that this column alone proves.
    fn proof(&self) -> (Option<DecimalMark>, Option<DateOrder>) {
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

    /// The column's type, and how to read it unless a setting has to say.
    pub fn verdict(&self, name: &str, habits: Habits) -> (Type, Result<Spelling>) {
        let (own_mark, own_order) = self.proof();
        let has_comma = self.doubt.as_ref().is_some_and(|(value, _)| value.contains(','));
        let usual_mark = (!habits.has_semicolons && !has_comma).then_some(DecimalMark::Point);
        let (mark, order) = (own_mark.or(habits.mark).or(usual_mark), own_order.or(habits.order));
        let spelling = Spelling {
            mark: mark.unwrap_or(DecimalMark::Point),
            order: order.unwrap_or(DateOrder::Dmy),
            pattern: self.pattern.clone(),
        };
        let numbers = self.numbers[spelling.mark as usize]
            .as_ref()
            .filter(|numbers| numbers.plainly_numeric || !numbers.scientific);
        // `20240131` is a number, unless the date pattern fits it.
        let (ty, needs) = match (
            self.instants[spelling.order as usize].as_ref().and_then(Instants::ty),
            numbers.and_then(|numbers| numbers.ty(false)),
        ) {
            _ if !self.has_values => (Type::Text, None),
            _ if self.boolean => (Type::Boolean, None),
            _ if self.time => (Type::Time, None),
            (Some(ty), _) if self.has_short_year => (ty, Some("date_order to dmy or mdy, or date_format")),
            (Some(ty), _) => (ty, order.is_none().then_some("date_order to dmy or mdy")),
            (_, Some(ty)) => (ty, mark.is_none().then_some("decimal_mark to point or comma")),
            _ => (Type::Text, None),
        };
        let Some((setting, (value, place))) = needs.zip(self.doubt.as_ref()) else {
            return (ty, Ok(spelling));
        };
        let message = format!("{place}: {value} in the column {name} can be read in two ways");
        let flag = setting.split(' ').next().unwrap_or_default().replace('_', "-");
        (
            ty,
            Err(Error::new(Code::InvalidData, message)
                .help(format!("set {setting}, in the config or with --{flag}"))),
        )
    }
}
