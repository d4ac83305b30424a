//! Compares two versions of a function.
//!
//! Invariant: each version is a whole program with its own globals. The one that the user did not
//! name is linked on its own and offers only its entry, so the two share no name.

mod normal_form;
mod unobserved;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::Path;

use klee_core::Config;
use klee_module::combine::{Symbols, isolate, promoted_text};
use klee_module::interface::{Function, Interface, ScalarKind, Type, TypeId, Variable};

use super::assembly::Assembly;
use super::revision::Checkout;
use super::survey::{Survey, Workshop};
use super::text::{Role, quoted, signature_text};
use super::{Functions, Harnessed, Sizes, cannot_check, provided_symbols};
use crate::error::{DriverError, OrCannot, Result};
use crate::sources::{Language, Object, Sources, Unit};
use crate::{Request, files, note};

const OTHER_ENTRY: &str = "klee_other_version";
/// With this macro, the harness runs neither version.
const SAME_CODE: &str = "KLEE_SAME_CODE";
/// Defined if either version has one of the operations below, whose operands may be exchanged.
const MIXES_NANS: &str = "KLEE_MIXES_NANS";
const COMMUTED_FLOAT_OPERATIONS: [&str; 3] = [" = fadd ", " = fmul ", " @llvm.fm"];

struct Version<'a> {
    survey: &'a Survey,
    function: &'a Function,
    role: Role,
    entry: &'static str,
}

