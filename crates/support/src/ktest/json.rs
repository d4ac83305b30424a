//! A test as JSON, for scripts and for editing.
//!
//! Invariant: converting a test to JSON and back gives the same test, whatever bytes it holds.

use serde_json::{Map, Value, json};

use super::{KTest, KTestObject};
use crate::text;

/// The error says where the document is wrong, and how.
type Result<T> = std::result::Result<T, String>;

pub fn render(test: &KTest) -> String {
    let document = json!({
        "args": Vec::from_iter(test.args.iter().map(|word| from_text(word))),
        "objects": Vec::from_iter(test.objects.iter().map(from_object)),
    });
    format!("{document:#}")
}

fn from_object(object: &KTestObject) -> Value {
    json!({"name": from_text(&object.name), "hex": hex::encode(&object.bytes)})
}

/// A string, or `{"hex": ...}` for bytes that are not UTF-8.
fn from_text(text: &[u8]) -> Value {
    match str::from_utf8(text) {
        Ok(text) => text.into(),
        Err(_) => json!({"hex": hex::encode(text)}),
    }
}

pub fn parse(document: &[u8]) -> Result<KTest> {
    let document = serde_json::from_slice(&text::normalise(document));
    let document = document.map_err(|error| error.to_string())?;
    Ok(KTest {
        args: to_list(&document, "args", to_text)?,
        objects: to_list(&document, "objects", to_object)?,
    })
}

fn to_list<Item>(
    document: &Value,
    key: &str,
    convert: fn(&Value) -> Result<Item>,
) -> Result<Vec<Item>> {
    let list = document[key].as_array();
    let items = list.ok_or_else(|| format!("\"{key}\" must be a list"))?;
    let located =
        |(index, item)| convert(item).map_err(|problem| format!("{key}[{index}]: {problem}"));
    items.iter().enumerate().map(located).collect()
}

fn to_text(value: &Value) -> Result<Vec<u8>> {
    match value {
        Value::String(text) => Ok(text.clone().into_bytes()),
        Value::Object(fields) => to_bytes(fields),
        _ => Err("expected a string".into()),
    }
}

fn to_object(value: &Value) -> Result<KTestObject> {
    let mut fields = value.as_object().ok_or("expected an object")?.clone();
    let name = fields.remove("name").ok_or("\"name\" is missing")?;
    Ok(KTestObject {
        name: to_text(&name)?,
        bytes: to_bytes(&fields)?,
    })
}

fn to_bytes(fields: &Map<String, Value>) -> Result<Vec<u8>> {
    let field = |key| fields.get(key);
    match (fields.len(), field("hex"), field("text"), field("int")) {
        (1, Some(Value::String(digits)), ..) => hex::decode(digits.trim_start_matches("0x"))
            .map_err(|error| format!("in \"hex\": {error}")),
        (1, _, Some(Value::String(text)), _) => Ok(text.clone().into_bytes()),
        (2, .., Some(integer)) if let Some(size) = field("size") => to_integer(integer, size),
        _ => Err("give either a string \"hex\", a string \"text\", or \"int\" and \"size\"".into()),
    }
}

fn to_integer(integer: &Value, size: &Value) -> Result<Vec<u8>> {
    let Some(size @ 1..=8) = size.as_u64() else {
        return Err("\"size\" must be from 1 to 8".into());
    };
    let integer = integer.as_number().and_then(|number| number.as_i128());
    let integer = integer.ok_or("\"int\" must be a whole number of at most 64 bits")?;
    let values = 1i128 << (8 * size);
    if !(-values / 2..values).contains(&integer) {
        return Err(format!("{integer} does not fit in size {size}"));
    }
    Ok(integer.to_le_bytes()[..size as usize].to_vec())
}
