mod diagnostics;
mod editor;
mod fixture;
mod generated;
mod plans;
mod robustness;
mod values;
