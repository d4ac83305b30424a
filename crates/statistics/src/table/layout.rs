//! Turns a table into lines, as a [`Format`] describes.

use klee_support::records::run_stats::Number;
use unicode_width::UnicodeWidthStr;

use super::formats::{Cells, Format, Row, Rule};
use super::{Cell, Table};

/// A column is this much wider than its heading, at least.
const HEADING_MARGIN: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alignment {
    Left,
    Centre,
    Right,
}

struct Column {
    /// The heading comes first.
    texts: Vec<String>,
    width: usize,
    alignment: Alignment,
}

impl Format {
    pub fn render(&self, table: &Table) -> String {
        let total = table.total.as_ref().filter(|_| self.has_total);
        let rows: Vec<_> = table.rows.iter().chain(total).collect();
        let columns: Vec<_> = (0..)
            .zip(&table.headings)
            .map(|(index, heading)| self.column(heading, rows.iter().map(|row| &row[index])))
            .collect();
        let mut lines = vec![
            self.rule(self.above, &columns),
            Some(self.line(self.heading, &columns, 0)),
            self.rule(self.below_heading, &columns),
        ];
        for number in 1..=rows.len() {
            if number > 1 {
                lines.push(self.rule(self.between_rows, &columns));
            }
            if number > table.rows.len() {
                lines.push(self.rule(self.above_total, &columns));
            }
            lines.push(Some(self.line(self.row, &columns, number)));
        }
        lines.push(self.rule(self.below, &columns));
        lines
            .into_iter()
            .flatten()
            .map(|line| line + "\n")
            .collect()
    }

    fn column<'a>(&self, heading: &str, cells: impl Iterator<Item = &'a Cell> + Clone) -> Column {
        let is_numeric = cells.clone().any(|cell| matches!(cell, Cell::Number(_)));
        let has_decimals = self.cells != Cells::AllCentred
            && cells
                .clone()
                .any(|cell| matches!(cell, Cell::Number(Number::Real(_))));
        let escape = |text: &str| match self.escape.comes_before_padding() {
            true => self.escape.apply(text),
            false => text.to_owned(),
        };
        let texts = cells.map(|cell| match cell {
            Cell::Text(text) => escape(text),
            Cell::Number(number) if has_decimals => format!("{:.2}", number.as_f64()),
            other => other.in_full(),
        });
        let texts: Vec<_> = std::iter::once(escape(heading)).chain(texts).collect();
        let widest = texts.iter().map(|text| text.width()).max().unwrap_or(0);
        Column {
            width: match self.cells {
                Cells::Unpadded => 0,
                Cells::AllCentred => widest,
                _ => widest.max(texts[0].width() + HEADING_MARGIN),
            },
            alignment: match self.cells {
                Cells::AllLeft => Alignment::Left,
                Cells::AllCentred => Alignment::Centre,
                _ if is_numeric => Alignment::Right,
                Cells::TextLeft => Alignment::Left,
                _ => Alignment::Centre,
            },
            texts,
        }
    }

    fn line(&self, [open, separator, close]: Row, columns: &[Column], number: usize) -> String {
        let mut line = String::new();
        for (index, column) in columns.iter().enumerate() {
            let alignment = self.alignments[usize::from(column.alignment == Alignment::Right)];
            line += &if index == 0 { open } else { separator }.replace("{align}", alignment);
            let text = &column.texts[number];
            let spare = column.width.saturating_sub(text.width());
            let before = match column.alignment {
                Alignment::Left => 0,
                Alignment::Centre => spare / 2,
                Alignment::Right => spare,
            };
            line += &" ".repeat(before + self.padding);
            match self.escape.comes_before_padding() {
                true => line += text,
                false => line += &self.escape.apply(text),
            }
            line += &" ".repeat(spare - before + self.padding);
            if index == 0 && number > 0 {
                line += self.after_first_cell;
            }
        }
        line += close;
        if self.trims_lines {
            line.truncate(line.trim_end().len());
        }
        line
    }

    fn rule(&self, rule: Rule, columns: &[Column]) -> Option<String> {
        let width = |column: &Column| column.width + 2 * self.padding;
        let join = |part: &dyn Fn(&Column) -> String, separator: &str| {
            Vec::from_iter(columns.iter().map(part)).join(separator)
        };
        let pick =
            |column: &Column, [left, centre, right]: [&'static str; 3]| match column.alignment {
                Alignment::Left => left,
                Alignment::Centre => centre,
                Alignment::Right => right,
            };
        Some(match rule {
            Rule::None => return None,
            Rule::Drawn([left, fill, crossing, right]) => [
                left,
                &join(&|column| fill.repeat(width(column)), crossing),
                right,
            ]
            .concat(),
            Rule::Marked([left, fill, crossing, right]) => {
                let marked = |column: &Column| {
                    let (first, last) = (
                        pick(column, [":", ":", fill]),
                        pick(column, [fill, ":", ":"]),
                    );
                    [first, &fill.repeat(width(column) - 2), last].concat()
                };
                [left, &join(&marked, crossing), right].concat()
            }
            Rule::Text(text) => {
                let letter = |column: &Column| pick(column, ["l", "c", "r"]).to_owned();
                let sized =
                    |column: &Column| format!("{}{}", pick(column, ["<", "^", ">"]), width(column));
                text.replace("{columns}", &join(&letter, ""))
                    .replace("{widths}", &join(&sized, ","))
            }
        })
    }
}
