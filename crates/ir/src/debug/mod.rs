//! What the debug information says of variables, types and inlined calls.
//!
//! Invariant: it is read from the module's text when a report asks, so a run that finds nothing
//! pays nothing for it.

mod text;
mod types;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use self::text::{Node, Offsets, Text, items, unquote};
pub use self::types::{Form, Member, SourceType};
use super::{FunctionId, GlobalId, Program, SiteId, SourceFile};

/// No chain of scopes, inlined calls or casts is followed further than this.
const LONGEST_CHAIN: usize = 256;
const MAKE_SYMBOLIC: &str = "@klee_make_symbolic(";
/// Each takes its input's name last.
const INTEGER_MAKERS: [&str; 2] = ["@klee_int(", "@klee_range("];

/// An index of the debug information, built on first use.
#[derive(Debug, Default)]
pub struct DebugInfo {
    offsets: OnceLock<Offsets>,
    /// The calls that make an input, by its name.
    makers: OnceLock<FxHashMap<Vec<u8>, Vec<SiteId>>>,
}

#[derive(Clone, Debug)]
pub struct Position {
    pub file: SourceFile,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub struct SourceFrame {
    /// As the linker knows it, if that differs.
    pub function: String,
    pub position: Position,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// `None` for a literal.
    pub name: Option<String>,
    pub position: Option<Position>,
}

struct Descriptions<'a> {
    program: &'a Program,
    index: &'a DebugInfo,
    text: Text<'a>,
}

impl Program {
    /// The instruction's place, then each call that it was inlined at.
    pub fn source_frames(&self, site: SiteId) -> Vec<SourceFrame> {
        Descriptions::new(self).frames(site)
    }

    /// The variable that the `alloca` at `site` makes.
    pub fn local_variable(&self, site: SiteId) -> Option<Variable> {
        Descriptions::new(self).local(site)
    }

    pub fn global_variable(&self, global: GlobalId) -> Option<Variable> {
        Descriptions::new(self).global(&self.globals[global].name)
    }

    /// The type of the `size` bytes that the input `name` was made in, if all its calls agree.
    pub fn input_type(&self, name: &[u8], size: u64) -> Option<SourceType> {
        Descriptions::new(self).input_type(name, size)
    }
}

impl<'a> Descriptions<'a> {
    fn new(program: &'a Program) -> Self {
        let index = &program.debug;
        let whole = program.assembly.as_str();
        let offsets = index.offsets.get_or_init(|| Offsets::new(whole));
        Self {
            program,
            index,
            text: Text { whole, offsets },
        }
    }

    /// The instruction's place, then each call that it was inlined at.
    fn frames(&self, site: SiteId) -> Vec<SourceFrame> {
        let mut lines = self.text.lines_from(self.program.sites[site].assembly_line);
        let first = lines.next();
        // An `invoke` and a `switch` go on over several lines.
        let is_continued = |line: &&str| {
            let rest = line.trim_start();
            line.starts_with("    ") && !rest.starts_with('#') || rest.starts_with(']')
        };
        let last = lines.take_while(is_continued).last().or(first);
        let location = last.and_then(|line| self.text.attached(line));
        let frame = |location: Node| {
            let scope = location.child("scope")?;
            let function = chain(Some(scope), "scope").find(|node| node.is("DISubprogram"))?;
            Some(SourceFrame {
                function: function.string("linkageName").or(function.string("name"))?,
                position: Position {
                    file: scope.file()?,
                    line: location.number("line")?,
                    column: location.number("column").unwrap_or(0),
                },
            })
        };
        chain(location, "inlinedAt").filter_map(frame).collect()
    }

    /// The variable that the `alloca` at `site` makes.
    fn local(&self, site: SiteId) -> Option<Variable> {
        let (register, _) = self.line(site)?.trim_start().split_once(" = alloca ")?;
        Some(variable(
            self.local_node(self.program.sites[site].function, register)?,
        ))
    }

    fn global(&self, name: &str) -> Option<Variable> {
        self.global_node(name).map(variable)
    }

    /// The type of the `size` bytes that the input `name` was made in, if all its calls agree.
    fn input_type(&self, name: &[u8], size: u64) -> Option<SourceType> {
        let calls = self.index.makers.get_or_init(|| self.makers()).get(name)?;
        let mut types = calls.iter().map(|&site| {
            let line = self.line(site)?;
            let Some((_, arguments)) = line.split_once(MAKE_SYMBOLIC) else {
                let form = Form::Integer { is_signed: true };
                return SourceType { bits: 32, form }.filling(size);
            };
            let function = self.program.sites[site].function;
            let mut operands = items(arguments).map(operand);
            let (pointer, length) = (operands.next()?, operands.next()?);
            // What has a computed size is a buffer, and not one number.
            let buffer = || {
                SourceType {
                    bits: 8,
                    form: Form::Character { is_signed: false },
                }
                .array_of(size.checked_mul(8)?)
            };
            (self.target_type(function, pointer, size))
                .or_else(|| length.starts_with('%').then(buffer)?)
        });
        let first = types.next()??;
        types
            .all(|other| other.as_ref() == Some(&first))
            .then_some(first)
    }

