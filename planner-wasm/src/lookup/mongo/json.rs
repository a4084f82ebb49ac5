//! Pieces of JSON text, with their keys in the order given.

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn object(key: &str, value: impl AsRef<str>) -> String {
    format!("{{{}: {}}}", quoted(key), value.as_ref())
}

pub fn array(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", "))
}

pub fn members(pairs: impl IntoIterator<Item = (String, String)>) -> String {
    format!(
        "{{{}}}",
        pairs
            .into_iter()
            .map(|(key, value)| format!("{}: {value}", quoted(&key)))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

pub fn call(operator: &str, arguments: &[&str]) -> String {
    object(operator, array(arguments))
}

pub fn connected(operator: &str, mut tests: Vec<String>) -> String {
    match tests.len() {
        0 => "{}".into(),
        1 => tests.remove(0),
        _ => object(operator, array(tests)),
    }
}
