//! Feeds a log's queries and their recorded answers to the solver's audit.

use klee_expr::Terms;
use klee_expr::kquery::Statement;
use klee_solver::Audit;

use crate::input::Statements;
use crate::recorded::Recorded;

/// Reports each fault on standard error, and returns whether there was none.
pub fn audit(statements: &mut Statements, terms: &Terms, audit: &mut Audit) -> bool {
    let mut is_right = true;
    let mut statements = statements.peekable();
    while let Some((number, statement)) = statements.next() {
        let Statement::Query(query) = statement else {
            continue;
        };
        let mut recorded = None;
        while let Some((next, Statement::Comment(comment))) = statements.peek()
            && *next == number + 1
        {
            recorded = recorded.or_else(|| Recorded::parse(comment)?.has_counterexample());
            statements.next();
        }
        for fault in audit.check(&query.constraints, &terms.not(&query.expression), recorded) {
            eprintln!("kleaver: query {number}: {fault}");
            is_right = false;
        }
    }
    is_right
}
