//! Writes the code that a harness runs in a form that has no names and no layout.
//!
//! Invariant: two programs with the same form do the same, fault for fault. The form only renames,
//! inlines helpers, joins blocks that follow each other, orders operands that commute, and leaves out
//! values that cannot fault and are not used. So a loop of any length is compared at once.

mod lines;

mod inlining;
mod operations;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use self::inlining::COPY;
use self::lines::{Globals, definition, label, pieces};
use self::operations::{is_pure, mirrored, negated};

/// The arguments of this are the place and the text of the assertion.
const FAILED_ASSERTION: &str = "@__assert_fail(";
/// How many operations deep the operands of one that commutes are looked at, to order them.
const DEPTH_OF_OUTLINE: u32 = 4;

/// Gives each name the next number when it is first met, and keeps the order.
#[derive(Default)]
struct Numbering {
    numbers: BTreeMap<String, usize>,
    waiting: VecDeque<String>,
}

impl Numbering {
    fn of(&mut self, name: &str) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.waiting.push_back(name.to_owned());
            next
        })
    }
}

struct Program<'t> {
    globals: Globals<'t>,
    met: Numbering,
    form: Vec<String>,
}

/// One function, while its form is written.
#[derive(Default)]
struct Body {
    /// The instructions of each block, by its label.
    blocks: BTreeMap<String, Vec<String>>,
    /// How many branches lead to each label.
    entrances: BTreeMap<String, usize>,
    /// The text of each value that is written only where it is needed.
    pure: BTreeMap<String, String>,
    /// The block and the text of each phi.
    phis: BTreeMap<String, (String, String)>,
    /// What stands for each pure value that has been written.
    written: BTreeMap<String, String>,
    values: Numbering,
    labels: Numbering,
    /// For each block that has been written, the number of the row of blocks that it is part of.
    rows: BTreeMap<String, usize>,
}

impl Body {
    fn read(lines: Vec<String>) -> Self {
        let (mut body, mut block) = (Self::default(), String::new());
        for text in lines {
            if let Some(name) = label(&text) {
                name.clone_into(&mut block);
                continue;
            }
            for pair in pieces(&text).windows(2) {
                if pair[0].ends_with("label ") {
                    *body.entrances.entry(pair[1].into()).or_default() += 1;
                }
            }
            match definition(&text) {
                Some((name, rest)) if is_pure(rest) => {
                    _ = body.pure.insert(name.into(), rest.into())
                }
                Some((name, rest)) if rest.starts_with("phi ") => {
                    body.phis.insert(name.into(), (block.clone(), rest.into()));
                }
                _ => body.blocks.entry(block.clone()).or_default().push(text),
            }
        }
        body
    }

    /// A text by which to choose between two spellings of an operation. Either choice is right.
    fn outline(&self, text: &str, depth: u32) -> String {
        String::from_iter(pieces(text).into_iter().map(|piece| {
            match (self.pure.get(piece), self.values.numbers.get(piece)) {
                (Some(text), _) if text.starts_with(COPY) => {
                    self.outline(&text[COPY.len()..], depth)
                }
                (Some(text), _) if depth > 0 => {
                    let spellings = mirrored(text).into_iter().chain([text.clone()]);
                    let least = spellings.map(|it| self.outline(&it, depth - 1)).min();
                    format!("({})", least.unwrap_or_default())
                }
                (_, Some(number)) => format!("%{number}"),
                // A phi that has not been met yet is told by what it starts with.
                _ if depth > 0 && self.phis.contains_key(piece) => {
                    let values = self.phis[piece].1.split("[ ").skip(1);
                    let values = values.filter_map(|it| it.rsplit_once(", %"));
                    let outlines = values.map(|(value, _)| self.outline(value, 0));
                    format!("{:?}", BTreeSet::from_iter(outlines))
                }
                _ if piece.starts_with('%') => "%".into(),
                _ => piece.into(),
            }
        }))
    }

    /// A branch on `a != b` or on `!(a == b)` becomes the opposite one on `a == b`, and the like.
    fn with_usual_condition(&mut self, instruction: &str) -> Option<String> {
        let [
            "br i1 ",
            condition,
            ", label ",
            if_true,
            ", label ",
            if_false,
        ] = pieces(instruction)[..]
        else {
            return None;
        };
        let text = self.pure.get(condition)?;
        let opposite = if let ["xor i1 ", inner, ", true"] = pieces(text)[..] {
            inner.to_owned()
        } else {
            let name = format!("%not-{}", self.pure.len());
            self.pure.insert(name.clone(), negated(text)?);
            name
        };
        let branch = format!("br i1 {opposite}, label {if_false}, label {if_true}");
        self.with_usual_condition(&branch).or(Some(branch))
    }

    /// The block that the instruction jumps to, if nothing else leads there.
    fn sequel<'i>(&self, instruction: &'i str) -> Option<&'i str> {
        let label = pieces(instruction.strip_prefix("br label ")?)[0];
        let has_phis = self.phis.values().any(|(block, _)| block == label);
        (self.entrances[label] == 1 && !has_phis).then_some(label)
    }
}

