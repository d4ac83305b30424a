//! A finding in words, and as a compiler would show it on a terminal.
//!
//! Invariant: the only control characters in a rendering are its own line ends and colours.

use unicode_width::UnicodeWidthStr;

use super::finding::{Access, Excerpt, Finding, Frame, Note, Object, Operation, Storage};
use crate::text::printable;

const NULL_PAGE_SIZE: u64 = 4096;
const SHOWN_INPUTS: usize = 20;
const SHOWN_OUTPUT_LINES: usize = 10;
const TAB: &str = "    ";

const RED: &str = "\x1b[1;31m";
const BLUE: &str = "\x1b[1;34m";
const BOLD: &str = "\x1b[1m";
const DIM: &str = "\x1b[2m";
const RESET: &str = "\x1b[0m";

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

impl Object {
    fn noun(&self) -> &'static str {
        match self.storage {
            Storage::Local => "local",
            Storage::Global => "global",
            Storage::Constant => "constant",
            Storage::Heap => "heap block",
            Storage::Process => "start-up object",
        }
    }

    /// The object in words, such as "`buffer` (8 bytes)" or "a heap block of 8 bytes".
    fn title(&self) -> String {
        match &self.name {
            Some(name) => format!("`{name}` ({})", bytes(self.size)),
            None => format!("a {} of {}", self.noun(), bytes(self.size)),
        }
    }

    fn history(&self) -> impl Iterator<Item = Note> {
        let subject = match &self.name {
            Some(name) => format!("the {} `{name}`", self.noun()),
            None => format!("the {}", self.noun()),
        };
        let made = match (self.storage, &self.name) {
            (Storage::Constant, None) => "is defined",
            (Storage::Heap, _) | (_, None) => "was allocated",
            _ => "is declared",
        };
        let events = [
            (made, self.allocated.clone()),
            ("was freed", self.freed.clone()),
        ];
        events.into_iter().filter_map(move |(event, source)| {
            Some(Note {
                text: format!("{subject} {event} here"),
                source: Some(source?),
            })
        })
    }
}

impl Access {
    fn describe(&self, object: Option<&Object>) -> String {
        let size = self
            .size
            .map(|size| format!(" of {}", bytes(size)))
            .unwrap_or_default();
        let what = match self.operation {
            Operation::Read => format!("read{size} at"),
            Operation::Write => format!("write{size} at"),
            Operation::Use => "pointer to".to_owned(),
        };
        match (object.zip(self.offset), self.address) {
            (Some((object, offset)), _) => format!("{what} offset {offset} of {}", object.title()),
            (None, None) => format!("{what} an object that no longer exists"),
            (None, Some(0)) => format!("{what} the null address"),
            (None, Some(offset @ ..NULL_PAGE_SIZE)) => format!("{what} offset {offset} from null"),
            (None, Some(address)) => format!("{what} {address:#x}, in no live object"),
        }
    }
}

impl Finding {
    /// What happened to which object, if the message does not say it all.
    pub fn label(&self) -> Option<String> {
        match (&self.access, &self.object) {
            (Some(access), object) => Some(access.describe(object.as_ref())),
            (None, object) => object.as_ref().map(Object::title),
        }
    }

    /// The object's history, then the notes.
    pub fn remarks(&self) -> Vec<Note> {
        // A leak is reported at its allocation.
        let is_elsewhere = |note: &Note| {
            let places =
                [&note.source, &self.source].map(|source| source.as_ref().map(|at| &at.place));
            self.access.is_some() || places[0] != places[1]
        };
        let history = self
            .object
            .iter()
            .flat_map(Object::history)
            .filter(is_elsewhere);
        history.chain(self.notes.iter().cloned()).collect()
    }

