//! Tests in Test-Comp's XML format.

use klee_basic::BitVec;
use klee_support::OutputError;
use klee_support::ktest::{KTest, KTestObject};

use super::Records;

fn header(root: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n\
         <!DOCTYPE {root} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {root} 1.0//EN\" \"https://sosy-lab.org/test-format/{root}-1.0.dtd\">\n"
    )
}

pub(super) fn test_case(test: &KTest, covers_error: bool) -> String {
    let inputs: String = test
        .objects
        .iter()
        .map(|object| {
            let name = escaped(&String::from_utf8_lossy(&object.name));
            format!(
                "\t<input variable=\"{name}\" type =\"{name}\">{}</input>\n",
                value(object)
            )
        })
        .collect();
    let attribute = if covers_error {
        " coversError=\"true\""
    } else {
        ""
    };
    format!(
        "{}<testcase{attribute}>\n{inputs}</testcase>\n",
        header("testcase")
    )
}

pub(crate) fn write_metadata(records: &Records) -> Result<(), OutputError> {
    let Some(metadata) = &records.image.config.output.xml else {
        return Ok(());
    };
    let goal = if records.image.config.limits.exit_on_error {
        "@CALL(__VERIFIER_error)"
    } else {
        "@DECISIONEDGE"
    };
    let entry = &records.image.config.module.entry_point;
    let fields = [
        ("sourcecodelang", "C".to_owned()),
        ("producer", "KLEE 3.2".to_owned()),
        (
            "specification",
            format!("COVER( init({entry}()), FQL(COVER EDGES({goal})) )"),
        ),
        ("programfile", metadata.program_file.clone()),
        ("programhash", metadata.program_hash.clone()),
        ("entryfunction", entry.clone()),
        (
            "architecture",
            format!("{}bit", records.image.program.pointer_width),
        ),
        (
            "creationtime",
            chrono::Utc::now().format("%Y-%m-%dT%H:%M:%SZ").to_string(),
        ),
    ];
    let fields: String = fields
        .iter()
        .map(|(tag, text)| format!("\t<{tag}>{}</{tag}>\n", escaped(text)))
        .collect();
    records.output.write(
        "metadata.xml",
        format!(
            "{}<test-metadata>\n{fields}</test-metadata>\n",
            header("test-metadata")
        )
        .as_bytes(),
    )
}

/// Test-Comp harnesses name each object after its C type.
fn value(KTestObject { name, bytes }: &KTestObject) -> String {
    if bytes.is_empty() {
        return "0".into();
    }
    let (name, bits) = (
        String::from_utf8_lossy(name),
        BitVec::from_le_bytes(8 * bytes.len() as u32, bytes),
    );
    let is_float = name.starts_with("float") || name.starts_with("double");
    let is_unsigned =
        name.starts_with(['u', '_']) || name.contains('*') || (name.contains("_t") && !is_float);
    match bytes.len() {
        _ if is_unsigned => bits.to_string(),
        4 if is_float => scientific(f32::from_bits(bits.low_u64() as u32).into(), 8),
        8 if is_float => scientific(f64::from_bits(bits.low_u64()), 16),
        _ if bits.bit(bits.width() - 1) => format!(
            "-{}",
            BitVec::zero(bits.width()).binary(klee_basic::BinaryOp::Sub, &bits)
        ),
        _ => bits.to_string(),
    }
}

/// Formats the number as C's `%.*e` does.
pub(super) fn scientific(number: f64, digits: usize) -> String {
    let text = format!("{number:.digits$e}");
    match text
        .split_once('e')
        .map(|(mantissa, exponent)| (mantissa, exponent.parse::<i32>()))
    {
        Some((mantissa, Ok(exponent))) => format!("{mantissa}e{exponent:+03}"),
        _ => text.to_lowercase(),
    }
}

fn escaped(text: &str) -> String {
    klee_support::text::for_xml(text, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_by_their_names() {
        let cases: [(&str, &[u8], &str); 6] = [
            ("int", &[0xFE, 0xFF, 0xFF, 0xFF], "-2"),
            ("uint", &[0xFE, 0xFF], "65534"),
            ("size_t", &[0xFF], "255"),
            ("char", &[0x80], "-128"),
            ("float", &1.5_f32.to_le_bytes(), "1.50000000e+00"),
            ("double", &f64::NAN.to_le_bytes(), "nan"),
        ];
        for (name, bytes, expected) in cases {
            assert_eq!(
                value(&KTestObject {
                    name: name.into(),
                    bytes: bytes.into()
                }),
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn names_stay_text() {
        let test = KTest {
            args: Vec::new(),
            objects: vec![KTestObject {
                name: "a\"><b&\u{ffff}".into(),
                bytes: vec![1],
            }],
        };
        assert!(test_case(&test, false).contains("variable=\"a&quot;&gt;&lt;b&amp;\u{fffd}\""));
    }
}