pub(super) fn compile(
    workshop: Workshop,
    config: &Config,
    sizes: Sizes,
    request: &Request,
    (name, other): (&str, &OsStr),
) -> Result<Harnessed> {
    if !config.module.registers.is_empty() {
        return Err(DriverError::Usage(
            "--against cannot compare reads and writes of registers, so it does not go with --mmio"
                .into(),
        ));
    }
    let wanted = &request.functions;
    let (survey, position) = workshop.find(name)?;
    let function = &survey.api.functions[position];
    let is_file = Language::of(Path::new(other)).is_some_and(|it| it != Language::Bitcode);
    let units = match is_file {
        true => units_with_file(&survey, function.unit, Path::new(other))?,
        false => units_at_revision(&survey, function.unit, other, workshop.scratch)?,
    };
    let sources = Sources {
        units,
        are_sanitized: workshop.sources.are_sanitized,
        ..Sources::default()
    };
    let scratch = workshop.scratch.join("other");
    crate::embedded::unpack(crate::embedded::HEADER, &scratch)?;
    let elsewhere = Workshop {
        sources: &sources,
        scratch: &scratch,
        ..workshop
    };
    let plain_name = if name.contains('(') {
        signature_text(&survey.api, function)
    } else {
        function.name.clone()
    };
    let (other_survey, position) = elsewhere.find(&plain_name).map_err(|error| match error {
        DriverError::Usage(problem) => {
            DriverError::Usage(format!("in {}: {problem}", other.display()))
        }
        error => error,
    })?;

    let (own_role, other_role) = if is_file {
        (Role::Old, Role::New)
    } else {
        (Role::New, Role::Old)
    };
    let own = Version {
        survey: &survey,
        function,
        role: own_role,
        entry: "klee_this_version",
    };
    let other = Version {
        survey: &other_survey,
        function: &other_survey.api.functions[position],
        role: other_role,
        entry: OTHER_ENTRY,
    };
    let (old, new) = if is_file {
        (&own, &other)
    } else {
        (&other, &own)
    };
    let provided = provided_symbols(&survey, workshop, config)?;
    let (shared, unchecked) = shared_globals(old, new);
    let globals = BTreeMap::from_iter(shared.into_iter().map(|name| {
        let is_alike = old.layouts(&name) == new.layouts(&name);
        (name, is_alike)
    }));
    let write = |version| {
        write_version(
            version,
            old.function,
            Assembly::new(Version::survey(version), sizes, &provided),
            wanted,
            &globals,
            &unchecked,
        )
    };
    let refuse = |problem: String| cannot_check(name, &problem);
    let ((mut assembly, shape), (other_assembly, other_shape)) =
        (write(&own).map_err(refuse)?, write(&other).map_err(refuse)?);
    if shape != other_shape {
        let [old, new] = [old, new].map(|it| signature_text(&it.survey.api, it.function));
        return Err(DriverError::Usage(format!(
            "the versions do not take the same inputs, or lay them out differently: old {old}, new {new}"
        )));
    }
    let writer = assembly.writer(function.unit);
    writer.add(format!("{}void {OTHER_ENTRY}(void);\n", writer.linkage()));
    writer.add(main_text(old, new, !unchecked.is_empty()));

    // The fortified forms of printf would not be captured.
    let flags = [
        "-U_FORTIFY_SOURCE".into(),
        "-include".into(),
        OsString::from(workshop.scratch.join("include/klee/captured.h")),
    ];
    let (mut objects, mut texts) =
        assembly.build(workshop, &flags, wanted.harness_file.as_deref())?;
    let others = other_assembly.build(elsewhere, &flags, None)?.0;
    let [code, other_code] = [&objects, &others]
        .map(|objects| promoted_text(&Vec::from_iter(objects.iter().map(|it| &*it.bitcode))));
    let versions = [(&own, code?), (&other, other_code?)];
    let is_same = is_same_code(&versions);
    // Of two NaNs, a sum or a product may give either.
    let mixes_nans = (versions.iter())
        .any(|(_, code)| COMMUTED_FLOAT_OPERATIONS.iter().any(|it| code.contains(it)));
    if is_same || mixes_nans {
        let mut unit = objects[function.unit].unit.clone();
        let macros = [(is_same, SAME_CODE), (mixes_nans, MIXES_NANS)];
        let macros = macros.into_iter().filter(|(holds, _)| *holds);
        (unit.flags).extend(macros.map(|(_, name)| format!("-D{name}").into()));
        let compiled =
            (workshop.sources).compile_one(unit, workshop.clang, workshop.scratch, true)?;
        objects[function.unit] =
            compiled.map_err(|_| DriverError::Compile("the harness".into()))?;
    }
    if is_same {
        note("both versions compile to the same code, but for names and layout");
        // It has no lengths to fit, and nothing to show.
        return Ok(Harnessed::of_one(objects, None, false));
    }
    let mut apart = link_apart(&others, &scratch.join("version.bc"))?;
    if request.builds_natively() {
        apart.unit = link_apart(
            &with_reporting_checks(&others, elsewhere)?,
            &scratch.join("native.bc"),
        )?
        .unit;
    }
    objects.push(apart);
    let text = texts.remove(&function.unit);
    Ok(Harnessed::of_one(
        objects,
        text,
        survey.is_cxx(function.unit),
    ))
}

/// With `has_private_state`, only a second call can show what the first has left behind.
fn main_text(old: &Version, new: &Version, has_private_state: bool) -> String {
    // A difference is reported at the new version's definition.
    let Function {
        name, file, line, ..
    } = new.function;
    let file = file.as_deref().unwrap_or(Path::new(name)).to_string_lossy();
    let comparison = format!(
        "#line {} {}\n  klee_compare({}, {});\n",
        line.max(&1),
        quoted(&file),
        old.entry,
        new.entry
    );
    let calls = match has_private_state {
        true => format!("  klee_state_input(\"two calls in a row\");\n{comparison}{comparison}"),
        false => comparison,
    };
    let all = quoted(&format!(
        "any arguments of {name}, whose code is the same in both versions"
    ));
    format!(
        "int main(void) {{\n#ifdef {MIXES_NANS}\n  klee_state_unchecked(\"the bits of a NaN\");\n#endif\n\
         #ifdef {SAME_CODE}\n  klee_state_input({all});\n#else\n{calls}#endif\n  return 0;\n}}\n"
    )
}