    fn line(&self, site: SiteId) -> Option<&'a str> {
        self.text
            .lines_from(self.program.sites[site].assembly_line)
            .next()
    }

    fn body(&self, function: FunctionId) -> impl Iterator<Item = &'a str> {
        let body = self.program.functions[function].body.as_ref();
        let lines = self
            .text
            .lines_from(body.map_or(0, |body| body.assembly_line));
        lines.take_while(|line| *line != "}").map(str::trim_start)
    }

    fn local_node(&self, function: FunctionId, register: &str) -> Option<Node<'a>> {
        self.body(function).find_map(|line| {
            let (record, arguments) = line.strip_prefix("#dbg_")?.split_once('(')?;
            let arguments: Vec<_> = items(arguments).collect();
            let (address, expression) = match record {
                "assign" => (arguments.get(4)?, arguments.get(2)?),
                _ => (arguments.first()?, arguments.get(2)?),
            };
            let is_whole = match record {
                "value" => *expression == "!DIExpression(DW_OP_deref)",
                _ => *expression == "!DIExpression()",
            };
            let is_meant = is_whole && operand(address) == register;
            self.text.node(arguments.get(1).filter(|_| is_meant)?)
        })
    }

    fn global_node(&self, name: &str) -> Option<Node<'a>> {
        let mut lines = (self.text.whole.lines()).take_while(|line| !line.starts_with("define "));
        let line = lines.find(|line| {
            let definition = line
                .strip_prefix('@')
                .and_then(|line| line.split_once(" = "));
            definition.is_some_and(|(defined, _)| unquote(defined) == name)
        })?;
        self.text.attached(line)?.child("var")
    }

    fn makers(&self) -> FxHashMap<Vec<u8>, Vec<SiteId>> {
        let globals = self.program.globals.iter();
        let strings: FxHashMap<_, _> = globals
            .filter_map(|global| {
                Some((
                    global.name.as_str(),
                    global.initialiser.as_ref()?.runs.first()?,
                ))
            })
            .collect();
        let mut makers = FxHashMap::<_, Vec<_>>::default();
        let input_name = |line: &str| {
            let call = &line[line.find("@klee_")?..];
            let mut callees = INTEGER_MAKERS.iter().chain([&MAKE_SYMBOLIC]);
            let arguments = callees.find_map(|callee| call.strip_prefix(callee))?;
            let (_, bytes) = strings.get(operand(items(arguments).last()?).strip_prefix('@')?)?;
            Some(bytes.split(|byte| *byte == 0).next()?.to_vec())
        };
        for site in self.program.sites.indices() {
            if let Some(name) = self.line(site).and_then(input_name) {
                makers.entry(name).or_default().push(site);
            }
        }
        makers
    }

    /// Of the `size` bytes at `pointer`: a variable's address, or the value of a pointer variable.
    fn target_type(&self, function: FunctionId, pointer: &str, size: u64) -> Option<SourceType> {
        let declared = |address: &str| match address.strip_prefix('@') {
            Some(name) => self.global_node(&unquote(name))?.child("type"),
            None => self.local_node(function, address)?.child("type"),
        };
        if let Some(node) = declared(pointer) {
            return types::read(node)?.filling(size);
        }
        let definition = (self.body(function))
            .find_map(|line| line.strip_prefix(pointer)?.strip_prefix(" = "))?;
        if let Some(rest) = definition.strip_prefix("alloca i") {
            let (bits, form) = (items(rest).next()?.parse().ok()?, Form::Word);
            return (bits == size.checked_mul(8)?).then_some(SourceType { bits, form });
        }
        let parts: Vec<_> = items(definition)
            .filter(|part| !part.starts_with('!'))
            .collect();
        let source = declared(operand(parts.get(1)?))?;
        if definition.starts_with("load ptr") {
            let target = types::underlying(source)?.child("baseType")?;
            return types::read(target)?.filling(size);
        }
        let is_decay = definition.starts_with("getelementptr ")
            && parts[2..].iter().all(|index| operand(index) == "0");
        let array = types::read(source).filter(|ty| matches!(ty.form, Form::Array(_)));
        array.filter(|_| is_decay)?.filling(size)
    }
}

fn chain<'a>(first: Option<Node<'a>>, key: &'static str) -> impl Iterator<Item = Node<'a>> {
    std::iter::successors(first, move |node| node.child(key)).take(LONGEST_CHAIN)
}

/// `%4` of `ptr noundef %4`.
fn operand(typed: &str) -> &str {
    typed.rsplit(' ').next().unwrap_or(typed)
}

fn variable(node: Node) -> Variable {
    let position = node.file().zip(node.number("line"));
    Variable {
        name: node.string("name"),
        position: position.map(|(file, line)| Position {
            file,
            line,
            column: 0,
        }),
    }
}
