//! A test as JSON, for scripts and for editing.
//!
//! Invariant: converting a test to JSON and back gives the same test, whatever bytes it holds.

use anyhow::{Context, Result, bail, ensure};
use klee_support::ktest::{KTest, KTestObject};
use serde_json::{Map, Value, json};

pub fn from_test(test: &KTest) -> Value {
    json!({
        "args": Vec::from_iter(test.args.iter().map(|word| from_text(word))),
        "objects": Vec::from_iter(test.objects.iter().map(from_object)),
    })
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

pub fn to_test(document: &Value) -> Result<KTest> {
    Ok(KTest {
        args: to_list(document, "args", to_text)?,
        objects: to_list(document, "objects", to_object)?,
    })
}

fn to_list<Item>(
    document: &Value,
    key: &str,
    convert: fn(&Value) -> Result<Item>,
) -> Result<Vec<Item>> {
    let list = document[key].as_array();
    let items = list.with_context(|| format!("\"{key}\" must be a list"))?;
    let located = |(index, item)| convert(item).with_context(|| format!("{key}[{index}]"));
    items.iter().enumerate().map(located).collect()
}

fn to_text(value: &Value) -> Result<Vec<u8>> {
    match value {
        Value::String(text) => Ok(text.clone().into_bytes()),
        Value::Object(fields) => to_bytes(fields),
        _ => bail!("expected a string"),
    }
}

fn to_object(value: &Value) -> Result<KTestObject> {
    let mut fields = value.as_object().context("expected an object")?.clone();
    let name = fields.remove("name").context("\"name\" is missing")?;
    Ok(KTestObject {
        name: to_text(&name)?,
        bytes: to_bytes(&fields)?,
    })
}

fn to_bytes(fields: &Map<String, Value>) -> Result<Vec<u8>> {
    let field = |key| fields.get(key);
    match (fields.len(), field("hex"), field("text"), field("int")) {
        (1, Some(Value::String(digits)), ..) => {
            hex::decode(digits.trim_start_matches("0x")).context("in \"hex\"")
        }
        (1, _, Some(Value::String(text)), _) => Ok(text.clone().into_bytes()),
        (2, .., Some(integer)) if let Some(size) = field("size") => to_integer(integer, size),
        _ => bail!("give either a string \"hex\", a string \"text\", or \"int\" and \"size\""),
    }
}

fn to_integer(integer: &Value, size: &Value) -> Result<Vec<u8>> {
    let Some(size @ 1..=8) = size.as_u64() else {
        bail!("\"size\" must be from 1 to 8");
    };
    let integer = integer.as_number().and_then(|number| number.as_i128());
    let integer = integer.context("\"int\" must be a whole number of at most 64 bits")?;
    let values = 1i128 << (8 * size);
    ensure!(
        (-values / 2..values).contains(&integer),
        "{integer} does not fit in size {size}"
    );
    Ok(integer.to_le_bytes()[..size as usize].to_vec())
}