impl<'t> Program<'t> {
    fn renamed(&mut self, text: &str, body: &mut Body) -> String {
        let mut is_label = false;
        String::from_iter(pieces(text).into_iter().map(|piece| {
            if std::mem::replace(&mut is_label, piece.ends_with("label ")) {
                format!("%block{}", body.labels.of(piece))
            } else if self.globals.contains_key(piece) {
                format!("@{}", self.met.of(piece))
            } else if let Some(known) = body.written.get(piece) {
                known.clone()
            } else if let Some(text) = body.pure.get(piece).cloned() {
                let name = self.pure_value(text, body);
                body.written.insert(piece.into(), name.clone());
                name
            } else if piece.starts_with('%') {
                format!("%{}", body.values.of(piece))
            } else {
                piece.to_owned()
            }
        }))
    }

    /// Equal texts are one value, however often the source computes it.
    fn pure_value(&mut self, text: String, body: &mut Body) -> String {
        if let Some(value) = text.strip_prefix(COPY) {
            return self.renamed(value, body);
        }
        let spellings = mirrored(&text).into_iter().chain([text]).rev();
        let usual = spellings.min_by_key(|it| body.outline(it, DEPTH_OF_OUTLINE));
        let text = self.renamed(&usual.unwrap_or_default(), body);
        format!("%{}", body.values.of(&text))
    }

    fn write_function(&mut self, name: &str) -> Option<()> {
        let lines = inlining::body(&self.globals, &[name]);
        let (entry, mut body) = (label(lines.first()?)?.to_owned(), Body::read(lines));
        let head = self.renamed(self.globals[name][0], &mut body);
        self.form.push(head);
        body.labels.of(&entry);
        while let Some(mut label) = body.labels.waiting.pop_front() {
            let row = body.labels.of(&label);
            loop {
                body.rows.insert(label.clone(), row);
                let mut instructions = body.blocks.remove(&label)?;
                let sequel = body.sequel(instructions.last()?).map(String::from);
                instructions.truncate(instructions.len() - usize::from(sequel.is_some()));
                for text in instructions {
                    let text = body.with_usual_condition(&text).unwrap_or(text);
                    let line = match text.contains(FAILED_ASSERTION) {
                        true => FAILED_ASSERTION.into(),
                        false => self.renamed(&text, &mut body),
                    };
                    self.form.push(format!("{row}: {line}"));
                }
                let Some(next) = sequel else { break };
                label = next;
            }
        }
        // The text of a pure value is its name in the numbering.
        while let Some(value) = body.values.waiting.pop_front() {
            let line = match body.phis.remove(&value) {
                Some((block, text)) => self.phi(&block, &text, &mut body)?,
                None if value.starts_with('%') => continue,
                None => value.clone(),
            };
            (self.form).push(format!("%{} = {line}", body.values.of(&value)));
        }
        Some(())
    }

    fn phi(&mut self, block: &str, text: &str, body: &mut Body) -> Option<String> {
        let (head, list) = text.strip_suffix(" ]")?.split_once(" [ ")?;
        let mut incoming = BTreeMap::new();
        for pair in list.split(" ], [ ") {
            let (value, label) = pair.rsplit_once(", ")?;
            // A block that nothing leads to is in no row.
            incoming.extend(body.rows.get(label).map(|row| (*row, value)));
        }
        let mut line = format!("{} in {}", self.renamed(head, body), body.rows.get(block)?);
        for (row, value) in incoming {
            line += &format!(" [{row}: {}]", self.renamed(value, body));
        }
        Some(line)
    }

    fn write_global(&mut self, name: &str) -> Option<()> {
        let lines = self.globals[name].clone();
        if lines[0].starts_with("define ") {
            return self.write_function(name);
        }
        // What is declared, and what can be written, is known to others by its name.
        let is_anonymous =
            !name.starts_with('@') || lines[0].contains(" private unnamed_addr constant ");
        let line = self.renamed(lines[0], &mut Body::default());
        self.form.push(match is_anonymous {
            true => line,
            false => format!("{name} is {line}"),
        });
        Some(())
    }

    /// What the harness that starts at `entry` uses of the program, and what runs without being called.
    fn roots(&self, entry: &str) -> Option<BTreeSet<&'t str>> {
        let (entry, mut roots) = (format!("@{entry}"), BTreeSet::new());
        self.globals.get(entry.as_str())?;
        for (name, lines) in &self.globals {
            if name.starts_with(&entry) {
                let used = lines.iter().flat_map(|line| pieces(line));
                roots.extend(used.filter(|it| it.starts_with('@') && !it.starts_with(&entry)));
            } else if name.starts_with("@llvm.global_") || lines[0].contains(", section \"") {
                roots.insert(*name);
            }
        }
        // The two harnesses differ in their own texts, and in the precondition.
        roots.retain(|name| {
            let head = self.globals.get(name).map_or("declare", |lines| lines[0]);
            !head.starts_with("declare") && !head.contains(" = private ")
        });
        Some(roots)
    }
}

/// `text` is from [`promoted_text`](klee_module::combine::promoted_text). Gives `None` for a program
/// that this module cannot read in full.
pub(super) fn of(text: &str, entry: &str) -> Option<Vec<String>> {
    if ["blockaddress(", "\nmodule asm ", "\n%0 = type"]
        .iter()
        .any(|it| text.contains(it))
    {
        return None;
    }
    let mut program = Program {
        globals: lines::globals(text),
        met: Numbering::default(),
        form: Vec::new(),
    };
    for root in program.roots(entry)? {
        program.met.of(root);
        program.form.push(root.into());
    }
    while let Some(name) = program.met.waiting.pop_front() {
        program.write_global(&name)?;
    }
    Some(program.form)
}
