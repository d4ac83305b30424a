//! Printing and reading KQuery.

use std::io::{self, Read};

use klee_expr::kquery::{self, ParseError, Parser, Statement, Style, SyntaxError};
use klee_expr::{Query, Terms};

use crate::properties::for_random_terms;
use crate::rewrites::parse;

const LAID_OUT: &str = "\
array b[4] : w32 -> w8 = symbolic
array x[8] : w32 -> w8 = symbolic
array z[2] : w32 -> w8 = [1 255]
(query [(Eq false
             (Eq 0
                 N0:(ReadLSB w32 0 x)))
         (Slt N0 0)
         (Eq (Read w8 N0 U0:[1=2, N0=(Read w8 1 b)] @ z)
             (Read w8 (Add w32 1
                               (ReadMSB w32 4 x))
                      [3=4] @ U0))
         (Extract 3 (Concat w16 (w8 3) (Read w8 2 b)))]
        false [(AShr w32 N0 N0)
         (w8 1)]
        [x
         b])
";

fn queries(terms: &Terms, text: &[u8]) -> Vec<Result<Query, SyntaxError>> {
    let results = Parser::new(terms, text).filter_map(|statement| match statement {
        Ok(Statement::Query(query)) => Some(Ok(query)),
        Ok(_) => None,
        Err(ParseError::Syntax(error)) => Some(Err(*error)),
        Err(ParseError::Io(error)) => panic!("{error}"),
    });
    results.collect()
}

fn only_query(terms: &Terms, text: &str) -> Query {
    match &queries(terms, text.as_bytes())[..] {
        [Ok(query)] => query.clone(),
        other => panic!("{text}\n{other:?}"),
    }
}

#[test]
fn text_is_laid_out_as_klee_does() {
    let query = only_query(&Terms::new().verbatim(), LAID_OUT);
    assert_eq!(kquery::query(&query, &Style::default()), LAID_OUT);
    assert_eq!(
        kquery::path_condition(&[], &Style::default()),
        "(query [] false)\n"
    );
}

#[test]
fn conditions_take_the_forms_that_klee_can_solve_unless_reprinted() {
    let text = "(query [] (Not (Extract 0 (Concat w9 true (w8 1)))))";
    let query = only_query(&Terms::new().verbatim(), text);
    assert_eq!(
        kquery::bare_query(&query, &Style::default()).trim_end(),
        text
    );
    assert_eq!(
        query
            .expression
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        "(Eq false (Extract 0 (Or w9 (Shl w9 (ZExt w9 true) 8) (ZExt w9 (w8 1)))))"
    );
}

#[test]
fn styles_change_the_spelling() {
    let text = "array x[2] : w32 -> w8 = symbolic (query [] (Eq 5 (ReadLSB w16 0 x)))";
    let term = only_query(&Terms::new(), text).expression;
    let usual = Style::default;
    let cases = [
        (
            Style {
                multibyte_reads: false,
                ..usual()
            },
            "(Eq 5 (Concat w16 (Read w8 1 x) (Read w8 0 x)))",
        ),
        (
            Style {
                all_widths: true,
                ..usual()
            },
            "(Eq w1 5 (ReadLSB w16 0 x))",
        ),
        (
            Style {
                all_const_widths: true,
                ..usual()
            },
            "(Eq (w16 5) (ReadLSB w16 (w32 0) x))",
        ),
        (
            Style {
                prefix_width: false,
                ..usual()
            },
            "(Eq 5 (ReadLSB 16 0 x))",
        ),
        (
            Style {
                width_as_arg: false,
                ..usual()
            },
            "(Eq 5 (ReadLSB16 0 x))",
        ),
    ];
    for (style, expected) in cases {
        assert_eq!(
            kquery::term(&term, &style)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
            expected
        );
    }
}

#[test]
fn printed_terms_read_back_with_their_value() {
    for_random_terms(400, |terms, generator, verbatim| {
        let wanted_terms = vec![verbatim.clone(), terms.substitute(verbatim, |_| None)];
        let text = kquery::query(
            &Query {
                wanted_terms,
                ..Query::new(vec![], terms.boolean(false))
            },
            &Style::default(),
        );
        let model = generator.model();
        for builder in [terms, &terms.verbatim()] {
            let values: Vec<_> = only_query(builder, &text)
                .wanted_terms
                .iter()
                .map(|term| model.evaluate(term))
                .collect();
            assert_eq!(values, vec![model.evaluate(verbatim); 2], "{text}");
        }
    });
}

