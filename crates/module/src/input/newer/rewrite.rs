//! Rewrites the textual IR of LLVM 20 and later, token by token, into that of LLVM 19.
//!
//! Invariant: text that LLVM 19 or an older release has printed keeps its meaning, and every line
//! keeps its number.

use std::borrow::Cow;

use super::intrinsics::definition_of;
use super::tokens::Tokens;

/// Fields of debug records. Others are found by trial, which takes one more parse for each.
pub const NEW_DEBUG_FIELDS: [&str; 3] = ["atomGroup", "atomRank", "keyInstructions"];

/// Flags and attributes that only allow or forbid an optimisation, or ask for instrumentation.
/// Some have arguments in parentheses.
const HINTS: [&[u8]; 12] = [
    b"coro_elide_safe",
    b"dead_on_return",
    b"flatten",
    b"nocreateundeforpoison",
    b"nodivergencesource",
    b"noext",
    b"noipa",
    b"nooutline",
    b"samesign",
    b"sanitize_alloc_token",
    b"sanitize_realtime",
    b"sanitize_type",
];
const FAST_MATH_FLAGS: [&[u8]; 8] = [
    b"afn",
    b"arcp",
    b"contract",
    b"fast",
    b"ninf",
    b"nnan",
    b"nsz",
    b"reassoc",
];
/// What stands for an attribute that is dropped from a group, since a group may not be empty.
const NO_ATTRIBUTE: &[u8] = b"\"klee-hint\"";
/// The intrinsics whose alignment has become an attribute of a pointer, and that pointer's position.
const MASKED_ACCESSES: [(&[u8], usize); 4] = [
    (b"@llvm.masked.load.", 0),
    (b"@llvm.masked.gather.", 0),
    (b"@llvm.masked.store.", 1),
    (b"@llvm.masked.scatter.", 1),
];

/// The `cpuid` of Rust's std, and the same in the AT&T syntax that lowering reads. Lowering keeps no
/// register from one statement to the next, so there `rbx` need not be restored.
const RUST_CPUID: (&[u8], &[u8]) = (
    br#" "mov ${0:q}, rbx\0Acpuid\0Axchg ${0:q}, rbx""#,
    br#""cpuid\0Amovq %rbx, ${0:q}""#,
);

/// Drops the `fields` of debug records too.
pub fn rewrite(text: &[u8], fields: &[Cow<str>]) -> Vec<u8> {
    let mut rewriter = Rewriter {
        whole: text,
        input: Tokens(text),
        output: Vec::with_capacity(text.len()),
        fields,
        line: Line::Other,
    };
    rewriter.run();
    rewriter.output
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Declaration,
    AttributeGroup,
    /// The rest of a line, from the name of a debug record on.
    DebugRecord {
        is_label: bool,
    },
    Other,
}

struct Rewriter<'t> {
    whole: &'t [u8],
    input: Tokens<'t>,
    output: Vec<u8>,
    fields: &'t [Cow<'t, str>],
    line: Line,
}

