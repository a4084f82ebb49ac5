//! Date, time and interval functions. The parts of an instant are those in UTC.
//!
//! timestamp signatures come first, so that a text literal keeps its time of day.

use crate::functions::{Function, scalar, sig};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    scalar("now", &["current_timestamp", "transaction_timestamp", "get_current_timestamp"], "The instant at which the query started.", &[
        sig("-> timestamptz", "{now}").never_null().example("now() > TIMESTAMPTZ '2020-01-01 00:00:00+00:00'", "true").postgres("{now}").mysql("{now}"),
    ]),
    scalar("current_date", &["today"], "The date in UTC on which the query started.", &[
        sig("-> date", "CAST({now} AS DATE)").never_null().example("today() > DATE '2020-01-01'", "true").postgres("CAST({now} AS date)").mysql("CAST({now} AS DATE)"),
    ]),
    scalar("localtimestamp", &[], "The date and time in UTC at which the query started.", &[
        sig("-> timestamp", "CAST({now} AS TIMESTAMP)").never_null().example("localtimestamp > TIMESTAMP '2020-01-01 00:00:00'", "true").postgres("CAST({now} AS timestamp)").mysql("CAST({now} AS DATETIME(6))"),
    ]),
    scalar("current_time", &["localtime"], "The time of day in UTC at which the query started.", &[
        sig("-> time", "CAST(CAST({now} AS TIMESTAMP) AS TIME)").never_null().example("localtime >= TIME '00:00:00'", "true").postgres("CAST({now} AS time)").mysql("CAST({now} AS TIME(6))"),
    ]),
    // PostgreSQL has no year 0. Scaling and rounding up adds 1 to its negative years alone, naming the argument once.
    scalar("year", &[], "The year. In a date or timestamp 1 BC is year 0; a timestamptz gives the year of its era.", &[
        sig("timestamp -> int64", "year({0})").nullable().example("year(TIMESTAMP '2024-03-10 14:30:45.123456')", "2024").postgres("CAST(ceil(NULLIF(NULLIF(EXTRACT(YEAR FROM {0}), 'Infinity'), '-Infinity') * 0.9999999) AS int8)").mysql("YEAR({0})"),
        sig("timestamptz -> int64", "year({0})").nullable().example("year(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "2024").postgres("CAST(NULLIF(abs(EXTRACT(YEAR FROM {0})), 'Infinity') AS int8)").mysql("YEAR({0})"),
        sig("date -> int64", "year({0})").nullable().example("year(DATE '2024-03-10')", "2024").postgres("CAST(ceil(NULLIF(NULLIF(EXTRACT(YEAR FROM {0}), 'Infinity'), '-Infinity') * 0.9999999) AS int8)").mysql("YEAR({0})"),
        sig("interval -> int64", "year({0})").example("year(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "2"),
    ]),
    scalar("quarter", &[], "The quarter of the year, from 1 to 4.", &[
        sig("timestamp -> int64", "quarter({0})").nullable().example("quarter(TIMESTAMP '2024-03-10 14:30:45.123456')", "1").postgres("CAST(EXTRACT(QUARTER FROM {0}) AS int8)").mysql("QUARTER({0})"),
        sig("timestamptz -> int64", "quarter({0})").nullable().example("quarter(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "1").postgres("CAST(EXTRACT(QUARTER FROM {0}) AS int8)").mysql("QUARTER({0})"),
        sig("date -> int64", "quarter({0})").nullable().example("quarter(DATE '2024-03-10')", "1").postgres("CAST(EXTRACT(QUARTER FROM {0}) AS int8)").mysql("QUARTER({0})"),
        sig("interval -> int64", "quarter({0})").example("quarter(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "2"),
    ]),
    scalar("month", &[], "The month, from 1 to 12.", &[
        sig("timestamp -> int64", "month({0})").nullable().example("month(TIMESTAMP '2024-03-10 14:30:45.123456')", "3").postgres("CAST(EXTRACT(MONTH FROM {0}) AS int8)").mysql("MONTH({0})"),
        sig("timestamptz -> int64", "month({0})").nullable().example("month(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "3").postgres("CAST(EXTRACT(MONTH FROM {0}) AS int8)").mysql("MONTH({0})"),
        sig("date -> int64", "month({0})").nullable().example("month(DATE '2024-03-10')", "3").postgres("CAST(EXTRACT(MONTH FROM {0}) AS int8)").mysql("MONTH({0})"),
        sig("interval -> int64", "month({0})").example("month(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "5"),
    ]),
    scalar("week", &["weekofyear"], "The ISO week of the year, from 1 to 53.", &[
        sig("timestamp -> int64", "week({0})").nullable().example("week(TIMESTAMP '2024-03-10 14:30:45.123456')", "10").postgres("CAST(EXTRACT(WEEK FROM {0}) AS int8)"),
        sig("timestamptz -> int64", "week({0})").nullable().example("week(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "10").postgres("CAST(EXTRACT(WEEK FROM {0}) AS int8)"),
        sig("date -> int64", "week({0})").nullable().fallible().example("week(DATE '2024-03-10')", "10").postgres("CAST(EXTRACT(WEEK FROM {0}) AS int8)"),
    ]),
    scalar("day", &["dayofmonth"], "The day of the month, from 1 to 31.", &[
        sig("timestamp -> int64", "day({0})").nullable().example("day(TIMESTAMP '2024-03-10 14:30:45.123456')", "10").postgres("CAST(EXTRACT(DAY FROM {0}) AS int8)").mysql("DAYOFMONTH({0})"),
        sig("timestamptz -> int64", "day({0})").nullable().example("day(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "10").postgres("CAST(EXTRACT(DAY FROM {0}) AS int8)").mysql("DAYOFMONTH({0})"),
        sig("date -> int64", "day({0})").nullable().example("day(DATE '2024-03-10')", "10").postgres("CAST(EXTRACT(DAY FROM {0}) AS int8)").mysql("DAYOFMONTH({0})"),
        sig("interval -> int64", "day({0})").example("day(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "3"),
    ]),
    scalar("hour", &[], "The hour, from 0 to 23 in a time of day.", &[
        sig("timestamp -> int64", "hour({0})").nullable().example("hour(TIMESTAMP '2024-03-10 14:30:45.123456')", "14").postgres("CAST(EXTRACT(HOUR FROM {0}) AS int8)").mysql("HOUR({0})"),
        sig("timestamptz -> int64", "hour({0})").nullable().example("hour(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "2").postgres("CAST(EXTRACT(HOUR FROM {0}) AS int8)").mysql("HOUR({0})"),
        sig("date -> int64", "hour({0})").nullable().example("hour(DATE '2024-03-10')", "0"),
        sig("time -> int64", "hour({0})").example("hour(TIME '14:30:45.123456')", "14").postgres("CAST(EXTRACT(HOUR FROM {0}) AS int8)"),
        sig("interval -> int64", "hour({0})").example("hour(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "4"),
    ]),
    scalar("minute", &[], "The minute of the hour.", &[
        sig("timestamp -> int64", "minute({0})").nullable().example("minute(TIMESTAMP '2024-03-10 14:30:45.123456')", "30").postgres("CAST(EXTRACT(MINUTE FROM {0}) AS int8)").mysql("MINUTE({0})"),
        sig("timestamptz -> int64", "minute({0})").nullable().example("minute(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "30").postgres("CAST(EXTRACT(MINUTE FROM {0}) AS int8)").mysql("MINUTE({0})"),
        sig("date -> int64", "minute({0})").nullable().example("minute(DATE '2024-03-10')", "0"),
        sig("time -> int64", "minute({0})").example("minute(TIME '14:30:45.123456')", "30").postgres("CAST(EXTRACT(MINUTE FROM {0}) AS int8)"),
        sig("interval -> int64", "minute({0})").example("minute(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "5"),
    ]),
    scalar("second", &[], "The whole seconds of the minute.", &[
        sig("timestamp -> int64", "second({0})").nullable().example("second(TIMESTAMP '2024-03-10 14:30:45.123456')", "45").postgres("CAST(floor(EXTRACT(SECOND FROM {0})) AS int8)").mysql("SECOND({0})"),
        sig("timestamptz -> int64", "second({0})").nullable().example("second(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "45").postgres("CAST(floor(EXTRACT(SECOND FROM {0})) AS int8)").mysql("SECOND({0})"),
        sig("date -> int64", "second({0})").nullable().example("second(DATE '2024-03-10')", "0"),
        sig("time -> int64", "second({0})").example("second(TIME '14:30:45.123456')", "45").postgres("CAST(floor(EXTRACT(SECOND FROM {0})) AS int8)"),
        sig("interval -> int64", "second({0})").example("second(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "6"),
    ]),
    scalar("millisecond", &[], "The whole milliseconds since the start of the minute.", &[
        sig("timestamp -> int64", "millisecond({0})").nullable().example("millisecond(TIMESTAMP '2024-03-10 14:30:45.123456')", "45123"),
        sig("timestamptz -> int64", "millisecond({0})").nullable().example("millisecond(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "45123"),
        sig("date -> int64", "millisecond({0})").nullable().example("millisecond(DATE '2024-03-10')", "0"),
        sig("time -> int64", "millisecond({0})").example("millisecond(TIME '14:30:45.123456')", "45123"),
        sig("interval -> int64", "millisecond({0})").example("millisecond(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "6500"),
    ]),
    scalar("microsecond", &[], "The microseconds since the start of the minute.", &[
        sig("timestamp -> int64", "microsecond({0})").nullable().example("microsecond(TIMESTAMP '2024-03-10 14:30:45.123456')", "45123456"),
        sig("timestamptz -> int64", "microsecond({0})").nullable().example("microsecond(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "45123456"),
        sig("date -> int64", "microsecond({0})").nullable().example("microsecond(DATE '2024-03-10')", "0"),
        sig("time -> int64", "microsecond({0})").example("microsecond(TIME '14:30:45.123456')", "45123456"),
        sig("interval -> int64", "microsecond({0})").example("microsecond(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "6500000"),
    ]),
    scalar("dayofweek", &["weekday"], "The day of the week, from 0 for Sunday to 6 for Saturday.", &[
        sig("timestamp -> int64", "dayofweek({0})").nullable().example("dayofweek(TIMESTAMP '2024-03-10 14:30:45.123456')", "0").postgres("CAST(EXTRACT(DOW FROM {0}) AS int8)"),
        sig("timestamptz -> int64", "dayofweek({0})").nullable().example("dayofweek(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "0").postgres("CAST(EXTRACT(DOW FROM {0}) AS int8)"),
        sig("date -> int64", "dayofweek({0})").nullable().example("dayofweek(DATE '2024-03-10')", "0").postgres("CAST(EXTRACT(DOW FROM {0}) AS int8)"),
    ]),
    scalar("isodow", &[], "The day of the week, from 1 for Monday to 7 for Sunday.", &[
        sig("timestamp -> int64", "isodow({0})").nullable().example("isodow(TIMESTAMP '2024-03-10 14:30:45.123456')", "7").postgres("CAST(EXTRACT(ISODOW FROM {0}) AS int8)"),
        sig("timestamptz -> int64", "isodow({0})").nullable().example("isodow(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "7").postgres("CAST(EXTRACT(ISODOW FROM {0}) AS int8)"),
        sig("date -> int64", "isodow({0})").nullable().example("isodow(DATE '2024-03-10')", "7").postgres("CAST(EXTRACT(ISODOW FROM {0}) AS int8)"),
    ]),
    scalar("dayofyear", &[], "The day of the year, from 1 to 366.", &[
        sig("timestamp -> int64", "dayofyear({0})").nullable().example("dayofyear(TIMESTAMP '2024-03-10 14:30:45.123456')", "70").postgres("CAST(EXTRACT(DOY FROM {0}) AS int8)"),
        sig("timestamptz -> int64", "dayofyear({0})").nullable().example("dayofyear(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "70").postgres("CAST(EXTRACT(DOY FROM {0}) AS int8)"),
        sig("date -> int64", "dayofyear({0})").nullable().example("dayofyear(DATE '2024-03-10')", "70").postgres("CAST(EXTRACT(DOY FROM {0}) AS int8)"),
    ]),
    scalar("isoyear", &[], "The year to which the ISO week belongs.", &[
        sig("timestamp -> int64", "isoyear({0})").nullable().example("isoyear(TIMESTAMP '2024-03-10 14:30:45.123456')", "2024"),
        sig("timestamptz -> int64", "isoyear({0})").nullable().example("isoyear(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "2024"),
        sig("date -> int64", "isoyear({0})").nullable().fallible().example("isoyear(DATE '2024-03-10')", "2024"),
    ]),
    scalar("yearweek", &[], "The ISO year times 100, plus the ISO week.", &[
        sig("timestamp -> int64", "yearweek({0})").nullable().example("yearweek(TIMESTAMP '2024-03-10 14:30:45.123456')", "202410"),
        sig("timestamptz -> int64", "yearweek({0})").nullable().example("yearweek(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "202410"),
        sig("date -> int64", "yearweek({0})").nullable().fallible().example("yearweek(DATE '2024-03-10')", "202410"),
    ]),
    scalar("decade", &[], "The year divided by 10.", &[
        sig("timestamp -> int64", "decade({0})").nullable().example("decade(TIMESTAMP '2024-03-10 14:30:45.123456')", "202"),
        sig("timestamptz -> int64", "decade({0})").nullable().example("decade(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "202"),
        sig("date -> int64", "decade({0})").nullable().example("decade(DATE '2024-03-10')", "202"),
        sig("interval -> int64", "decade({0})").example("decade(INTERVAL '2500 years')", "250"),
    ]),
    scalar("century", &[], "The century; the 21st starts in 2001.", &[
        sig("timestamp -> int64", "century({0})").nullable().example("century(TIMESTAMP '2024-03-10 14:30:45.123456')", "21"),
        sig("timestamptz -> int64", "century({0})").nullable().example("century(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "21"),
        sig("date -> int64", "century({0})").nullable().example("century(DATE '2024-03-10')", "21"),
        sig("interval -> int64", "century({0})").example("century(INTERVAL '2500 years')", "25"),
    ]),
    scalar("millennium", &[], "The millennium; the third starts in 2001.", &[
        sig("timestamp -> int64", "millennium({0})").nullable().example("millennium(TIMESTAMP '2024-03-10 14:30:45.123456')", "3"),
        sig("timestamptz -> int64", "millennium({0})").nullable().example("millennium(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "3"),
        sig("date -> int64", "millennium({0})").nullable().example("millennium(DATE '2024-03-10')", "3"),
        sig("interval -> int64", "millennium({0})").example("millennium(INTERVAL '2500 years')", "2"),
    ]),
    scalar("epoch", &[], "The seconds since 1970 began in UTC, since midnight, or in an interval.", &[
        sig("timestamp -> float64", "epoch({0})").nullable().example("epoch(TIMESTAMP '2024-03-10 14:30:45.123456')", "1710081045.123456"),
        sig("timestamptz -> float64", "epoch({0})").nullable().example("epoch(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "1710037845.123456"),
        sig("date -> float64", "epoch({0})").nullable().example("epoch(DATE '2024-03-10')", "1710028800.0"),
        sig("time -> float64", "epoch({0})").example("epoch(TIME '14:30:45.123456')", "52245.123456"),
        sig("interval -> float64", "epoch({0})").example("epoch(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "76349106.5"),
    ]),
    // Adding no time raises an error for a result outside the calendar, which DuckDB would otherwise return.
    scalar("epoch_ms", &[], "The milliseconds since 1970 began in UTC, or the timestamp that so many milliseconds give.", &[
        sig("timestamp -> int64", "epoch_ms({0})").nullable().fallible().example("epoch_ms(TIMESTAMP '2024-03-10 14:30:45.123456')", "1710081045123"),
        sig("timestamptz -> int64", "epoch_ms({0})").nullable().fallible().example("epoch_ms(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "1710037845123"),
        sig("date -> int64", "epoch_ms({0})").nullable().example("epoch_ms(DATE '2024-03-10')", "1710028800000"),
        sig("interval -> int64", "epoch_ms({0})").example("epoch_ms(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "75441906500"),
        sig("int64 -> timestamp", "(epoch_ms({0}) + to_microseconds(0))").fallible().example("epoch_ms(1710037800500)", r#""2024-03-10T02:30:00.5""#),
    ]),
    scalar("epoch_us", &[], "The microseconds since 1970 began in UTC, or in an interval.", &[
        sig("timestamp -> int64", "epoch_us({0})").nullable().example("epoch_us(TIMESTAMP '2024-03-10 14:30:45.123456')", "1710081045123456"),
        sig("timestamptz -> int64", "epoch_us({0})").nullable().example("epoch_us(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "1710037845123456"),
        sig("date -> int64", "epoch_us({0})").nullable().fallible().example("epoch_us(DATE '2024-03-10')", "1710028800000000"),
        sig("interval -> int64", "epoch_us({0})").fallible().example("epoch_us(CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", "75441906500000"),
    ]),
    scalar("dayname", &[], "The English name of the day of the week.", &[
        sig("timestamp -> text", "dayname({0})").nullable().example("dayname(TIMESTAMP '2024-03-10 14:30:45.123456')", r#""Sunday""#),
        sig("timestamptz -> text", "dayname({0})").nullable().example("dayname(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", r#""Sunday""#),
        sig("date -> text", "dayname({0})").nullable().example("dayname(DATE '2024-03-10')", r#""Sunday""#),
    ]),
    scalar("monthname", &[], "The English name of the month.", &[
        sig("timestamp -> text", "monthname({0})").nullable().example("monthname(TIMESTAMP '2024-03-10 14:30:45.123456')", r#""March""#),
        sig("timestamptz -> text", "monthname({0})").nullable().example("monthname(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", r#""March""#),
        sig("date -> text", "monthname({0})").nullable().example("monthname(DATE '2024-03-10')", r#""March""#),
    ]),
    scalar("last_day", &[], "The last day of the month.", &[
        sig("timestamp -> date", "last_day({0})").nullable().example("last_day(TIMESTAMP '2024-03-10 14:30:45.123456')", r#""2024-03-31""#),
        sig("timestamptz -> date", "last_day({0})").nullable().example("last_day(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", r#""2024-03-31""#),
        sig("date -> date", "last_day({0})").nullable().fallible().example("last_day(DATE '2024-03-10')", r#""2024-03-31""#),
    ]),
    scalar("days_in_month", &[], "The number of days in the month.", &[
        sig("timestamp -> int64", "days_in_month({0})").nullable().example("days_in_month(TIMESTAMP '2024-03-10 14:30:45.123456')", "31"),
        sig("timestamptz -> int64", "days_in_month({0})").nullable().example("days_in_month(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "31"),
        sig("date -> int64", "days_in_month({0})").nullable().fallible().example("days_in_month(DATE '2024-03-10')", "31"),
    ]),
    scalar("date_part", &["datepart"], "A named part of a date, time or interval, such as 'year' or 'dow'.", &[
        sig("part, timestamp -> int64", "date_part({0}, {1})").nullable().fallible().example("date_part('month', TIMESTAMP '2024-03-10 14:30:45.123456')", "3"),
    ]),
    scalar("date", &[], "The date of a timestamp, or the date that a text spells.", &[
        sig("timestamp -> date", "CAST({0} AS DATE)").example("date(TIMESTAMP '2024-03-10 14:30:45.123456')", r#""2024-03-10""#).postgres("CAST({0} AS date)").mysql("CAST({0} AS DATE)"),
        sig("timestamptz -> date", "CAST({0} AS DATE)").example("date(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", r#""2024-03-10""#).postgres("CAST({0} AS date)").mysql("CAST({0} AS DATE)"),
        sig("date -> date", "CAST({0} AS DATE)").example("date(DATE '2024-03-10')", r#""2024-03-10""#).postgres("CAST({0} AS date)").mysql("CAST({0} AS DATE)"),
        sig("text -> date", "CAST({0} AS DATE)").fallible().example("date('2024-03-10')", r#""2024-03-10""#),
    ]),
    scalar("date_trunc", &["datetrunc"], "The start of the unit, such as 'month', in which a value lies; weeks start on Monday.", &[
        sig("unit, timestamp -> timestamp", "date_trunc({0}, {1})").fallible().postgres("date_trunc({0}, {1})").example("date_trunc('month', TIMESTAMP '2024-03-10 14:30:45.123456')", r#""2024-03-01T00:00:00""#),
        sig("unit, timestamptz -> timestamptz", "date_trunc({0}, {1})").fallible().postgres("date_trunc({0}, {1})").example("date_trunc('month', TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", r#""2024-03-01T00:00:00Z""#),
        sig("unit, date -> timestamp", "date_trunc({0}, {1})").fallible().postgres("date_trunc({0}, CAST({1} AS timestamp))").example("date_trunc('month', DATE '2024-03-10')", r#""2024-03-01T00:00:00""#),
        sig("unit, interval -> interval", "date_trunc({0}, {1})").example("date_trunc('month', CAST('2 years 5 months 3 days 04:05:06.5' AS INTERVAL))", r#""P2Y5M""#),
    ]),
    scalar("date_diff", &["datediff"], "The number of boundaries of a unit crossed from the first value to the second.", &[
        sig("unit, timestamp, timestamp -> int64", "date_diff({0}, {1}, {2})").nullable().fallible().example("date_diff('month', TIMESTAMP '2023-12-31 23:00:00', TIMESTAMP '2024-03-10 14:30:45.123456')", "3"),
        sig("unit, timestamptz, timestamptz -> int64", "date_diff({0}, {1}, {2})").nullable().fallible().example("date_diff('month', TIMESTAMPTZ '2023-12-31 23:00:00+00:00', TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "3"),
        sig("unit, date, date -> int64", "date_diff({0}, {1}, {2})").nullable().fallible().example("date_diff('month', DATE '2023-12-31', DATE '2024-03-10')", "3"),
        sig("unit, time, time -> int64", "date_diff({0}, {1}, {2})").fallible().example("date_diff('hour', TIME '09:45:00', TIME '14:30:45.123456')", "5"),
    ]),
    scalar("date_sub", &["datesub"], "The number of whole units from the first value to the second.", &[
        sig("unit, timestamp, timestamp -> int64", "date_sub({0}, {1}, {2})").nullable().fallible().example("date_sub('month', TIMESTAMP '2023-12-31 23:00:00', TIMESTAMP '2024-03-10 14:30:45.123456')", "2"),
        sig("unit, timestamptz, timestamptz -> int64", "date_sub({0}, {1}, {2})").nullable().fallible().example("date_sub('month', TIMESTAMPTZ '2023-12-31 23:00:00+00:00', TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", "2"),
        sig("unit, date, date -> int64", "date_sub({0}, {1}, {2})").nullable().fallible().example("date_sub('month', DATE '2023-12-31', DATE '2024-03-10')", "2"),
        sig("unit, time, time -> int64", "date_sub({0}, {1}, {2})").fallible().example("date_sub('hour', TIME '09:45:00', TIME '14:30:45.123456')", "4"),
    ]),
    scalar("date_add", &[], "A date or time moved by an interval.", &[
        sig("timestamp, interval -> timestamp", "({0} + {1})").fallible().example("date_add(TIMESTAMP '2024-03-10 14:30:45.123456', INTERVAL '2 hours')", r#""2024-03-10T16:30:45.123456""#),
        sig("timestamptz, interval -> timestamptz", "({0} + {1})").fallible().example("date_add(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00', INTERVAL '2 hours')", r#""2024-03-10T04:30:45.123456Z""#),
        sig("date, interval -> timestamp", "({0} + {1})").fallible().example("date_add(DATE '2024-03-10', INTERVAL '2 hours')", r#""2024-03-10T02:00:00""#),
        sig("time, interval -> time", "({0} + {1})").example("date_add(TIME '14:30:45.123456', INTERVAL '2 hours')", r#""16:30:45.123456""#),
        sig("date, int64 -> date", "({0} + CAST({1} AS INTEGER))").fallible().example("date_add(DATE '2024-03-10', 30)", r#""2024-04-09""#),
    ]),
    scalar("age", &[], "The first timestamp less the second, in years, months, days and time.", &[
        sig("timestamp, timestamp -> interval", "age({0}, {1})").nullable().fallible().example("age(TIMESTAMP '2024-03-10 14:30:45.123456', TIMESTAMP '2023-12-31 23:00:00')", r#""P2M9DT15H30M45.123456S""#),
        sig("timestamptz, timestamptz -> interval", "age({0}, {1})").fallible().example("age(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00', TIMESTAMPTZ '2023-12-31 23:00:00+00:00')", r#""P2M9DT3H30M45.123456S""#),
    ]),
    // Adding no time raises an error for a result outside the calendar, which DuckDB would otherwise return.
    scalar("time_bucket", &["date_bin"], "The start of the bucket of a given width in which a value lies, optionally from an origin or with an offset.", &[
        sig("interval, timestamp -> timestamp", "(time_bucket({0}, {1}) + to_microseconds(0))").fallible().example("time_bucket(INTERVAL '4 hours', TIMESTAMP '2024-03-10 14:30:45.123456')", r#""2024-03-10T12:00:00""#),
        sig("interval, timestamp, timestamp -> timestamp", "(time_bucket({0}, {1}, {2}) + to_microseconds(0))").nullable().fallible().example("time_bucket(INTERVAL '4 hours', TIMESTAMP '2024-03-10 14:30:45.123456', TIMESTAMP '2023-12-31 23:00:00')", r#""2024-03-10T11:00:00""#),
        sig("interval, timestamp, interval -> timestamp", "(time_bucket({0}, {1}, {2}) + to_microseconds(0))").fallible().example("time_bucket(INTERVAL '4 hours', TIMESTAMP '2024-03-10 14:30:45.123456', INTERVAL '1 hour')", r#""2024-03-10T13:00:00""#),
        sig("interval, timestamptz -> timestamptz", "(time_bucket({0}, {1}) + to_microseconds(0))").fallible().example("time_bucket(INTERVAL '4 hours', TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", r#""2024-03-10T00:00:00Z""#),
        sig("interval, timestamptz, timestamptz -> timestamptz", "(time_bucket({0}, {1}, {2}) + to_microseconds(0))").nullable().fallible().example("time_bucket(INTERVAL '4 hours', TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00', TIMESTAMPTZ '2023-12-31 23:00:00+00:00')", r#""2024-03-09T23:00:00Z""#),
        sig("interval, timestamptz, interval -> timestamptz", "(time_bucket({0}, {1}, {2}) + to_microseconds(0))").fallible().example("time_bucket(INTERVAL '4 hours', TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00', INTERVAL '1 hour')", r#""2024-03-10T01:00:00Z""#),
        sig("interval, date -> date", "time_bucket({0}, {1})").fallible().example("time_bucket(INTERVAL '7 days', DATE '2024-03-10')", r#""2024-03-04""#),
        sig("interval, date, date -> date", "time_bucket({0}, {1}, {2})").nullable().fallible().example("time_bucket(INTERVAL '7 days', DATE '2024-03-10', DATE '2023-12-31')", r#""2024-03-10""#),
        sig("interval, date, interval -> date", "time_bucket({0}, {1}, {2})").fallible().example("time_bucket(INTERVAL '7 days', DATE '2024-03-10', INTERVAL '1 day')", r#""2024-03-05""#),
    ]),
    scalar("timezone", &[], "The instant that a local time in a zone stands for, or the local time in a zone at an instant.", &[
        sig("text, timestamp -> timestamptz", "timezone({0}, {1})").fallible().example("timezone('America/New_York', TIMESTAMP '2024-03-10 14:30:45.123456')", r#""2024-03-10T18:30:45.123456Z""#),
        sig("text, timestamptz -> timestamp", "timezone({0}, {1})").fallible().example("timezone('America/New_York', TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00')", r#""2024-03-09T21:30:45.123456""#),
    ]),
    scalar("strftime", &[], "A date or timestamp as text, in a format such as '%Y-%m-%d'.", &[
        sig("timestamp, const text -> text", "strftime({0}, {1})").fallible().example("strftime(TIMESTAMP '2024-03-10 14:30:45.123456', '%d/%m/%Y %H:%M')", r#""10/03/2024 14:30""#),
        sig("timestamptz, const text -> text", "strftime({0}, {1})").fallible().example("strftime(TIMESTAMPTZ '2024-03-10 02:30:45.123456+00:00', '%d/%m/%Y %H:%M')", r#""10/03/2024 02:30""#),
        sig("date, const text -> text", "strftime({0}, {1})").fallible().example("strftime(DATE '2024-03-10', '%d/%m/%Y %H:%M')", r#""10/03/2024 00:00""#),
    ]),
    scalar("to_char", &[], "A date or timestamp as text, by a PostgreSQL picture such as 'YYYY-MM-DD HH24:MI'.", &[
        sig("timestamp, picture -> text", "strftime({0}, {1})").fallible().example("to_char(DATE '2024-03-10', 'Dy DD Mon YYYY')", r#""Sun 10 Mar 2024""#),
        sig("timestamptz, picture -> text", "strftime(CAST({0} AS TIMESTAMP), {1})").fallible().example("to_char(to_timestamp(90), 'HH24:MI:SS')", r#""00:01:30""#),
    ]),
    scalar("to_date", &[], "A date read from text, by a PostgreSQL picture such as 'DD/MM/YYYY'.", &[
        sig("text, picture -> date", "strptime({0}, {1})").fallible().example("to_date('10/03/2024', 'DD/MM/YYYY')", r#""2024-03-10""#),
    ]),
    scalar("strptime", &[], "The timestamp that a text spells in a format such as '%Y-%m-%d'; one with an offset is given in UTC.", &[
        sig("text, const text -> timestamp", "strptime({0}, {1})").fallible().example("strptime('10/03/2024 14:30', '%d/%m/%Y %H:%M')", r#""2024-03-10T14:30:00""#),
    ]),
    scalar("try_strptime", &[], "As strptime, but NULL for a text that does not fit the format.", &[
        sig("text, const text -> timestamp", "try_strptime({0}, {1})").nullable().fallible().example("try_strptime('soon', '%d/%m/%Y')", "null"),
    ]),
    scalar("to_timestamp", &[], "The instant a number of seconds after 1970 began in UTC.", &[
        sig("float64 -> timestamptz", "to_timestamp({0})").fallible().example("to_timestamp(1710037800)", r#""2024-03-10T02:30:00Z""#),
    ]),
    scalar("make_date", &[], "The date with a year, month and day.", &[
        sig("int64, int64, int64 -> date", "make_date({0}, {1}, {2})").fallible().example("make_date(2024, 2, 29)", r#""2024-02-29""#),
    ]),
    scalar("make_time", &[], "The time with an hour, minute and second.", &[
        sig("int64, int64, float64 -> time", "make_time({0}, {1}, {2})").fallible().example("make_time(14, 30, 1.5)", r#""14:30:01.5""#),
    ]),
    // Adding no time raises an error for a result outside the calendar, which DuckDB would otherwise return.
    scalar("make_timestamp", &[], "The timestamp with a year, month, day, hour, minute and second, or a number of microseconds after 1970 began.", &[
        sig("int64, int64, int64, int64, int64, float64 -> timestamp", "make_timestamp({0}, {1}, {2}, {3}, {4}, {5})").fallible().example("make_timestamp(2024, 3, 10, 14, 30, 1.5)", r#""2024-03-10T14:30:01.5""#),
        sig("int64 -> timestamp", "(make_timestamp({0}) + to_microseconds(0))").fallible().example("make_timestamp(1710037800000000)", r#""2024-03-10T02:30:00""#),
    ]),
    scalar("make_timestamptz", &[], "The instant with a year, month, day, hour, minute and second, in UTC or a given zone.", &[
        sig("int64, int64, int64, int64, int64, float64 -> timestamptz", "make_timestamptz({0}, {1}, {2}, {3}, {4}, {5})").fallible().example("make_timestamptz(2024, 3, 10, 14, 30, 1.5)", r#""2024-03-10T14:30:01.5Z""#),
        sig("int64, int64, int64, int64, int64, float64, text -> timestamptz", "make_timestamptz({0}, {1}, {2}, {3}, {4}, {5}, {6})").fallible().example("make_timestamptz(2024, 3, 10, 14, 30, 1.5, 'Asia/Tokyo')", r#""2024-03-10T05:30:01.5Z""#),
    ]),
    scalar("make_interval", &[], "The interval of so many years, months, weeks and days, and optionally hours, minutes and seconds.", &[
        sig("int64, int64, int64, int64 -> interval", "(to_years({0}) + to_months({1}) + to_weeks({2}) + to_days({3}))").fallible().example("make_interval(1, 2, 1, 3)", r#""P1Y2M10D""#),
        sig("int64, int64, int64, int64, int64, int64, float64 -> interval", "(to_years({0}) + to_months({1}) + to_weeks({2}) + to_days({3}) + to_hours({4}) + to_minutes({5}) + to_seconds({6}))").fallible().example("make_interval(1, 2, 0, 3, 4, 5, 6.5)", r#""P1Y2M3DT4H5M6.5S""#),
    ]),
    scalar("to_years", &[], "The interval of so many years.", &[
        sig("int64 -> interval", "to_years({0})").fallible().example("to_years(3)", r#""P3Y""#),
    ]),
    scalar("to_quarters", &[], "The interval of so many quarters.", &[
        sig("int64 -> interval", "to_quarters({0})").fallible().example("to_quarters(3)", r#""P9M""#),
    ]),
    scalar("to_months", &[], "The interval of so many months.", &[
        sig("int64 -> interval", "to_months({0})").fallible().example("to_months(3)", r#""P3M""#),
    ]),
    scalar("to_weeks", &[], "The interval of so many weeks.", &[
        sig("int64 -> interval", "to_weeks({0})").fallible().example("to_weeks(3)", r#""P21D""#),
    ]),
    scalar("to_days", &[], "The interval of so many days.", &[
        sig("int64 -> interval", "to_days({0})").fallible().example("to_days(3)", r#""P3D""#),
    ]),
    scalar("to_hours", &[], "The interval of so many hours.", &[
        sig("int64 -> interval", "to_hours({0})").fallible().example("to_hours(3)", r#""PT3H""#),
    ]),
    scalar("to_minutes", &[], "The interval of so many minutes.", &[
        sig("int64 -> interval", "to_minutes({0})").fallible().example("to_minutes(3)", r#""PT3M""#),
    ]),
    scalar("to_seconds", &[], "The interval of so many seconds.", &[
        sig("float64 -> interval", "to_seconds({0})").fallible().example("to_seconds(1.5)", r#""PT1.5S""#),
    ]),
    scalar("to_milliseconds", &[], "The interval of so many milliseconds.", &[
        sig("float64 -> interval", "to_milliseconds({0})").fallible().example("to_milliseconds(1500)", r#""PT1.5S""#),
    ]),
    scalar("to_microseconds", &[], "The interval of so many microseconds.", &[
        sig("int64 -> interval", "to_microseconds({0})").example("to_microseconds(1500000)", r#""PT1.5S""#),
    ]),
];