#[test]
fn any_input_name_reads_back_as_its_own_array() {
    let terms = Terms::new();
    let names = [
        "a b",
        "a_b",
        "",
        "9",
        "query",
        "w8",
        "i32",
        "U0",
        "é\n)",
        "const_arr1",
        "same",
        "same",
    ];
    let mut query = Query::new(vec![], terms.boolean(false));
    query.wanted_arrays = (1..)
        .zip(names)
        .map(|(size, name)| terms.input(name, size))
        .collect();
    query.wanted_arrays.push(terms.constant_array(&[0; 13]));
    let read_back = only_query(&terms, &kquery::query(&query, &Style::default()));
    assert!(
        read_back
            .wanted_arrays
            .iter()
            .map(|array| array.size())
            .eq(1..=13)
    );
    assert_eq!(kquery::wanted_array_names(&query)[..2], ["a_b_2", "a_b"]);
}

#[test]
fn numbers_and_shifts_mean_what_the_language_says() {
    let cases = [
        ("(w8 0x1_ff)", "255"),
        ("(w8 -0b11)", "253"),
        ("(w32 -1)", "4294967295"),
        ("(w16 +0o17)", "15"),
        (
            "(w136 0x100000000000000000000000000000000)",
            "340282366920938463463374607431768211456",
        ),
        ("(AShr w8 128 7)", "255"),
        ("(AShr w8 128 8)", "0"),
    ];
    for (text, expected) in cases {
        assert_eq!(
            only_query(&Terms::new(), &format!("(query [] false [{text}])")).wanted_terms[0]
                .to_string(),
            expected
        );
    }
}

#[test]
fn a_fault_is_located_and_costs_one_statement() {
    let cases = [
        (
            "(query [] (Eq N0 1))",
            14,
            "no expression of this query is labelled `N0`",
        ),
        ("(query [] (Neg w8 1))", 11, "no operator is called `Neg`"),
        (
            "(query [] (Eq 1 2))",
            14,
            "nothing gives this number a width; write it like `(w32 1)`",
        ),
        (
            "(query [(w8 1)] false)",
            8,
            "this is w8, where w1 is needed",
        ),
        ("(query [] (w0 1))", 11, "a width is from 1 to 1048576"),
        ("(query [] (w1 0x))", 14, "`0x` is not a number"),
        (
            "(query [] (Extract 8 (w8 1)))",
            10,
            "w1 from bit 8 does not lie within w8",
        ),
        (
            "(query [] (Concat true true))",
            10,
            "the parts add up to w2, not w1",
        ),
        ("(query [] (Read w8 0 b))", 21, "no array is called `b`"),
        (
            "(query [] (Read w16 0 a))",
            10,
            "the result of `Read` is w8",
        ),
        (
            "(query [] (ReadLSB w9 0 a))",
            10,
            "w9 is not a whole number of bytes",
        ),
        (
            "(query [] (Read w8 0 [(w8 0)=1] @ a))",
            22,
            "this is w8, where w32 is needed",
        ),
        (
            "(query [N:(w1 1) N:(w1 1)] false)",
            17,
            "this query already has a label `N`",
        ),
        (
            "(query [] false false)",
            16,
            "expected `)` after the query, found `false`",
        ),
        (
            "array b[] : w32 -> w8 = symbolic",
            6,
            "a symbolic array needs a size",
        ),
        (
            "array b[2] : w32 -> w8 = [1]",
            6,
            "the array's size is 2, but it lists 1",
        ),
        (
            "array b[4294967296] : w32 -> w8 = symbolic",
            8,
            "`4294967296` is not from 0 to 4294967295",
        ),
        (
            "array b[0x10000000000000000000000001] : w32 -> w8 = symbolic",
            8,
            "`0x10000000000000000000000001` is not from 0 to 4294967295",
        ),
        (
            "array b[1] : w32 -> w9 = symbolic",
            20,
            "expected `w8`, the width of an element, found `w9`",
        ),
        (
            "query [] false)",
            0,
            "expected `array` or `(query`, found `query`",
        ),
    ];
    for (line, column, message) in cases {
        let text = format!("array a[1] : w32 -> w8 = symbolic\r\n{line}\r\n(query [] true)");
        let results = queries(&Terms::new(), text.as_bytes());
        let [Err(error), Ok(_)] = &results[..] else {
            panic!("{line}: {results:?}")
        };
        assert_eq!(
            (
                error.line,
                error.column,
                &*error.message,
                &*error.source_line
            ),
            (2, column, message, line)
        );
    }
}

