//! The `.yml` files that define the tasks of Test-Comp and SV-COMP.

use std::path::{Path, PathBuf};

use klee_support::text;
use yaml_rust2::{Yaml, YamlLoader};

use super::task::Property;
use crate::error::{DriverError, OrCannot, Result};
use crate::{note, warn};

/// What a task's file says. Its paths start from the current directory.
#[derive(Debug)]
pub struct TaskFile {
    path: PathBuf,
    /// At least one.
    pub sources: Vec<PathBuf>,
    properties: Vec<PathBuf>,
    /// The compiler's flag for its data model.
    pub data_model: Option<&'static str>,
}

/// The name of each data model, and the compiler's flag for it.
pub const DATA_MODELS: &[(&str, &str)] = &[("ILP32", "-m32"), ("LP64", "-m64")];

impl TaskFile {
    pub fn read(path: &Path) -> Result<Self> {
        let content = text::read_to_string(path).or_cannot("read", path)?;
        Self::parse(path, &content).map_err(|problem| DriverError::malformed(path, problem))
    }

    fn parse(path: &Path, content: &str) -> std::result::Result<Self, String> {
        if content.contains('\0') {
            return Err("it has a NUL byte; save it as UTF-8".into());
        }
        let documents = YamlLoader::load_from_str(content).map_err(|error| error.to_string())?;
        let task = documents.first().unwrap_or(&Yaml::BadValue);
        let directory = path.parent().unwrap_or(Path::new(""));
        let mut sources = Vec::new();
        for pattern in list(&task["input_files"]) {
            let pattern = pattern.as_str().ok_or("input_files must be file names")?;
            sources.extend(files_matching(directory, pattern)?);
        }
        if sources.is_empty() {
            return Err("it names no input_files, so it is no task".into());
        }
        let properties = list(&task["properties"]).iter().map(|property| {
            let file = property["property_file"].as_str();
            Ok(directory.join(file.ok_or("one of the properties has no property_file")?))
        });
        let options = &task["options"];
        if is_given(&options["language"]) && options["language"].as_str() != Some("C") {
            return Err("its language is not C".into());
        }
        let model = &options["data_model"];
        let known = (DATA_MODELS.iter()).find(|(name, _)| model.as_str() == Some(name));
        if is_given(model) && known.is_none() {
            return Err("its data_model is neither ILP32 nor LP64".into());
        }
        Ok(Self {
            path: path.to_owned(),
            sources,
            properties: properties.collect::<std::result::Result<_, &str>>()?,
            data_model: known.map(|(_, flag)| *flag),
        })
    }

    /// The file of the property to go for, or `None` if the task lists none.
    pub fn choose_property(&self) -> Result<Option<PathBuf>> {
        let mut known = Vec::new();
        for path in &self.properties {
            match Property::read(path) {
                Ok(property) => known.push((property.rank(), path)),
                // Tasks also list properties for other kinds of tool, such as termination.
                Err(DriverError::Malformed { .. }) => {}
                Err(error) => warn(error),
            }
        }
        let Some((_, chosen)) = known.into_iter().min() else {
            let problem = "none of its properties is a readable coverage-error-call, \
                coverage-branches or unreach-call; give one with --property-file";
            return match self.properties.is_empty() {
                true => Ok(None),
                false => Err(DriverError::malformed(&self.path, problem)),
            };
        };
        if self.properties.len() > 1 {
            note(format_args!(
                "of the task's properties, only {} is checked (--property-file)",
                chosen.display()
            ));
        }
        Ok(Some(chosen.clone()))
    }
}

fn is_given(value: &Yaml) -> bool {
    !matches!(value, Yaml::BadValue | Yaml::Null)
}

/// A single value counts as a list of one.
fn list(value: &Yaml) -> &[Yaml] {
    match value {
        Yaml::Array(values) => values,
        value if is_given(value) => std::slice::from_ref(value),
        _ => &[],
    }
}

fn files_matching(directory: &Path, pattern: &str) -> std::result::Result<Vec<PathBuf>, String> {
    let plain = directory.join(pattern);
    if plain.is_file() {
        return Ok(vec![plain]);
    }
    let whole = Path::new(&glob::Pattern::escape(&directory.to_string_lossy())).join(pattern);
    let found =
        glob::glob(&whole.to_string_lossy()).map_err(|error| format!("{pattern}: {error}"))?;
    let files: Vec<_> = found.flatten().collect();
    match files.is_empty() {
        true => Err(format!("there is no input file {}", plain.display())),
        false => Ok(files),
    }
}
