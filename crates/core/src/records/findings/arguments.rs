//! Shows the pointers that a generated harness has made null or not.
//!
//! Such a harness makes the input `P != NULL`, and then those of the object that `P` may point to.

use klee_support::records::finding::Input;

const PRESENCE: &str = " != NULL";

/// Spells a null pointer as such, and leaves out the object that it might have pointed to.
pub(super) fn without_absent_objects(inputs: Vec<Input>) -> Vec<Input> {
    // A string shows its own length.
    let inputs = inputs
        .into_iter()
        .filter(|input| !input.name.starts_with("strlen("));
    let (mut shown, mut inputs) = (Vec::new(), inputs.peekable());
    while let Some(input) = inputs.next() {
        let Some(pointer) = input.name.strip_suffix(PRESENCE) else {
            shown.push(input);
            continue;
        };
        let is_behind = |other: &Input| {
            let rest = other.name.strip_prefix(pointer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '[']))
        };
        let value = match input.value.as_str() {
            "false" => "NULL",
            _ if inputs.peek().is_some_and(is_behind) => continue,
            _ => "not NULL",
        };
        while inputs.next_if(is_behind).is_some() {}
        shown.push(Input {
            name: pointer.to_owned(),
            size: input.size,
            value: value.to_owned(),
        });
    }
    shown
}