#[test]
fn an_unfinished_query_does_not_swallow_the_next() {
    let results = queries(&Terms::new(), b"(query [(Not\n\t(query [] true)\n(query [");
    let [Err(first), Ok(_), Err(last)] = &results[..] else {
        panic!("{results:?}")
    };
    assert_eq!(
        first.to_string(),
        "2:2: error: expected an operator or a width, found `query`\n\t(query [] true)\n\t ^~~~~"
    );
    assert_eq!(
        last.message,
        "expected an expression, found the end of the file"
    );
}

#[test]
fn damage_anywhere_leaves_the_next_query_readable() {
    let terms = Terms::new();
    for position in 0..LAID_OUT.len() {
        for replacement in [
            &b""[..],
            b"(",
            b")",
            b"]",
            b"9",
            b" w3 ",
            b"\xff",
            b"-",
            b":",
        ] {
            let (before, after) = LAID_OUT.as_bytes().split_at(position);
            let results = queries(
                &terms,
                &[before, replacement, &after[1..], b"\n(query [] true)"].concat(),
            );
            assert_eq!(
                results.last(),
                Some(&Ok(Query::new(vec![], terms.boolean(true))))
            );
        }
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let terms = Terms::new();
    let clean = format!("# before\n{LAID_OUT}#   Is Valid: true\n");
    let statements = |text: &str| {
        Parser::new(&terms, text.as_bytes())
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    let expected = statements(&clean);
    assert_eq!(
        expected.last(),
        Some(&Statement::Comment("#   Is Valid: true".into()))
    );
    assert_eq!(
        statements(&format!(
            "\u{feff}{}",
            clean.trim_end().replace('\n', "\r\n")
        )),
        expected
    );
}

#[test]
fn a_long_stream_keeps_its_positions_and_reports_a_failed_read() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("disk on fire"))
        }
    }
    let text = LAID_OUT.repeat(1000) + " ?\n";
    let faults = Parser::new(&Terms::new(), text.as_bytes().chain(Broken)).filter_map(Result::err);
    let faults: Vec<String> = faults.map(|fault| fault.to_string()).collect();
    assert_eq!(
        faults,
        [
            "16001:1: error: expected `array` or `(query`, found `?`\n ?\n ^",
            "disk on fire"
        ]
    );
}

#[test]
fn tokens_are_dumped_with_their_positions() {
    let mut output = Vec::new();
    kquery::dump_tokens(&b"x.y -> -0x1_f #\"\r\n  w8 fp8.1"[..], &mut output).unwrap();
    let expected = r##"(Token "Identifier" "x.y" 3 1 0)
(Token "Arrow" "->" 2 1 4)
(Token "Number" "-0x1_f" 6 1 7)
(Token "Comment" "#\"\n" 3 1 14)
(Token "KWWidth" "w8" 2 2 2)
(Token "KWReserved" "fp8.1" 5 2 5)
(Token "EndOfFile" "" 0 2 10)
"##;
    assert_eq!(String::from_utf8(output).unwrap(), expected);

    let mut output = Vec::new();
    kquery::dump_tokens(&b"{ } ; i32 def fpx"[..], &mut output).unwrap();
    let output = String::from_utf8(output).unwrap();
    let kinds: Vec<_> = output
        .lines()
        .filter_map(|it| it.split('"').nth(1))
        .collect();
    assert_eq!(
        kinds.join(" "),
        "LBrace RBrace Semicolon KWReserved KWReserved Identifier EndOfFile"
    );
}

#[test]
fn a_comment_may_stand_inside_a_query_and_a_long_word_is_quoted_in_part() {
    let terms = Terms::new();
    assert_eq!(
        only_query(&terms, "(query [] # why\n true)").expression,
        terms.boolean(true)
    );
    let results = queries(&terms, "x".repeat(500).as_bytes());
    let message = &results[0].as_ref().unwrap_err().message;
    assert!(
        message.ends_with("xx...`") && message.len() < 200,
        "{message}"
    );
}

