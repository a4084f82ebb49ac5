//! A BSON value as relaxed Extended JSON, which loses nothing.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use isoql_planner::value::{non_finite_name, time};
use mongodb::bson::RawBsonRef;
use serde_json::{Value as Json, json};

const DEEPEST: usize = 256;
/// 1970 to 9999, whose dates are written as text.
const PLAIN_MILLIS: std::ops::Range<i64> = 0..253_402_300_800_000;

/// `None` for a malformed value.
pub fn text(value: RawBsonRef) -> Option<String> {
    let mut out = String::new();
    write(value, 0, &mut out).map(|()| out)
}

fn write(value: RawBsonRef, depth: usize, out: &mut String) -> Option<()> {
    let scalar = match value {
        _ if depth > DEEPEST => return None,
        RawBsonRef::Document(document) => {
            out.push('{');
            for (at, member) in document.iter().enumerate() {
                let (key, value) = member.ok()?;
                out.extend([if at > 0 { "," } else { "" }, &Json::from(key.as_str()).to_string(), ":"]);
                write(value, depth + 1, out)?;
            }
            out.push('}');
            return Some(());
        }
        RawBsonRef::Array(items) => {
            out.push('[');
            for (at, item) in items.into_iter().enumerate() {
                out.push_str(if at > 0 { "," } else { "" });
                write(item.ok()?, depth + 1, out)?;
            }
            out.push(']');
            return Some(());
        }
        RawBsonRef::JavaScriptCodeWithScope(script) => {
            out.extend([r#"{"$code":"#, &Json::from(script.code).to_string(), r#","$scope":"#]);
            write(RawBsonRef::Document(script.scope), depth + 1, out)?;
            out.push('}');
            return Some(());
        }
        RawBsonRef::Null => Json::Null,
        RawBsonRef::Boolean(truth) => truth.into(),
        RawBsonRef::Int32(number) => number.into(),
        RawBsonRef::Int64(number) => number.into(),
        RawBsonRef::Double(number) => {
            non_finite_name(number).map_or(number.into(), |name| json!({ "$numberDouble": name }))
        }
        RawBsonRef::String(text) => text.into(),
        RawBsonRef::Decimal128(number) => json!({ "$numberDecimal": number.to_string() }),
        RawBsonRef::ObjectId(id) => json!({ "$oid": id.to_hex() }),
        RawBsonRef::DateTime(date) if PLAIN_MILLIS.contains(&date.timestamp_millis()) => {
            let mut text = String::new();
            time::write_timestamp(&mut text, date.timestamp_millis() * 1000, true);
            json!({ "$date": text })
        }
        RawBsonRef::DateTime(date) => {
            json!({ "$date": { "$numberLong": date.timestamp_millis().to_string() } })
        }
        RawBsonRef::Binary(binary) => {
            json!({ "$binary": { "base64": BASE64.encode(binary.bytes), "subType": format!("{:02x}", u8::from(binary.subtype)) } })
        }
        RawBsonRef::RegularExpression(regex) => {
            json!({ "$regularExpression": { "pattern": regex.pattern.as_str(), "options": regex.options.as_str() } })
        }
        RawBsonRef::Timestamp(stamp) => json!({ "$timestamp": { "t": stamp.time, "i": stamp.increment } }),
        RawBsonRef::JavaScriptCode(code) => json!({ "$code": code }),
        RawBsonRef::Symbol(symbol) => json!({ "$symbol": symbol }),
        RawBsonRef::Undefined => json!({ "$undefined": true }),
        RawBsonRef::MinKey => json!({ "$minKey": 1 }),
        RawBsonRef::MaxKey => json!({ "$maxKey": 1 }),
        RawBsonRef::DbPointer(_) => serde_json::to_value(mongodb::bson::Bson::try_from(value).ok()?).ok()?,
    };
    out.push_str(&scalar.to_string());
    Some(())
}
