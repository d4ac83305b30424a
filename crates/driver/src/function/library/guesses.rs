//! Tells a bug from a fault that rests on a guess of the harness, which a caller who keeps to the
//! library's rules may never cause.
//!
//! Invariant: a doubted fault is still shown, with the guess, and leaves its function open.

use std::collections::BTreeSet;

use klee_core::Finding;
use klee_module::interface::{Function, Interface, Parameter, Type};

use super::headers::Headers;
use crate::function::survey::Survey;
use crate::function::text::{Written, is_byte, is_length};

/// What the harness of one function may have got wrong.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guesses {
    /// It makes up an object that only the library should make.
    pub forges: bool,
    /// How many objects the library makes for it. They have had no other call, and know nothing of each other.
    new_objects: u32,
    /// The function is given text, bytes or a callback, which may be what leads to a fault.
    takes_data: bool,
    /// It makes up a structure with pointers, any of which may be null.
    has_null_members: bool,
    /// The library has called the function already, to make one of those objects.
    is_repeated: bool,
    /// No header for callers declares the function.
    is_unlisted: bool,
    /// A `T **` beside a count, which may be an array of pointers or the place of a pointer to an array.
    ambiguous_array: Option<String>,
    /// A made-up structure with a pointer, and with more numbers than a length and a capacity.
    intricate_structure: Option<String>,
    /// A number of which the function's documentation demands something.
    restricted_number: Option<String>,
    /// The names of the functions that it can reach and that nothing defines.
    undefined: BTreeSet<String>,
}

fn is_data(api: &Interface, parameter: &Parameter) -> bool {
    api.pointee(parameter.ty)
        .is_some_and(|to| match api.bare(to) {
            Type::Void | Type::Function(_) => true,
            _ => is_byte(api, to),
        })
}

fn ambiguous_array(api: &Interface, parameters: &[Parameter]) -> Option<String> {
    let is_nested = |it: &&Parameter| {
        let inner = api.pointee(it.ty).and_then(|to| api.pointee(to));
        inner.is_some_and(|to| !is_byte(api, to))
    };
    let is_changed_count = |it: &Parameter| api.pointee(it.ty).is_some() && is_length(api, it);
    let nested = parameters.iter().find(is_nested)?;
    parameters
        .iter()
        .any(is_changed_count)
        .then(|| nested.name.clone())
}

fn intricate_structure(api: &Interface, parameters: &[Parameter]) -> Option<String> {
    let is_intricate = |parameter: &&Parameter| {
        let record = api.record(api.pointee(parameter.ty).unwrap_or(parameter.ty));
        let members = record.map_or(&[][..], |it| &it.members);
        members.iter().any(|it| api.pointee(it.ty).is_some())
            && members
                .iter()
                .filter(|it| api.scalar(it.ty).is_some())
                .count()
                > 2
    };
    Some(parameters.iter().find(is_intricate)?.name.clone())
}

impl Guesses {
    pub(super) fn new(
        survey: &Survey,
        headers: &Headers,
        function: &Function,
        written: &Written,
    ) -> Self {
        let (api, parameters) = (&survey.api, &function.signature.parameters);
        let is_number = |it: &&Parameter| api.scalar(it.ty).is_some() && !is_length(api, it);
        // A name such as `a` is a word of any sentence.
        let numbers = parameters
            .iter()
            .filter(is_number)
            .map(|it| it.name.as_str());
        let numbers = Vec::from_iter(numbers.filter(|it| *it != "a"));
        let by_makers = survey.reach(written.constructors.iter().cloned());
        let mut reached = survey.reach([function.symbol.clone()]);
        reached.extend(by_makers.iter().cloned());
        for defined in api
            .functions
            .iter()
            .filter(|it| it.is_defined || it.is_system)
        {
            reached.remove(&defined.symbol);
        }
        let undefined = api
            .functions
            .iter()
            .filter(|it| reached.contains(&it.symbol));
        Self {
            forges: written.forges,
            new_objects: written.new_objects,
            takes_data: written.doubts > 0 || parameters.iter().any(|it| is_data(api, it)),
            has_null_members: written.doubts > 0,
            is_repeated: by_makers.contains(&function.symbol),
            is_unlisted: headers.is_unlisted(function),
            ambiguous_array: ambiguous_array(api, parameters),
            intricate_structure: intricate_structure(api, parameters)
                .filter(|_| written.doubts > 0 && written.new_objects == 0),
            restricted_number: headers.restricted(function, &numbers).map(String::from),
            undefined: undefined.map(|it| it.name.clone()).collect(),
        }
    }

    /// The guess that a fault of the function called `name` may rest on, as the end of a sentence.
    pub(super) fn behind(&self, name: &str, finding: &Finding) -> Option<String> {
        let innermost = finding.stack.iter().find(|frame| !frame.is_library);
        let is_in_function =
            innermost.is_some_and(|it| it.function.split('(').next() == Some(name));
        let (is_assertion, is_leak) = (finding.kind == "assert", finding.kind == "leak");
        // A member that no call has set yet is null.
        let finds_something_unset = is_assertion || finding.message.contains("null page");
        let has_answered = |callee: &&String| {
            let result = format!("{callee}()");
            finding.inputs.iter().any(|it| it.name.starts_with(&result))
        };
        Some(if self.forges {
            "with an object that the library may never make".into()
        } else if self.is_unlisted {
            "but no public header declares the function".into()
        } else if is_assertion && is_in_function {
            "which may be its precondition".into()
        } else if self.has_null_members && finding.message.contains("invalid function pointer") {
            "with a callback that a caller may have to set".into()
        } else if is_leak && self.is_repeated {
            "in a second call, after that by the object's maker".into()
        } else if finds_something_unset && self.new_objects > 1 {
            "with new objects that may have to belong together".into()
        } else if finds_something_unset && self.new_objects > 0 && !self.takes_data {
            "with a new object that may need another call first".into()
        } else if let Some(array) = &self.ambiguous_array {
            format!("with a guess at how many elements {array} leads to")
        } else if let Some(structure) = self
            .intricate_structure
            .as_ref()
            .filter(|_| finding.kind == "ptr")
        {
            format!("with members of {structure} that may have to agree")
        } else if let Some(number) = &self.restricted_number {
            format!("but its documentation restricts {number}")
        } else {
            let callee = self.undefined.iter().find(has_answered)?;
            format!("with a made-up result of {callee}")
        })
    }
}
