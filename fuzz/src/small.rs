//! Path files, time spans and a solver's replies.

use std::time::Duration;

use klee_cli::TimeSpan;
use klee_expr::smtlib;
use klee_support::path_file;

use crate::{Target, in_bounded_memory, refused};

pub const PATH_FILE: Target = Target {
    name: "path_file",
    check: check_path_file,
    seeds: || vec![path_file::to_bytes([true, false, false, true])],
};

pub const SOLVER_REPLY: Target = Target {
    name: "solver_reply",
    check: check_solver_reply,
    seeds: || vec![reply(&[0, 5, 200, 255]).into_bytes()],
};

pub const TIME_SPAN: Target = Target {
    name: "time_span",
    check: check_time_span,
    seeds: || vec![b"2.5".into(), b"1h2min3s4ms5us6ns".into()],
};

fn check_path_file(input: &[u8]) -> bool {
    let sides = match in_bounded_memory(input, 8, || path_file::parse(input)) {
        Ok(sides) => sides,
        Err(error) => return refused(error),
    };
    let digits = input.iter().filter(|byte| byte.is_ascii_digit());
    assert!(digits.map(|digit| *digit == b'1').eq(sides.iter().copied()));
    assert_eq!(
        path_file::parse(&path_file::to_bytes(sides.clone())),
        Ok(sides)
    );
    true
}

/// A solver's reply with these values, in each of the three notations in turn.
fn reply(values: &[u8]) -> String {
    let line = |(index, value): (usize, &u8)| {
        let value = match index % 3 {
            0 => format!("#x{value:02x}"),
            1 => format!("#b{value:08b}"),
            _ => format!("(_ bv{value} 8)"),
        };
        format!("(((select x (_ bv{index} 32)) {value}))\n")
    };
    values.iter().enumerate().map(line).collect()
}

fn check_solver_reply(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let values: Vec<_> = in_bounded_memory(input, 2, || smtlib::byte_values(&text).collect());
    assert!(smtlib::byte_values(&reply(&values)).eq(values.iter().copied()));
    !values.is_empty()
}

fn check_time_span(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let Ok(TimeSpan(span)) = text.parse() else {
        return false;
    };
    let again = format!("{}s{}ns", span.as_secs(), span.subsec_nanos());
    assert_eq!(again.parse().ok(), Some(TimeSpan(span)));
    if text.ends_with(char::is_alphabetic) {
        let twice = text.repeat(2).parse().ok();
        assert_eq!(twice, Duration::checked_add(span, span).map(TimeSpan));
    }
    true
}