/// Whether the versions, each with the code of its harnessed program, agree without being run.
fn is_same_code(versions: &[(&Version, String); 2]) -> bool {
    let [one, other] = versions.each_ref().map(|(version, text)| {
        let (api, function) = (&version.survey.api, version.function);
        // The code does not say what the bits of a number mean.
        let is_signed = api.scalar(function.signature.result).map(|it| it.is_signed);
        let types = (is_signed, signature_text(api, function));
        normal_form::of(text, version.entry).map(|form| (types, form))
    });
    one.is_some() && one == other
}

/// The program with `file` in the place of the function's own.
fn units_with_file(survey: &Survey, home: usize, file: &Path) -> Result<Vec<Unit>> {
    let mut units = Vec::from_iter(survey.objects.iter().map(|it| it.unit.clone()));
    let (path, old) = (
        file.canonicalize().or_cannot("read", file)?,
        units[home].clone(),
    );
    let language = Language::of(file).expect("the caller has checked the name");
    units[home] = Unit {
        file: path,
        language,
        flags: Vec::new(),
        expanded: None,
        directory: old.directory.clone(),
    };
    units[home].add_flags(&old.flags);
    // A copy in another directory may still need the headers beside the original.
    units[home].flags.extend(
        old.path()
            .parent()
            .into_iter()
            .flat_map(|it| ["-idirafter".into(), it.into()]),
    );
    Ok(units)
}

fn units_at_revision(
    survey: &Survey,
    home: usize,
    revision: &OsStr,
    scratch: &Path,
) -> Result<Vec<Unit>> {
    let file = survey.objects[home].unit.path();
    let checkout = Checkout::new(revision, &file, scratch)?;
    if checkout.unit(&survey.objects[home].unit).is_none() {
        return Err(DriverError::Usage(format!(
            "{} has no file {}",
            revision.display(),
            file.display()
        )));
    }
    let former = |unit: &Unit| match checkout.is_in_repository(unit) {
        true => checkout.unit(unit),
        false => Some(unit.clone()),
    };
    Ok(survey
        .objects
        .iter()
        .filter_map(|it| former(&it.unit))
        .collect())
}

impl<'a> Version<'a> {
    fn survey(&self) -> &'a Survey {
        self.survey
    }

    fn variables(&self) -> impl Iterator<Item = &'a Variable> {
        self.survey
            .api
            .variables
            .iter()
            .filter(|it| it.is_defined && !it.is_constant && (it.ty.is_some() || it.is_in_function))
    }

    /// The layout of each variable with this name. Several files may have a static one.
    fn layouts(&self, name: &str) -> Vec<String> {
        let named = self.variables().filter(|it| it.name == name);
        Vec::from_iter(named.filter_map(|it| Some(layout(&self.survey.api, it.ty?))))
    }
}

/// A text that is equal for two types whose values can be compared part by part.
fn layout(api: &Interface, ty: TypeId) -> String {
    match api.bare(ty) {
        Type::Scalar(scalar) if scalar.kind == ScalarKind::Float => {
            format!("float{}", scalar.bytes)
        }
        Type::Scalar(_) => "integer".into(),
        Type::Array(element, count) => format!("{}[{count:?}]", layout(api, *element)),
        Type::Record(record) => {
            let members = record
                .members
                .iter()
                .map(|it| format!("{} {};", layout(api, it.ty), it.name));
            format!("{{{}}}", String::from_iter(members))
        }
        _ => "other".into(),
    }
}

/// The names of the variables that either version can reach and both have, and a phrase for each
/// other one that may change.
fn shared_globals(old: &Version, new: &Version) -> (BTreeSet<String>, Vec<String>) {
    let reached = [old, new].map(|version| {
        let symbols = version.survey.reach([version.function.symbol.clone()]);
        Vec::from_iter(
            version
                .variables()
                .filter(|it| symbols.contains(&it.symbol))
                .map(|it| it.name.clone()),
        )
    });
    let has = |version: &Version, name: &String| {
        version
            .variables()
            .any(|it| it.name == *name && it.ty.is_some())
    };
    let (shared, others): (BTreeSet<_>, _) = reached
        .concat()
        .into_iter()
        .partition(|name| has(old, name) && has(new, name));
    let may_change = |name: &&String| {
        let mut all = old.variables().chain(new.variables());
        all.any(|it| it.name == **name && (it.may_be_written || !it.is_static))
    };
    (
        shared,
        others
            .iter()
            .filter(may_change)
            .map(|name| format!("what a third call finds in {name}"))
            .collect(),
    )
}