    /// What goes below the line with its message.
    pub fn render(&self, is_coloured: bool) -> String {
        let remarks = self.remarks();
        let excerpts = self
            .source
            .iter()
            .chain(remarks.iter().flat_map(|note| &note.source));
        let last_lines =
            excerpts.map(|source| u64::from(source.first_line) + source.lines.len() as u64);
        let mut page = Page {
            text: String::new(),
            gutter: last_lines
                .max()
                .unwrap_or(0)
                .saturating_sub(1)
                .to_string()
                .len()
                .max(2),
            is_coloured,
        };
        let label = self.label();
        match (&self.source, &label) {
            (Some(source), _) => page.excerpt(source, Some(label.as_deref().unwrap_or_default())),
            (None, Some(label)) => page.heading("access", label),
            (None, None) => {}
        }
        for note in &remarks {
            page.heading("note", &note.text);
            if let Some(source) = &note.source {
                page.excerpt(source, None);
            }
        }
        page.stack(&self.stack);
        page.inputs(self);
        page.output(&self.output);
        if let Some(commands) = &self.commands {
            page.heading("reproduce", &commands.reproduce);
            page.heading("debug", &commands.debug);
        }
        page.text
    }
}

struct Page {
    text: String,
    /// The width of a line number.
    gutter: usize,
    is_coloured: bool,
}

fn shown(source: &str) -> String {
    printable(&source.replace('\t', TAB))
}

impl Page {
    fn paint(&self, colour: &str, text: &str) -> String {
        match self.is_coloured {
            true => format!("{colour}{text}{RESET}"),
            false => text.to_owned(),
        }
    }

    /// `mark` follows the margin, in which `number` stands.
    fn row(&mut self, number: &str, mark: &str, text: &str) {
        let margin = self.paint(BLUE, &format!("{number:>0$}{mark}", self.gutter + 1));
        self.text += format!("{margin} {text}").trim_end();
        self.text.push('\n');
    }

    fn item(&mut self, text: &str) {
        self.text += &format!("{:1$}{text}\n", "", self.gutter + 6);
    }

    fn heading(&mut self, word: &str, text: &str) {
        let mut lines = text.lines().map(shown);
        let word = self.paint(BOLD, &format!("{word}:"));
        self.row(
            "",
            " =",
            &format!("{word} {}", lines.next().unwrap_or_default()),
        );
        lines.for_each(|line| self.item(&line));
    }

    /// Points into the line if there is a `label`.
    fn excerpt(&mut self, source: &Excerpt, label: Option<&str>) {
        self.row("", "-->", &printable(&source.place.to_string()));
        for (number, line) in (u64::from(source.first_line)..).zip(&source.lines) {
            self.row(&number.to_string(), " |", &shown(line));
            if let Some(label) = label.filter(|_| number == u64::from(source.place.line)) {
                let (before, token, _) = source.split(line);
                let carets = "^".repeat(shown(token).width().max(1));
                let pointer = self.paint(RED, format!("{carets} {}", printable(label)).trim_end());
                self.row(
                    "",
                    " |",
                    &format!("{:1$}{pointer}", "", shown(before).width()),
                );
            }
        }
        if let Some(label) = label.filter(|label| source.lines.is_empty() && !label.is_empty()) {
            self.heading("access", label);
        }
    }

    fn stack(&mut self, frames: &[Frame]) {
        if !frames.is_empty() {
            self.heading("stack", "");
        }
        for repeats in frames.chunk_by(|a, b| a == b) {
            let frame = &repeats[0];
            let mut line = printable(&frame.function);
            match &frame.place {
                _ if frame.is_library => line = self.paint(DIM, &format!("{line} (library)")),
                Some(place) => line += &format!(" at {}", printable(&place.to_string())),
                None => {}
            }
            if repeats.len() > 1 {
                line += &format!(" ({} times)", repeats.len());
            }
            self.item(&line);
        }
    }

    fn output(&mut self, output: &str) {
        let hidden = output.lines().count().saturating_sub(SHOWN_OUTPUT_LINES);
        match hidden {
            _ if output.is_empty() => {}
            0 => self.heading("output", ""),
            _ => self.heading("output", "its last lines; summary.json has more"),
        }
        for line in output.lines().skip(hidden) {
            self.item(&shown(line));
        }
    }

    fn inputs(&mut self, finding: &Finding) {
        if finding.inputs.is_empty() {
            return;
        }
        self.heading("input", &finding.test_file().unwrap_or_default());
        for input in finding.inputs.iter().take(SHOWN_INPUTS) {
            self.item(&printable(&format!("{} = {}", input.name, input.value)));
        }
        if finding.inputs.len() > SHOWN_INPUTS {
            self.item(&format!("and {} more", finding.inputs.len() - SHOWN_INPUTS));
        }
    }
}
