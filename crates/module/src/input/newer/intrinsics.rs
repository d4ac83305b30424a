//! Definitions of the intrinsics that compilers emit and LLVM 19 lacks.
//!
//! A call of any other unknown intrinsic ends its path with a message that names it.

/// The suffix of an intrinsic's name, its type, and the suffix of the C function for that type.
const FORMATS: [(&str, &str, &str); 3] = [
    ("f32", "float", "f"),
    ("f64", "double", ""),
    ("f80", "x86_fp80", "l"),
];

/// A function of the program that does what one intrinsic does.
pub struct Definition {
    /// With its sigil.
    pub name: String,
    /// On one line.
    pub text: String,
    /// The name and the declaration of each function that it calls.
    pub callees: Vec<(String, String)>,
}

pub fn definition_of(intrinsic: &[u8]) -> Option<Definition> {
    let intrinsic = str::from_utf8(intrinsic).ok()?.strip_prefix("@llvm.")?;
    let (operation, format) = intrinsic.split_once('.')?;
    let (_, ty, suffix) = FORMATS.into_iter().find(|(it, ..)| *it == format)?;
    let mut callees = Vec::new();
    let mut callee = |name: String, parameters: String| {
        callees.push((
            format!("@{name}("),
            format!("declare {ty} @{name}({parameters})"),
        ));
        format!("call {ty} @{name}")
    };
    let (two, pair) = (format!("{ty} %a, {ty} %b"), format!("{{ {ty}, {ty} }}"));
    let return_pair = format!(
        "%p = insertvalue {pair} poison, {ty} %x, 0 %q = insertvalue {pair} %p, {ty} %y, 1 ret {pair} %q"
    );
    let (result, parameters, body) = match operation {
        "atan2" => {
            let call = callee(format!("atan2{suffix}"), two.clone());
            (ty, two.clone(), format!("%r = {call}({two}) ret {ty} %r"))
        }
        // These pass over a NaN, and put -0 before +0.
        "minimumnum" | "maximumnum" => {
            let call = callee(
                format!("llvm.{}.{format}", operation.strip_suffix("num")?),
                two.clone(),
            );
            let body = format!(
                "%m = {call}({two}) %i = fcmp uno {ty} %a, %a %j = fcmp uno {ty} %b, %b \
                 %n = select i1 %j, {ty} %a, {ty} %m %r = select i1 %i, {ty} %b, {ty} %n ret {ty} %r"
            );
            (ty, two, body)
        }
        "modf" => {
            let call = callee(format!("modf{suffix}"), format!("{ty}, ptr"));
            let parts =
                format!("%w = alloca {ty} %x = {call}({ty} %a, ptr %w) %y = load {ty}, ptr %w");
            (&*pair, format!("{ty} %a"), format!("{parts} {return_pair}"))
        }
        "sincos" => {
            let [sin, cos] = ["sin", "cos"].map(|it| callee(format!("{it}{suffix}"), ty.into()));
            let body = format!("%x = {sin}({ty} %a) %y = {cos}({ty} %a) {return_pair}");
            (&*pair, format!("{ty} %a"), body)
        }
        _ => return None,
    };
    let (name, attribute) = (format!("@klee.{intrinsic}"), crate::llvm::RUNTIME_ATTRIBUTE);
    let text =
        format!("define internal {result} {name}({parameters}) \"{attribute}\" {{ {body} }}");
    Some(Definition {
        name,
        text,
        callees,
    })
}
