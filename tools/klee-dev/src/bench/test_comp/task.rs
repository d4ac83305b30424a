//! The tasks of a directory in Test-Comp's format.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use klee_support::text;
use yaml_rust2::{Yaml, YamlLoader};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Category {
    /// Reach the error, in 5 s
    CoverError,
    /// Prove that an unreachable error is so, in 3 s
    Proofs,
    /// Cover the branches, in 5 s
    CoverBranches,
}

pub struct Task {
    pub definition: PathBuf,
    pub source: PathBuf,
    /// The directory that holds it, below the one that the user named.
    pub folder: String,
    pub is_32_bit: bool,
    /// Whether its error is unreachable, if the task says.
    pub is_safe: Option<bool>,
    /// Whether it has an odd place among the sorted tasks of its category. Those are not tuned on.
    pub is_held_out: bool,
}

impl Category {
    pub fn seconds(self) -> u64 {
        if self == Self::Proofs { 3 } else { 5 }
    }

    pub fn property(self) -> &'static str {
        match self {
            Self::CoverBranches => "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )\n",
            _ => "COVER( init(main()), FQL(COVER EDGES(@CALL(reach_error))) )\n",
        }
    }
}

/// The tasks of a category that have their input file, in sorted order.
pub fn tasks_in(directory: &Path, category: Category) -> Result<Vec<Task>> {
    let pattern = format!(
        "{}/**/*.yml",
        glob::Pattern::escape(&directory.to_string_lossy())
    );
    let mut definitions = glob::glob(&pattern)?.collect::<Result<Vec<_>, _>>()?;
    definitions.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    let mut tasks = Vec::new();
    for definition in definitions {
        let name = definition.display().to_string();
        let task = read(directory, definition, category).context(name)?;
        let is_held_out = tasks.len() % 2 == 1;
        tasks.extend(task.map(|task| Task {
            is_held_out,
            ..task
        }));
    }
    ensure!(
        !tasks.is_empty(),
        "{} has no task of this category",
        directory.display()
    );
    Ok(tasks)
}

fn read(directory: &Path, definition: PathBuf, category: Category) -> Result<Option<Task>> {
    let documents = YamlLoader::load_from_str(&text::read_to_string(&definition)?)?;
    let task = documents.first().unwrap_or(&Yaml::BadValue);
    let property = |name: &str| {
        let mut listed = task["properties"].as_vec().into_iter().flatten();
        listed.find(|it| {
            it["property_file"]
                .as_str()
                .is_some_and(|file| file.ends_with(name))
        })
    };
    let is_safe = property("unreach-call.prp").and_then(|it| it["expected_verdict"].as_bool());
    let is_wanted = match category {
        Category::CoverError => property("coverage-error-call.prp").is_some(),
        Category::Proofs => is_safe == Some(true),
        Category::CoverBranches => property("coverage-branches.prp").is_some(),
    };
    let home = definition.parent().unwrap_or(directory);
    let source = task["input_files"].as_str().map(|name| home.join(name));
    let Some(source) = source.filter(|source| is_wanted && fs::exists(source).unwrap_or(false))
    else {
        return Ok(None);
    };
    Ok(Some(Task {
        folder: home.strip_prefix(directory)?.display().to_string(),
        is_32_bit: task["options"]["data_model"].as_str() != Some("LP64"),
        is_held_out: false,
        definition,
        source,
        is_safe,
    }))
}