impl Rewriter<'_> {
    fn run(&mut self) {
        while let Some(token) = self.input.next() {
            // A word before a colon is a label or a field, whatever it spells.
            let is_replaced = match self.input.0.starts_with(b":") {
                true => self.drop_field(token),
                false => self.replace(token),
            };
            if !is_replaced {
                self.output.extend_from_slice(token);
            }
        }
    }

    /// Whether the token has been dealt with.
    fn replace(&mut self, token: &[u8]) -> bool {
        match token {
            b"\n" => self.line = Line::Other,
            b"declare" => self.line = Line::Declaration,
            b"attributes" => self.line = Line::AttributeGroup,
            [b'!', b'D', b'I', name @ ..] if self.line == Line::Other => {
                let is_label = name == b"Label";
                self.line = Line::DebugRecord { is_label };
            }
            b"captures" => return self.replace_captures(),
            b"memory" => return self.drop_new_memory_effects(),
            b"inteldialect" if self.input.take_text(RUST_CPUID.0) => {
                return self.write(RUST_CPUID.1);
            }
            b"ptrtoaddr" => return self.write(b"ptrtoint"),
            b"#dbg_declare_value" => return self.write(b"#dbg_value"),
            b"fpext" | b"fptrunc" | b"sitofp" | b"uitofp" => self.skip_fast_math_flags(),
            [b'@', b'l', b'l', b'v', b'm', b'.', ..] => {
                return self.restore_arguments(token) || self.define_intrinsic(token);
            }
            [b'a'..=b'z', ..] if HINTS.contains(&token) => {
                self.input.take_list();
                return self.drop_attribute();
            }
            _ => {}
        }
        false
    }

    fn write(&mut self, text: &[u8]) -> bool {
        self.output.extend_from_slice(text);
        true
    }

    fn drop_attribute(&mut self) -> bool {
        self.line != Line::AttributeGroup || self.write(NO_ATTRIBUTE)
    }

    fn drop_field(&mut self, name: &[u8]) -> bool {
        let Line::DebugRecord { is_label } = self.line else {
            return false;
        };
        let is_new = is_label && matches!(name, b"column" | b"isArtificial" | b"coroSuspendIdx")
            || self.fields.iter().any(|field| field.as_bytes() == name);
        if is_new {
            self.input.take_item();
            if !self.input.take_text(b", ") && self.output.ends_with(b", ") {
                self.output.truncate(self.output.len() - 2);
            }
        }
        is_new
    }

    fn replace_captures(&mut self) -> bool {
        match self.input.take_list().as_deref() {
            Some([b"none"]) => self.write(b"nocapture"),
            list => list.is_some(),
        }
    }

    /// Without the attribute a function may touch any memory, which is always safe to assume.
    fn drop_new_memory_effects(&mut self) -> bool {
        let mut rest = self.input;
        let is_new = |effect: &&[u8]| {
            let is_known =
                effect.starts_with(b"argmem:") || effect.starts_with(b"inaccessiblemem:");
            effect.contains(&b':') && !is_known
        };
        if !rest.take_list().is_some_and(|list| list.iter().any(is_new)) {
            return false;
        }
        self.input = rest;
        self.drop_attribute()
    }

    fn skip_fast_math_flags(&mut self) {
        let mut rest = self.input;
        while rest.take_text(b" ") && (rest.next()).is_some_and(|it| FAST_MATH_FLAGS.contains(&it))
        {
            self.input = rest;
        }
    }

    fn drop_line(&mut self) -> bool {
        let line_start = self.output.iter().rposition(|byte| *byte == b'\n');
        self.output.truncate(line_start.map_or(0, |at| at + 1));
        while !self.input.0.starts_with(b"\n") && self.input.next().is_some() {}
        true
    }

    /// Renames an intrinsic that LLVM 19 lacks, and makes a definition of its declaration.
    fn define_intrinsic(&mut self, name: &[u8]) -> bool {
        let Some(definition) = definition_of(name) else {
            return false;
        };
        if self.line != Line::Declaration {
            return self.write(definition.name.as_bytes());
        }
        self.drop_line();
        for (callee, declaration) in definition.callees {
            if memchr::memmem::find(self.whole, callee.as_bytes()).is_none() {
                self.write(format!("{declaration} ").as_bytes());
            }
        }
        self.write(definition.text.as_bytes())
    }

    /// Gives an intrinsic the arguments that it has lost.
    fn restore_arguments(&mut self, name: &[u8]) -> bool {
        let mut rest = self.input;
        let masked = MASKED_ACCESSES.iter().find(|it| name.starts_with(it.0));
        if masked.is_none() && !name.starts_with(b"@llvm.lifetime.") {
            return false;
        }
        let (position, ty, value) = match (rest.take_list().as_deref(), masked) {
            // LLVM 22 leaves this unused declaration when it upgrades older bitcode.
            (Some([b"i64"]), None) if self.line == Line::Declaration => return self.drop_line(),
            // A size of -1 stands for the whole object.
            (Some([_]), None) => (0, "i64", "-1".into()),
            (Some(arguments @ [_, _, _]), Some(&(_, pointer))) => {
                (pointer + 1, "i32", alignment_of(arguments[pointer]))
            }
            _ => return false,
        };
        let restored = match self.line {
            Line::Declaration => format!("{ty} immarg"),
            _ => format!("{ty} {value}"),
        };
        let mut arguments = self.input.take_list().unwrap_or_default();
        arguments.insert(position, restored.as_bytes());
        let arguments = rewrite(&arguments.join(&b", "[..]), &[]);
        self.write(&[name, b"(", &arguments, b")"].concat())
    }
}

fn alignment_of(argument: &[u8]) -> Cow<'_, str> {
    let mut tokens = Tokens(argument).skip_while(|token| *token != b"align");
    tokens.nth(2).map_or("1".into(), String::from_utf8_lossy)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> String {
        let fields = NEW_DEBUG_FIELDS.map(Cow::from);
        String::from_utf8(rewrite(text.as_bytes(), &fields)).unwrap()
    }

    #[test]
    fn new_constructs_become_old_ones() {
        #[rustfmt::skip]
        let cases = [
            ("f(ptr captures(none) %a, ptr captures(address, ret: provenance) %b)", "f(ptr nocapture %a, ptr  %b)"),
            ("icmp samesign ult", "icmp  ult"),
            ("ptr dead_on_return(8) %a", "ptr  %a"),
            ("attributes #0 = { memory(read, errnomem: write) }", "attributes #0 = { \"klee-hint\" }"),
            ("a\ndeclare void @llvm.lifetime.end.i64(i64) #1\nb", "a\n\nb"),
            ("fpext nnan ninf float %a", "fpext float %a"),
            ("ptrtoaddr ptr %p to i64", "ptrtoint ptr %p to i64"),
            ("call void @llvm.lifetime.end.p0(ptr nonnull %a)", "call void @llvm.lifetime.end.p0(i64 -1, ptr nonnull %a)"),
            ("declare void @llvm.lifetime.end.p0(ptr captures(none))", "declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture)"),
            ("@llvm.masked.store.v2i8.p0(<2 x i8> <i8 1, i8 2>, ptr align 4 %p, <2 x i1> %m)", "@llvm.masked.store.v2i8.p0(<2 x i8> <i8 1, i8 2>, ptr align 4 %p, i32 4, <2 x i1> %m)"),
            ("!DILocation(line: 1, column: 2, atomGroup: 3, atomRank: 1)", "!DILocation(line: 1, column: 2)"),
            ("!DILabel(name: \"a\", line: 1, column: 2)", "!DILabel(name: \"a\", line: 1)"),
        ];
        for (new, old) in cases {
            assert_eq!(rewritten(new), old);
        }
    }

    #[test]
    fn strings_names_labels_and_old_constructs_stay() {
        let cases = [
            "c\"samesign captures(none)\" ; samesign \"",
            "%samesign = call i1 @captures(i8 %ptrtoaddr)",
            "samesign:\natomGroup:",
            "memory(read, argmem: write)",
            "call void @llvm.lifetime.start.p0(i64 4, ptr %a)",
            "@llvm.lifetime.start.p0(ptr",
        ];
        for text in cases {
            assert_eq!(rewritten(text), text);
        }
    }
}
