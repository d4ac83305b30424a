//! The formats, as data.

use super::escape::Escape;

/// What opens a row, parts its cells and closes it. In markup, `{align}` stands for the alignment
/// of the cell that follows, in the words of [`Format::alignments`].
pub type Row = [&'static str; 3];

#[derive(Clone, Copy)]
pub enum Rule {
    None,
    /// The left end, the filling, the crossing and the right end.
    Drawn([&'static str; 4]),
    /// A drawn rule with colons where the columns are aligned.
    Marked([&'static str; 4]),
    /// Literal text, in which `{columns}` stands for LaTeX's column letters and `{widths}` for
    /// AsciiDoc's.
    Text(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cells {
    /// Text is centred, and numbers go to the right with two decimals.
    Usual,
    TextLeft,
    AllLeft,
    /// Cells are centred, with all their digits and no room to spare beside a heading.
    AllCentred,
    Unpadded,
}

#[derive(Clone, Copy)]
pub struct Format {
    name: &'static str,
    pub above: Rule,
    pub heading: Row,
    pub below_heading: Rule,
    pub row: Row,
    pub between_rows: Rule,
    pub above_total: Rule,
    pub below: Rule,
    /// The spaces on each side of a cell.
    pub padding: usize,
    pub cells: Cells,
    pub escape: Escape,
    /// The markup of the alignment for text, and for numbers.
    pub alignments: [&'static str; 2],
    pub has_total: bool,
    pub trims_lines: bool,
    /// Follows the first cell of each row below the heading.
    pub after_first_cell: &'static str,
}

impl Format {
    pub fn names() -> impl Iterator<Item = &'static str> {
        FORMATS.iter().map(|format| format.name)
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }
}

const fn rows(name: &'static str, row: Row, padding: usize) -> Format {
    Format {
        name,
        above: Rule::None,
        heading: row,
        below_heading: Rule::None,
        row,
        between_rows: Rule::None,
        above_total: Rule::None,
        below: Rule::None,
        padding,
        cells: Cells::Usual,
        escape: Escape::Plain,
        alignments: ["center", "right"],
        has_total: true,
        trims_lines: true,
        after_first_cell: "",
    }
}

/// A side, and the rules above, below the heading, between the rows and below.
type Lines = (&'static str, [[&'static str; 4]; 4]);

const fn outline(name: &'static str, (side, [above, heading, _, below]): Lines) -> Format {
    Format {
        above: Rule::Drawn(above),
        below_heading: Rule::Drawn(heading),
        below: Rule::Drawn(below),
        ..rows(name, [side; 3], 1)
    }
}

const fn grid(name: &'static str, lines: Lines) -> Format {
    Format {
        between_rows: Rule::Drawn(lines.1[2]),
        ..outline(name, lines)
    }
}

const fn wiki(name: &'static str, heading: Row, row: Row) -> Format {
    Format {
        heading,
        escape: Escape::Wiki,
        ..rows(name, row, 1)
    }
}

const fn latex(name: &'static str, [above, below_heading, below]: [&'static str; 3]) -> Format {
    Format {
        above: Rule::Text(above),
        below_heading: Rule::Text(below_heading),
        below: Rule::Text(below),
        escape: Escape::Latex,
        ..rows(name, ["", "&", r"\\"], 1)
    }
}

const BARS: Row = ["|"; 3];
const SPACES: Row = ["", "  ", ""];
const DASHES: [&str; 4] = ["+", "-", "+", "+"];
const KLEE_RULE: Rule = Rule::Drawn(["-"; 4]);
const RST_RULE: Rule = Rule::Drawn(["", "=", "  ", ""]);
const ORG_RULE: Rule = Rule::Drawn(["|", "-", "+", "|"]);
const LIGHT_RULE: [&str; 4] = ["├", "─", "┼", "┤"];
const HEAVY_RULE: [&str; 4] = ["┣", "━", "╋", "┫"];
const DOUBLE_RULE: [&str; 4] = ["╠", "═", "╬", "╣"];

#[rustfmt::skip]
mod lines {
    use super::{DASHES, DOUBLE_RULE, HEAVY_RULE, LIGHT_RULE, Lines};

    pub const ASCII: Lines = ("|", [DASHES, ["+", "=", "+", "+"], DASHES, DASHES]);
    pub const LIGHT: Lines = ("│", [["┌", "─", "┬", "┐"], LIGHT_RULE, LIGHT_RULE, ["└", "─", "┴", "┘"]]);
    pub const ROUNDED: Lines = ("│", [["╭", "─", "┬", "╮"], LIGHT_RULE, LIGHT_RULE, ["╰", "─", "┴", "╯"]]);
    pub const HEAVY: Lines = ("┃", [["┏", "━", "┳", "┓"], HEAVY_RULE, HEAVY_RULE, ["┗", "━", "┻", "┛"]]);
    pub const MIXED: Lines = ("│", [["┍", "━", "┯", "┑"], ["┝", "━", "┿", "┥"], LIGHT_RULE, ["┕", "━", "┷", "┙"]]);
    pub const DOUBLE: Lines = ("║", [["╔", "═", "╦", "╗"], DOUBLE_RULE, DOUBLE_RULE, ["╚", "═", "╩", "╝"]]);
    pub const FANCY: Lines = ("│", [["╒", "═", "╤", "╕"], ["╞", "═", "╪", "╡"], LIGHT_RULE, ["╘", "═", "╧", "╛"]]);
}

const CSV: Format = Format {
    cells: Cells::Unpadded,
    escape: Escape::Csv,
    has_total: false,
    ..rows("csv", ["", ",", ""], 0)
};

const HTML: Format = Format {
    above: Rule::Text("<table>\n<thead>"),
    heading: [
        r#"<tr><th style="text-align: {align};">"#,
        r#"</th><th style="text-align: {align};">"#,
        "</th></tr>",
    ],
    below_heading: Rule::Text("</thead>\n<tbody>"),
    row: [
        r#"<tr><td style="text-align: {align};">"#,
        r#"</td><td style="text-align: {align};">"#,
        "</td></tr>",
    ],
    below: Rule::Text("</tbody>\n</table>"),
    escape: Escape::Html,
    ..rows("html", BARS, 0)
};

const LATEX: Format = latex(
    "latex",
    [
        "\\begin{tabular}{{columns}}\n\\hline",
        "\\hline",
        "\\hline\n\\end{tabular}",
    ],
);

#[rustfmt::skip]
static FORMATS: &[Format] = &[
    Format { above: KLEE_RULE, below_heading: KLEE_RULE, above_total: KLEE_RULE, below: KLEE_RULE, ..rows("klee", BARS, 0) },
    CSV,
    Format { name: "readable-csv", cells: Cells::TextLeft, ..CSV },
    Format { below_heading: Rule::Drawn(["", "-", "  ", ""]), ..rows("simple", SPACES, 0) },
    rows("plain", SPACES, 0),
    grid("grid", lines::ASCII),
    grid("simple_grid", lines::LIGHT),
    grid("rounded_grid", lines::ROUNDED),
    grid("heavy_grid", lines::HEAVY),
    grid("mixed_grid", lines::MIXED),
    grid("double_grid", lines::DOUBLE),
    grid("fancy_grid", lines::FANCY),
    Format { below_heading: Rule::Marked(["+", "=", "+", "+"]), cells: Cells::AllLeft, ..grid("colon_grid", lines::ASCII) },
    outline("outline", lines::ASCII),
    outline("simple_outline", lines::LIGHT),
    outline("rounded_outline", lines::ROUNDED),
    outline("heavy_outline", lines::HEAVY),
    outline("mixed_outline", lines::MIXED),
    outline("double_outline", lines::DOUBLE),
    outline("fancy_outline", lines::FANCY),
    Format { below_heading: Rule::Drawn(["|", "-", "|", "|"]), ..wiki("github", BARS, BARS) },
    Format { below_heading: Rule::Marked(["|", "-", "|", "|"]), ..wiki("pipe", BARS, BARS) },
    Format { below_heading: ORG_RULE, ..wiki("orgtbl", BARS, BARS) },
    wiki("jira", ["||"; 3], BARS),
    Format { below_heading: Rule::Drawn(["", "-", "+", ""]), ..rows("presto", ["", "|", ""], 1) },
    Format { cells: Cells::AllCentred, ..outline("pretty", ("|", [DASHES; 4])) },
    Format { below_heading: ORG_RULE, ..outline("psql", lines::ASCII) },
    Format { above: RST_RULE, below_heading: RST_RULE, below: RST_RULE, ..rows("rst", SPACES, 0) },
    Format {
        above: Rule::Text("{| class=\"wikitable\" style=\"text-align: left;\"\n|+ <!-- caption -->\n|-"),
        below_heading: Rule::Text("|-"),
        between_rows: Rule::Text("|-"),
        below: Rule::Text("|}"),
        ..wiki(
            "mediawiki",
            [r#"! style="text-align: {align};"|"#, r#"!! style="text-align: {align};"|"#, ""],
            [r#"| style="text-align: {align};"|"#, r#"|| style="text-align: {align};"|"#, ""],
        )
    },
    wiki(
        "moinmoin",
        [r#"||<style="text-align: {align};"> '''"#, r#"''' ||<style="text-align: {align};"> '''"#, "''' ||"],
        [r#"||<style="text-align: {align};"> "#, r#" ||<style="text-align: {align};"> "#, " ||"],
    ),
    wiki("youtrack", ["|| ", " || ", " ||"], ["| ", " | ", " |"]),
    HTML,
    Format { name: "unsafehtml", escape: Escape::Plain, ..HTML },
    LATEX,
    Format { name: "latex_raw", escape: Escape::Plain, ..LATEX },
    latex("latex_booktabs", ["\\begin{tabular}{{columns}}\n\\toprule", "\\midrule", "\\bottomrule\n\\end{tabular}"]),
    latex("latex_longtable", ["\\begin{longtable}{{columns}}\n\\hline", "\\hline\n\\endhead", "\\hline\n\\end{longtable}"]),
    rows("tsv", ["", "\t", ""], 0),
    Format { alignments: ["=", ">"], after_first_cell: " ", ..wiki("textile", ["|_. ", "|_.", "|"], ["|{align}.", "|{align}.", "|"]) },
    Format {
        above: Rule::Text("[cols=\"{widths}\",options=\"header\"]\n|===="),
        below: Rule::Text("|===="),
        trims_lines: false,
        ..wiki("asciidoc", ["|", "|", ""], ["|", "|", ""])
    },
];
