//! Laying out KQuery text.

use std::fmt::{self, Display, Write};

use klee_basic::Width;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Style;
use super::form::{Form, Item, Spelling};
use super::vocabulary::Operator;
use crate::Array;
use crate::text::QueryView;
use crate::text::names::Names;
use crate::text::sharing::Sharing;

/// Operands that would start beyond this column stay on their line, so that deep terms stay linear.
const MAX_INDENT: usize = 160;
const QUERY_OPENING: &str = "(query [";

enum Task<'a> {
    /// An item, and whether a constant there must state its width for want of a context.
    Item(Item<'a>, bool),
    /// The rest of an update list from this version on, aligned at a column.
    Writes(&'a Array, usize),
    Text(&'static str),
    Break(usize),
}

pub(super) struct Printer<'a, 'text> {
    style: &'text Style,
    spelling: Spelling,
    names: &'text Names<'a>,
    repeated: FxHashSet<Item<'a>>,
    labels: FxHashMap<Item<'a>, usize>,
    version_count: usize,
    text: String,
    /// The column at which the text ends.
    column: usize,
}

impl Write for Printer<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.column += text.len();
        self.text.write_str(text)
    }
}

impl<'a, 'text> Printer<'a, 'text> {
    pub fn new(
        query: QueryView<'a>,
        names: &'text Names<'a>,
        style: &'text Style,
        is_literal: bool,
    ) -> Self {
        let spelling = Spelling {
            joins_reads: style.multibyte_reads,
            is_literal,
        };
        let sharing = Sharing::find(query.terms().map(Item::Term), |item| {
            item.operands(spelling)
        });
        let (repeated, labels) = (sharing.repeated, FxHashMap::default());
        Self {
            style,
            spelling,
            names,
            repeated,
            labels,
            version_count: 0,
            text: String::new(),
            column: 0,
        }
    }

    pub fn term(mut self, item: Item<'a>) -> String {
        self.item(item, false);
        self.text
    }

    pub fn query(mut self, query: QueryView<'a>) -> String {
        // KLEE's lists sit one column to the right of their first element; ours match them.
        let list_column = QUERY_OPENING.len() + 1;
        self.put(QUERY_OPENING);
        self.column = list_column;
        self.list(query.constraints.iter().map(Item::Term), list_column);
        if query.constraints.is_empty() {
            self.put(" ")
        } else {
            self.break_line(QUERY_OPENING.len())
        }
        self.item(
            query.expression.map_or(Item::Number(1, 0), Item::Term),
            false,
        );
        if !query.wanted_terms.is_empty() || !query.wanted_arrays.is_empty() {
            self.put(" [");
            self.list(query.wanted_terms.iter().map(Item::Term), list_column);
        }
        if !query.wanted_arrays.is_empty() {
            self.break_line(QUERY_OPENING.len());
            self.put("[");
            self.list(
                query
                    .wanted_arrays
                    .iter()
                    .map(|array| Item::Version(array.root())),
                list_column,
            );
        }
        self.text + ")\n"
    }

    fn list(&mut self, items: impl Iterator<Item = Item<'a>>, column: usize) {
        for (position, item) in items.enumerate() {
            if position > 0 {
                self.break_line(column);
            }
            self.item(item, true);
        }
        self.put("]");
    }

    fn put(&mut self, text: impl Display) {
        write!(self, "{text}").expect("writing to a string cannot fail");
    }

