//! Test-Comp tasks: their property files, and test suites in that competition's format 1.1.

use std::fs;
use std::path::Path;

use klee_support::KLEE_VERSION;
use klee_support::ktest::KTestObject;
use klee_support::text;

use crate::error::{DriverError, OrCannot, Result};
use crate::results::Test;
use crate::{files, say};

/// The message of the assertion that stands for the call in `runtime/harness/task.c`.
const REACHED: &str = "reach_error() is called";
const BRANCHES: &str = "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    ErrorCall,
    Branches,
}

#[derive(Clone, Debug)]
pub(crate) struct Property {
    pub goal: Goal,
    text: String,
}

impl Property {
    pub fn read(path: &Path) -> Result<Self> {
        let text = text::read_to_string(path).or_cannot("read", path)?;
        let goal = goal_of(&text).ok_or_else(|| {
            let problem = "the property is neither to call reach_error from main \
                (coverage-error-call) nor to cover branches (coverage-branches)";
            DriverError::malformed(path, problem)
        })?;
        let text = text.trim().to_owned();
        Ok(Self { goal, text })
    }

    /// Of the properties that a task lists, the one of the lowest rank is checked. Test-Comp's own
    /// come before SV-COMP's.
    pub fn rank(&self) -> (bool, bool) {
        (
            !self.text.starts_with("COVER"),
            self.goal != Goal::ErrorCall,
        )
    }
}

fn goal_of(property: &str) -> Option<Goal> {
    let bare: String = property.split_whitespace().collect();
    let bare = bare.replace("__VERIFIER_error", "reach_error");
    match bare.as_str() {
        "COVER(init(main()),FQL(COVEREDGES(@DECISIONEDGE)))" => Some(Goal::Branches),
        "COVER(init(main()),FQL(COVEREDGES(@CALL(reach_error))))"
        | "CHECK(init(main()),LTL(G!call(reach_error())))" => Some(Goal::ErrorCall),
        _ => None,
    }
}

/// What `metadata.xml` says of the program.
pub(crate) struct Task<'a> {
    pub property: Option<&'a Property>,
    /// The task's source file, as the user named it.
    pub file: &'a Path,
    pub hash: &'a str,
    pub is_32_bit: bool,
    /// The inputs that a native build has shown to reach the error.
    pub validated: Option<Vec<KTestObject>>,
}

pub(crate) fn hash_of(file: &Path) -> Result<String> {
    let hash = hmac_sha256::Hash::hash(&fs::read(file).or_cannot("read", file)?);
    Ok(hex::encode(hash))
}

impl Task<'_> {
    /// Writes `test-suite/` in the run's `directory`.
    pub fn export(&self, tests: &[Test], directory: &Path) -> Result {
        let suite = directory.join("test-suite");
        files::make_room_for_tests(&suite)?;
        files::write(&suite.join("metadata.xml"), self.metadata())?;
        let wants_error = self.property.is_some_and(|it| it.goal == Goal::ErrorCall);
        let mut cases = Vec::new();
        for test in tests {
            let covers_error = test.bug().is_some_and(|bug| bug.contains(REACHED));
            // The error may lie behind another fault, which the native build survives.
            let is_chosen = || Result::Ok(self.validated == Some(test.read()?.objects));
            if covers_error || !wants_error || test.bug().is_some() && is_chosen()? {
                cases.push((&test.name, test.read()?.objects, covers_error));
            }
        }
        if let Some(inputs) = &self.validated {
            // Inputs that reach the error only in some builds may have no test of their own.
            let own = cases
                .iter()
                .find(|(_, objects, _)| objects == inputs)
                .or(cases.first());
            cases = Vec::from_iter(own.map(|&(name, ..)| (name, inputs.clone(), true)));
        }
        for (name, objects, covers_error) in &cases {
            let path = suite.join(name).with_extension("xml");
            files::write(&path, test_case(objects, *covers_error))?;
        }
        let count = cases.len();
        say(format_args!(
            "the Test-Comp suite is in {}: test cases = {count}",
            suite.display()
        ));
        Ok(())
    }

    fn metadata(&self) -> String {
        let now = chrono::Utc::now().format("%Y-%m-%dT%H:%M:%SZ");
        let fields = [
            ("sourcecodelang", "C"),
            ("producer", &format!("KLEE {KLEE_VERSION}")),
            (
                "specification",
                self.property.map_or(BRANCHES, |it| &it.text),
            ),
            ("programfile", &self.file.to_string_lossy()),
            ("programhash", self.hash),
            ("entryfunction", "main"),
            (
                "architecture",
                if self.is_32_bit { "32bit" } else { "64bit" },
            ),
            ("creationtime", &now.to_string()),
        ];
        let lines =
            fields.map(|(tag, text)| format!("  <{tag}>{}</{tag}>\n", text::for_xml(text, " ")));
        document("test-metadata", "", &lines.concat())
    }
}

