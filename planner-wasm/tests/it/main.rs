mod diagnostics;
mod fixture;
mod generated;
mod plans;
mod robustness;
mod values;