#[test]
fn forgotten_arrays_are_unknown() {
    let text = "array x[1] : w32 -> w8 = symbolic (query [] (Eq 1 (Read w8 0 x)))";
    let mut parser = Parser::new(&Terms::new(), text.as_bytes());
    parser.next().unwrap().unwrap();
    parser.forget_arrays();
    let error = parser.next().unwrap().unwrap_err().to_string();
    assert!(error.contains("no array is called `x`"), "{error}");
}

#[test]
fn a_word_at_a_symbolic_index_is_read_from_neighbouring_bytes() {
    let [word, bytes] = [
        "(ReadLSB w16 x in)",
        "(Concat w16 (Read w8 (Add w32 1 x) in) (Read w8 x in))",
    ];
    let terms = Terms::new();
    assert_eq!(parse(&terms, word), parse(&terms, bytes));
    assert!(parse(&terms, bytes).to_string().starts_with("(ReadLSB w16"));
    let apart = parse(&terms, &bytes.replace("1 x", "2 x"));
    assert!(apart.to_string().starts_with("(Concat w16"));
}

#[test]
fn a_repeated_constraint_means_what_it_would_on_its_own() {
    let statements = [
        (
            2,
            "(query [(Ult N0:(Read w8 0 x) 9) (Eq 3\n N0)] (Eq 1 N0))",
        ),
        (
            2,
            "(query [(Ult N0:(Read w8 1 x) 9) (Eq 3\n N0)] (Eq 1 N0))",
        ),
        (
            2,
            "(query [(Ult N0:(Read w8 1 x) 9) (Eq 3\n N0)] (Eq 1 N0))",
        ),
        (
            5,
            "(query [(Ult N0:(Read w8 1 x) 9) (Eq 3\n N0)] (Eq 1 N0))",
        ),
        (5, "(query [(Eq 3\n N0)] false)"),
        (
            5,
            "(query [(Ult N0:(Read w8 1 x) 9) (Ult N0:(Read w8 1 x) 9)] false)",
        ),
        (
            5,
            "(query [(Ult N0:(Read w8 1 x) 9) (Eq 3\n N0) absent] false)",
        ),
    ];
    let terms = Terms::new();
    let mut text = String::new();
    for (size, query) in statements {
        let statement = format!("array x[{size}] : w32 -> w8 = symbolic\n{query}\n");
        let on_its_own = "\n".repeat(text.lines().count()) + &statement;
        text += &statement;
        let last = |text: &str| {
            let query = queries(&terms, text.as_bytes()).pop().unwrap();
            query.map_err(|error| (error.line, error.column, error.message))
        };
        assert_eq!(last(&text), last(&on_its_own), "{query}");
    }
}

#[test]
fn a_repeated_text_neither_redefines_a_label_nor_keeps_an_old_version() {
    let terms = Terms::new();
    let twice = queries(
        &terms,
        b"(query [(Eq N:(w1 1) true) (Eq N:(w1 1) true)] false)",
    );
    assert!(
        twice[0]
            .as_ref()
            .unwrap_err()
            .message
            .contains("already has a label")
    );

    let query =
        |byte| format!("(query [(Ult (Read w8 0 U:[1={byte}] @ x) 9) (Eq 5 (Read w8 1 U))] false)");
    let text = format!(
        "array x[2] : w32 -> w8 = symbolic {} {}",
        query(5),
        query(6)
    );
    let last = |query: Result<Query, _>| query.unwrap().constraints.pop().unwrap();
    let read: Vec<_> = queries(&terms, text.as_bytes())
        .into_iter()
        .map(last)
        .collect();
    assert_eq!(read, [true, false].map(|truth| terms.boolean(truth)));
}

#[test]
fn terms_and_versions_are_numbered_apart() {
    let terms = Terms::new().verbatim();
    let text = "(Eq (Add w8 (Read w8 0 V:[1=2] @ in) (Read w8 1 W:[1=3] @ in))
        (Add w8 (Read w8 x V) (Read w8 x W)))";
    let path = [parse(&terms, text)];
    let printed = kquery::path_condition(&path, &Style::default());
    assert!(
        ["U0:", "U1:", "N0:"]
            .iter()
            .all(|label| printed.contains(label)),
        "{printed}"
    );
    assert_eq!(only_query(&terms, &printed).constraints, path);
}
