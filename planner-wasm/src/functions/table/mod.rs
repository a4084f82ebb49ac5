//! The functions, by the headings of the reference page.

mod aggregate;
mod conditional;
mod json;
mod list;
mod math;
mod operators;
mod regex;
mod text;
mod time;
mod window;

use super::Function;

pub static CATEGORIES: &[(&str, &[Function])] = &[
    ("Operators", operators::FUNCTIONS),
    ("Conditions", conditional::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Regular expressions", regex::FUNCTIONS),
    ("Maths", math::FUNCTIONS),
    ("Dates and times", time::FUNCTIONS),
    ("Lists and maps", list::FUNCTIONS),
    ("JSON", json::FUNCTIONS),
    ("Aggregates", aggregate::FUNCTIONS),
    ("Window functions", window::FUNCTIONS),
];