/// Also gives the kinds of the version's inputs. `globals` has the variables of both versions, each
/// with whether they lay it out alike.
fn write_version<'a>(
    version: &Version<'a>,
    model: &'a Function,
    mut assembly: Assembly<'a>,
    wanted: &'a Functions,
    globals: &BTreeMap<String, bool>,
    unchecked: &[String],
) -> std::result::Result<(Assembly<'a>, Vec<String>), String> {
    assembly.compares = true;
    let home = version.function.unit;
    let mut call = assembly.call(version.function, &wanted.assumptions);
    (call.model, call.role, call.unchecked) = (model, version.role, unchecked.to_vec());
    call.prologue = unobserved::statements(&assembly, &call.reached);
    let stand_ins = assembly.add_variables(&mut call);
    for (name, _) in globals.iter().filter(|(_, is_alike)| !**is_alike) {
        let what = format!("comparing {name}, whose type differs between the versions");
        call.epilogue
            .push(format!("klee_cannot_compare({});", quoted(&what)));
    }
    // The variables come in the order of their names, whichever files the version has them in.
    let variables = version
        .variables()
        .filter(|it| globals.get(&it.name) == Some(&true));
    let variables =
        BTreeMap::from_iter(variables.filter_map(|it| Some(((&it.name, it.unit), (it, it.ty?)))));
    for (number, (variable, ty)) in variables.into_values().enumerate() {
        if version.survey.objects[variable.unit].unit.language == Language::Bitcode {
            return Err(format!(
                "the variable {} is in bitcode, and cannot be compared",
                variable.name
            ));
        }
        let stem = format!("{}_global{number}", version.entry);
        let heads = assembly
            .writer(variable.unit)
            .define_global_observers(&stem, variable, ty, &mut call)?;
        let writer = assembly.writer(home);
        for head in heads {
            writer.add(format!("{}{head};\n", writer.linkage()));
        }
    }
    let written = assembly.writer(home).define_check(version.entry, &call)?;
    assembly.add_stubs(
        home,
        &version
            .survey
            .reach(call.reached.into_iter().chain(written.constructors)),
    );
    let mut shape = written.shape;
    shape.extend(stand_ins);
    Ok((assembly, shape))
}

/// Compiles the objects again for a native build, in which undefined arithmetic is reported.
fn with_reporting_checks(objects: &[Object], workshop: Workshop) -> Result<Vec<Object>> {
    const FLAGS: [&str; 3] = [
        "-fsanitize=integer-divide-by-zero,shift-exponent",
        "-fno-sanitize-trap=all",
        "-fsanitize-recover=all",
    ];
    let again = |object: &Object| {
        if object.unit.language == Language::Bitcode {
            return Ok(object.clone());
        }
        let mut unit = object.unit.clone();
        unit.flags.extend(FLAGS.map(OsString::from));
        let compiled =
            workshop
                .sources
                .compile_one(unit, workshop.clang, workshop.scratch, true)?;
        Ok(compiled.unwrap_or_else(|_| object.clone()))
    };
    objects.iter().map(again).collect()
}

fn link_apart(objects: &[Object], file: &Path) -> Result<Object> {
    let parts = Vec::from_iter(objects.iter().map(|it| &*it.bitcode));
    files::write(file, isolate(&parts, OTHER_ENTRY)?)?;
    let unit = Unit {
        directory: file.parent().unwrap_or(file).to_owned(),
        file: file.to_owned(),
        language: Language::Bitcode,
        flags: Vec::new(),
        expanded: None,
    };
    Ok(Object {
        unit,
        symbols: Symbols::of_trusted(file)?,
        bitcode: file.to_owned(),
    })
}
