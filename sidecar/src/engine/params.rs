//! Reads parameter values as the types that the plan gives them.

use indexmap::IndexMap;
use isoql_planner::{Code, Diagnostic, Type, Value, protocol::Param};
use serde_json::value::RawValue;

use crate::{Error, Result};

pub fn bind(params: &[Param], given: Option<&RawValue>) -> Result<Vec<Value>> {
    let text = given.map_or("{}", RawValue::get);
    let position = |at: usize| match params.get(at) {
        Some(param) if param.name.parse::<usize>().is_err() => param.name.clone(),
        _ => (at + 1).to_string(),
    };
    let mut given: IndexMap<String, &RawValue> = match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(values) => values.into_iter().enumerate().map(|(at, value)| (position(at), value)).collect(),
        Err(_) => serde_json::from_str(text)
            .map_err(|_| Error::new(Code::BadRequest, "params must be an object or an array"))?,
    };
    let (mut values, mut faults) = (Vec::new(), Vec::new());
    let fault = |message: String| Diagnostic::new(Code::InvalidParameter, message);
    for Param { name, ty } in params {
        match given.swap_remove(name).map(|json| Value::from_json(json, ty)) {
            Some(Some(value)) => values.push(value),
            Some(None) => faults.push(
                fault(format!("the value of the parameter {name} is not exactly a value of type {ty}"))
                    .help(help(ty)),
            ),
            None => faults.push(fault(format!("the parameter {name} needs a value of type {ty}"))),
        }
    }
    faults.extend(given.keys().take(20).map(|name| fault(format!("the query has no parameter {name}"))));
    if faults.is_empty() { Ok(values) } else { Err(faults.into()) }
}

fn help(ty: &Type) -> &'static str {
    match ty {
        Type::List(_) => "give a JSON array",
        Type::Binary => "give base64",
        _ if ty.is_instant() => "give ISO 8601, such as 2024-03-10 or 2024-03-10T14:30:00Z",
        _ => "a parameter takes its type from where it stands: CAST it in the query for another",
    }
}