fn document(root: &str, attributes: &str, body: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n\
         <!DOCTYPE {root} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN\" \
         \"https://sosy-lab.org/test-format/{root}-1.1.dtd\">\n\
         <{root}{attributes}>\n{body}</{root}>\n"
    )
}

fn test_case(objects: &[KTestObject], covers_error: bool) -> String {
    let inputs = objects.iter().filter_map(|object| {
        let c_type = String::from_utf8_lossy(&object.name);
        let (value, c_type) = (
            literal(&c_type, &object.bytes)?,
            text::for_xml(&c_type, " "),
        );
        Some(format!("  <input type=\"{c_type}\">{value}</input>\n"))
    });
    let attributes = if covers_error {
        " coversError=\"true\""
    } else {
        ""
    };
    document("testcase", attributes, &inputs.collect::<String>())
}

/// The value as `scanf` reads it back. `None` for an object that the harness did not make.
fn literal(c_type: &str, bytes: &[u8]) -> Option<String> {
    let mut padded = [0; 16];
    padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
    let (bits, unused) = (u128::from_le_bytes(padded), 128 - 8 * bytes.len() as u32);
    Some(match c_type {
        "float" | "double" if is_nan(c_type, bits) => {
            let is_negative = bits.checked_shl(unused)?.cast_signed() < 0;
            (if is_negative { "-nan" } else { "nan" }).to_owned()
        }
        "float" => format!("{:e}", f32::from_bits(bits as u32)).to_lowercase(),
        "double" => format!("{:e}", f64::from_bits(bits as u64)).to_lowercase(),
        "char" | "signed char" | "short" | "int" | "long" | "long long" | "__int128" => {
            (bits.checked_shl(unused)?.cast_signed() >> unused).to_string()
        }
        _ if c_type == "_Bool" || c_type.starts_with("unsigned ") || c_type.ends_with('*') => {
            bits.to_string()
        }
        _ => return None,
    })
}

fn is_nan(c_type: &str, bits: u128) -> bool {
    match c_type {
        "float" => f32::from_bits(bits as u32).is_nan(),
        _ => f64::from_bits(bits as u64).is_nan(),
    }
}

/// The input that a validator reads back: the format keeps nothing of a NaN but its sign.
pub(super) fn as_exported(object: &KTestObject) -> KTestObject {
    let c_type = String::from_utf8_lossy(&object.name);
    let bytes = match (&*c_type, literal(&c_type, &object.bytes)) {
        ("float", Some(text)) => text.parse().ok().map(|it: f32| it.to_le_bytes().to_vec()),
        ("double", Some(text)) => text.parse().ok().map(|it: f64| it.to_le_bytes().to_vec()),
        _ => None,
    };
    KTestObject {
        name: object.name.clone(),
        bytes: bytes.unwrap_or_else(|| object.bytes.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_printed_by_their_types() {
        let cases: [(&str, &[u8], Option<&str>); 9] = [
            ("char", &[0x80], Some("-128")),
            ("unsigned short", &[0xFE, 0xFF], Some("65534")),
            ("__int128", &[0xFF; 16], Some("-1")),
            ("void *", &[0xFF; 4], Some("4294967295")),
            ("float", &0.1_f32.to_le_bytes(), Some("1e-1")),
            ("double", &f64::NEG_INFINITY.to_le_bytes(), Some("-inf")),
            ("double", &f64::NAN.to_le_bytes(), Some("nan")),
            ("float", &[0xFF; 4], Some("-nan")),
            ("stdin", &[0; 4], None),
        ];
        for (c_type, bytes, expected) in cases {
            assert_eq!(literal(c_type, bytes).as_deref(), expected, "{c_type}");
        }
    }
}
