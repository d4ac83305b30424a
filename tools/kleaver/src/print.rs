//! Reprints the statements without solving anything.

use std::io::{self, Write};

use klee_expr::kquery::{self, Statement};
use klee_expr::smtlib;
use klee_queries::Statements;

use crate::options::{Builder, Options};

pub fn as_kquery(
    statements: &mut Statements,
    options: &Options,
    output: &mut impl Write,
) -> io::Result<()> {
    let style = options.solver.kquery_style();
    for (number, statement) in statements {
        match statement {
            Statement::Array { name, array } => {
                write!(output, "{}", kquery::declaration(&name, &array, &style))?;
            }
            Statement::Query(query) => {
                let text = kquery::bare_query(&query, &style);
                write!(output, "# Query {}\n{text}", number + 1)?;
            }
            Statement::Comment(_) => {}
        }
    }
    Ok(())
}

pub fn as_smtlib(
    statements: &mut Statements,
    options: &Options,
    output: &mut impl Write,
) -> io::Result<()> {
    let style = smtlib::Style {
        literal_reads: options.builder == Builder::Default,
        ..options.solver.smtlib_style()
    };
    for (number, statement) in statements {
        if let Statement::Query(query) = statement {
            let gap = if number == 0 { "" } else { "\n" };
            let script = smtlib::query(&query, &style);
            write!(output, "{gap};SMTLIBv2 Query {number}\n{script}")?;
        }
    }
    Ok(())
}