    fn break_line(&mut self, column: usize) {
        if column > MAX_INDENT {
            return self.put(" ");
        }
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(' ', column));
        self.column = column;
    }

    fn item(&mut self, item: Item<'a>, needs_width: bool) {
        let mut tasks = vec![Task::Item(item, needs_width)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Item(item, needs_width) => self.start(item, needs_width, &mut tasks),
                Task::Writes(version, column) => self.writes(version, column, &mut tasks),
                Task::Text(text) => self.put(text),
                Task::Break(column) => self.break_line(column),
            }
        }
    }

    fn start(&mut self, item: Item<'a>, needs_width: bool, tasks: &mut Vec<Task<'a>>) {
        match item {
            Item::Number(width, value) => {
                return self.constant(width, value, value != 0, needs_width);
            }
            Item::Term(term) if let Some(value) = term.as_constant() => {
                return self.constant(value.width(), value, !value.is_zero(), needs_width);
            }
            Item::Version(array) if array.newest_write().is_none() => {
                return self.put(self.names.of(array));
            }
            _ => {}
        }
        let letter = if matches!(item, Item::Version(_)) {
            'U'
        } else {
            'N'
        };
        if let Some(&number) = self.labels.get(&item) {
            return self.put(format_args!("{letter}{number}"));
        }
        if self.repeated.contains(&item) {
            let number = if letter == 'U' {
                self.version_count
            } else {
                self.labels.len() - self.version_count
            };
            self.version_count += usize::from(letter == 'U');
            self.labels.insert(item, number);
            self.put(format_args!("{letter}{number}:"));
        }
        if let Item::Version(version) = item {
            self.put("[");
            tasks.push(Task::Writes(version, self.column));
        } else if let Some(form) = item.form(self.spelling) {
            self.form(&form, tasks);
        }
    }

    fn constant(&mut self, width: Width, value: impl Display, is_true: bool, needs_width: bool) {
        if width == 1 {
            self.put(is_true);
        } else if needs_width || self.style.all_const_widths {
            self.put(format_args!("(w{width} {value})"));
        } else {
            self.put(value);
        }
    }

    fn form(&mut self, form: &Form<'a>, tasks: &mut Vec<Task<'a>>) {
        self.put(format_args!("({}", form.operator.name()));
        let implies_width = !matches!(
            form.operator,
            Operator::Concat | Operator::ZExt | Operator::SExt
        );
        if form.width > 1 || !implies_width || self.style.all_widths {
            let prefix = if self.style.prefix_width { " w" } else { " " };
            self.put(format_args!(
                "{}{}",
                if self.style.width_as_arg { prefix } else { "" },
                form.width
            ));
        }
        if let Some(offset) = form.offset {
            self.put(format_args!(" {offset}"));
        }
        self.put(" ");
        let needs_widths = match form.operator {
            Operator::Compare(_) => form.operands.iter().all(|operand| operand.is_constant()),
            operator => !implies_width || operator == Operator::Extract,
        };
        let shares_line = match form.operands[..] {
            [index, Item::Version(_)] => self.is_atom(index) || self.repeated.contains(&index),
            _ => form.operands.iter().all(|operand| self.is_simple(*operand)),
        };
        tasks.push(Task::Text(")"));
        for (position, operand) in form.operands.iter().enumerate().rev() {
            tasks.push(Task::Item(*operand, needs_widths));
            if position > 0 {
                tasks.push(if shares_line {
                    Task::Text(" ")
                } else {
                    Task::Break(self.column)
                });
            }
        }
    }

    fn writes(&self, version: &'a Array, column: usize, tasks: &mut Vec<Task<'a>>) {
        let write = version
            .newest_write()
            .expect("an update list ends before its root");
        let (index, value, previous) = (
            Item::Term(&write.index),
            Item::Term(&write.value),
            Item::Version(&write.previous),
        );
        if write.previous.newest_write().is_none() || self.repeated.contains(&previous) {
            tasks.extend([Task::Item(previous, false), Task::Text("] @ ")]);
        } else {
            let gap = if self.is_simple(index) && self.is_simple(value) {
                Task::Text(" ")
            } else {
                Task::Break(column)
            };
            tasks.extend([Task::Writes(&write.previous, column), gap, Task::Text(",")]);
        }
        tasks.extend([
            Task::Item(value, false),
            Task::Text("="),
            Task::Item(index, false),
        ]);
    }

    /// Whether the item is printed as one word.
    fn is_atom(&self, item: Item<'a>) -> bool {
        item.is_constant()
            || matches!(item, Item::Version(array) if array.newest_write().is_none())
            || self.labels.contains_key(&item)
    }

    fn is_simple(&self, item: Item<'a>) -> bool {
        self.is_atom(item)
            || item.form(self.spelling).is_some_and(|form| {
                !matches!(form.operator, Operator::ReadLsb | Operator::ReadMsb)
                    && form.operands.iter().all(|operand| self.is_atom(*operand))
            })
    }
}
