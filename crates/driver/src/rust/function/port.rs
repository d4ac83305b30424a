//! Writes the harness that compares a C function with its Rust port.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use syn::spanned::Spanned;

use super::against::add_comparison;
use super::call::Call;
use super::draft::Draft;
use super::items::Function;
use super::layout::{Layouts, c_name};
use super::pairing::{ORIGINAL, PRECONDITION, Pairing};
use super::single::Subject;
use crate::clang::Clang;
use crate::error::{DriverError, Result};
use crate::function::{Survey, Workshop, cannot_check};
use crate::{Request, embedded, files};

/// The C function, among the files that are linked with it.
pub(super) struct Original {
    survey: Survey,
    position: usize,
}

impl Original {
    pub fn find(request: &Request, name: &str, scratch: &Path) -> Result<Self> {
        embedded::unpack(embedded::HEADER, scratch)?;
        let workshop = Workshop {
            sources: &request.sources,
            clang: &Clang::find(request.clang.as_deref())?,
            scratch,
        };
        let (survey, position) = workshop.find(name.rsplit(':').next().unwrap_or(name))?;
        match survey.is_cxx(survey.api.functions[position].unit) {
            true => Err(DriverError::Usage(
                "a Rust port is compared with C, and not with C++".into(),
            )),
            false => Ok(Self { survey, position }),
        }
    }

    /// The files to compile, with their flags. The function's own is included by one that exports it.
    pub fn files(
        &self,
        assumptions: &[String],
        scratch: &Path,
    ) -> Result<Vec<(PathBuf, Vec<OsString>)>> {
        let (api, function) = (&self.survey.api, &self.survey.api.functions[self.position]);
        let spell = |ty| c_name(api, ty).unwrap_or("void *".into());
        let parameters = &function.signature.parameters;
        let declared = parameters
            .iter()
            .map(|it| format!("{} {}", spell(it.ty), it.name));
        let declared = Vec::from_iter(declared).join(", ");
        let names = Vec::from_iter(parameters.iter().map(|it| &*it.name)).join(", ");
        let conditions = String::from_iter(assumptions.iter().map(|it| format!(" && ({it})")));
        let text = format!(
            "{} {ORIGINAL}({declared}) {{ return ({})({names}); }}\n\
             _Bool {PRECONDITION}({declared}) {{ return 1{conditions}; }}\n",
            spell(function.signature.result),
            function.name
        );
        let exporter = scratch.join("original.c");
        files::write(&exporter, text)?;
        let file = |(number, object): (usize, &crate::sources::Object)| {
            let mut flags = object.unit.flags.clone();
            flags.extend(
                ["-w", "-Dmain=klee_unused_main", "-working-directory"].map(OsString::from),
            );
            flags.push(object.unit.directory.clone().into());
            if number != function.unit {
                return (object.unit.path(), flags);
            }
            flags.extend(["-include".into(), object.unit.path().into()]);
            (exporter.clone(), flags)
        };
        Ok(self.survey.objects.iter().enumerate().map(file).collect())
    }

    pub fn write<'a>(
        &self,
        draft: &mut Draft,
        forms: &[&'a Function],
        name: &str,
        assumptions: &[String],
    ) -> Result<Subject<'a>> {
        draft.hide_symbols();
        let mut reordered = BTreeSet::new();
        let subject = Subject::of(forms, |port| {
            let refuse = |problem: String| cannot_check(name, &problem);
            let mut pairing = Pairing {
                layouts: Layouts {
                    api: &self.survey.api,
                    items: draft.items,
                    reordered: BTreeSet::new(),
                },
                original: &self.survey.api.functions[self.position],
                port,
                call: Call::without_arguments(draft.items, port).map_err(refuse)?,
                c_arguments: Vec::new(),
            };
            pairing.pair_parameters().map_err(refuse)?;
            let (old, new) = pairing.calls(assumptions).map_err(refuse)?;
            reordered.append(&mut pairing.layouts.reordered);
            draft.add_observers(port, &pairing.call);
            let has_lengths = draft.add_makers(&pairing.call.names).has_lengths;
            let old = [draft.opening(port, &pairing.call), old].concat();
            let new = [pairing.call.preparation, vec![new]].concat();
            Ok((add_comparison(draft, port, &old, &new, false), has_lengths))
        })?;
        for definition in reordered.into_iter().map(|it| &draft.items.definitions[it]) {
            let file = draft.items.modules[definition.module].file.clone();
            let at = definition.item.span().byte_range().start;
            draft.edits.push((file, at..at, "#[repr(C)] ".into()));
        }
        Ok(subject)
    }
}
