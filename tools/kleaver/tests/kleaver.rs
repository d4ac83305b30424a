//! kleaver as its users run it.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempDir;

const ARRAY: &str = "array a[2] : w32 -> w8 = symbolic\n";
const VALID: &str = "(query [(Ult (Read w8 0 a) 5)] (Ult (Read w8 0 a) 9))\n";
const INVALID: &str = "(query [(Ult (Read w8 0 a) 9)] (Ult (Read w8 0 a) 5))\n";

#[derive(Debug, PartialEq)]
struct Run {
    status: i32,
    output: String,
    errors: String,
}

fn kleaver(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_ref()).unwrap();
    let finished = Command::new(env!("CARGO_BIN_EXE_kleaver"))
        .args(arguments)
        .stdin(Stdio::from(file.reopen().unwrap()))
        .output()
        .unwrap();
    Run {
        status: finished.status.code().unwrap(),
        output: String::from_utf8(finished.stdout).unwrap(),
        errors: String::from_utf8(finished.stderr).unwrap(),
    }
}

fn output_of(arguments: &[&str], input: impl AsRef<[u8]>) -> String {
    let run = kleaver(arguments, input);
    assert_eq!((run.status, run.errors.as_str()), (0, ""));
    run.output
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn answers_each_kind_of_query() {
    let cases = [
        (VALID, "VALID"),
        (INVALID, "INVALID"),
        ("(query [] true)", "VALID"),
        ("(query [] false)", "INVALID"),
        (
            "(query [(Eq 1 (Read w8 0 a)) (Eq 2 (Read w8 0 a))] false)",
            "VALID",
        ),
        (
            "(query [(Eq 5 (Read w8 0 a))] false [(Add w8 1 (Read w8 0 a))])",
            "INVALID\n\tExpr 0:\t6",
        ),
        (
            "(query [(Eq 258 (ReadLSB w16 0 a))] false [] [a])",
            "INVALID\n\tArray 0:\ta[2, 1]",
        ),
        (
            "(query [] (Ule (Read w8 0 a) 255) [] [a])",
            "VALID (counterexample request ignored)",
        ),
    ];
    for (query, expected) in cases {
        assert_eq!(
            output_of(&[], [ARRAY, query].concat()),
            format!("Query 0:\t{expected}\n"),
            "{query}"
        );
    }
}

#[test]
fn every_back_end_gives_the_same_answer_and_totals() {
    let query = "array x[12] : w32 -> w8 = symbolic
        (query [(Slt N0:(ReadLSB w32 0 x) N1:(ReadLSB w32 4 x)) (Slt N1 N2:(ReadLSB w32 8 x))] (Slt N0 N2))";
    for backend in ["boolector", "z3", "cvc5", "smtlib:z3 -in"] {
        let output = output_of(
            &[
                "--solver-backend",
                backend,
                "--debug-crosscheck-core-solver=z3",
            ],
            query,
        );
        assert!(
            output.starts_with("Query 0:\tVALID\n--\ntotal queries = "),
            "{output}"
        );
        assert!(output.contains("\nvalid queries = 1\n"), "{output}");
    }
    let failed = kleaver(&["-solver-backend=dummy"], query);
    assert!(
        failed
            .output
            .starts_with("Query 0:\tFAIL (reason: OPERATION FAILED)\n")
    );
    assert_eq!(
        failed.errors,
        "kleaver: query 0: the dummy solver fails every query\n"
    );
    assert_eq!(failed.status, 0);
}

#[test]
fn prints_in_each_form() {
    let input = [ARRAY, "(query [] (Ne (Add w8 1 2) (Read w8 0 a)))"].concat();
    let cases = [
        (
            &["-print-ast"][..],
            "symbolic\n# Query 1\n(query [] (Ne (Add w8 1 2)",
        ),
        (
            &["-print-ast", "--builder=simplify"],
            "(Eq 3 (Read w8 0 a))",
        ),
        (
            &["-print-ast", "--pc-all-const-widths"],
            "(Add w8 (w8 1) (w8 2))",
        ),
        (
            &["-print-smtlib"],
            ";SMTLIBv2 Query 0\n(set-logic QF_AUFBV )\n(declare-fun a ",
        ),
        (
            &["-print-smtlib", "--smtlib-display-constants=hex"],
            "(bvadd  #x01 #x02 )",
        ),
        (&["-print-tokens"], "(Token \"KWArray\" \"array\" 5 1 0)\n"),
    ];
    for (arguments, expected) in cases {
        let output = output_of(arguments, &input);
        assert!(output.contains(expected), "{arguments:?}: {output}");
    }
    let printed = output_of(&["-print-ast"], &input);
    assert_eq!(output_of(&["-print-ast"], &printed), printed);
}

#[test]
fn other_spellings_of_a_file_read_the_same() {
    let clean = [ARRAY, VALID, INVALID].concat();
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{}", clean.trim_end()).into_bytes(),
        [gzip(&clean[..40]), gzip(&clean[40..])].concat(),
    ];
    for variant in variants {
        assert_eq!(
            output_of(&[], variant),
            "Query 0:\tVALID\nQuery 1:\tINVALID\n"
        );
    }
}

#[test]
fn a_faulty_query_costs_only_itself() {
    let input = [
        ARRAY,
        VALID,
        "(query [] (Foo))\n#   Is Valid: false\n",
        INVALID,
    ]
    .concat();
    let run = kleaver(&["--check-answers"], input);
    assert!(
        run.output
            .starts_with("Query 0:\tVALID\nQuery 2:\tINVALID\n")
    );
    assert!(run.output.ends_with("0 agree, 0 differ, 2 not checked\n"));
    assert!(
        run.errors.starts_with("<stdin>:3:11: error: "),
        "{}",
        run.errors
    );
    assert!(run.errors.ends_with("<stdin>: parse failure: 1 errors.\n"));
    assert_eq!(run.status, 1);
    let forgotten = kleaver(
        &["--clear-array-decls-after-query"],
        [ARRAY, VALID, VALID].concat(),
    );
    assert_eq!(
        (forgotten.status, forgotten.output.as_str()),
        (1, "Query 0:\tVALID\n")
    );
}

#[test]
fn recorded_answers_are_checked() {
    let never = "(query [(Ult (Read w8 0 a) 5)] (Eq 7 (Read w8 0 a)))\n";
    let value = "(query [(Ult (Read w8 0 a) 5)] false [(Read w8 0 a)])\n";
    let cases = [
        (VALID, "Is Valid: true", "Is Valid: false"),
        (VALID, "Validity: 1", "Validity: 0"),
        (INVALID, "Validity: 0", "Validity: -1"),
        (never, "Validity: -1", "Validity: 0"),
        (INVALID, "Solvable: true", "Solvable: false"),
        (value, "Result: 4", "Result: 5"),
    ];
    for (query, right, wrong) in cases {
        let log = format!("{ARRAY}{query}#   OK -- Elapsed: 1s\n#   {right}\n{query}#   {wrong}\n");
        let run = kleaver(&["--check-answers"], log);
        assert!(
            run.output.ends_with("1 agree, 1 differ, 0 not checked\n"),
            "{right}"
        );
        let complaint =
            format!("kleaver: query 1: the answer contradicts the recorded '{wrong}'\n");
        assert_eq!((run.status, run.errors), (1, complaint));
    }
}

#[test]
fn jobs_keep_the_order_and_share_one_log() {
    let query = |bound| {
        format!(
            "(query [(Ult (Read w8 0 a) {})] (Ult (Read w8 0 a) 99))\n",
            bound % 256
        )
    };
    let input = ARRAY.to_owned() + &(0..1000).map(query).collect::<String>();
    let directory = TempDir::new().unwrap();
    let logs = directory.path().to_str().unwrap();
    let logging = [
        "--use-query-log=all:kquery",
        "--compress-query-log",
        "--query-log-dir",
        logs,
    ];
    assert_eq!(
        output_of(&[&logging[..], &["--jobs=3"]].concat(), &input),
        output_of(&[], &input)
    );

    let log = fs::read(directory.path().join("all-queries.kquery.gz")).unwrap();
    let replayed = output_of(&["--check-answers", "--print-stages", "--jobs=auto"], log);
    assert!(replayed.ends_with("1000 agree, 0 differ, 0 not checked\n"));
    let row = replayed
        .lines()
        .find(|line| line.starts_with("byte-sets"))
        .unwrap();
    assert!(
        row.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u32>()
            .unwrap()
            > 900,
        "{row}"
    );
}

#[test]
fn bad_input_gets_one_clear_line() {
    let truncated = gzip(&"# a comment\n".repeat(50));
    let cases = [
        (
            &["missing.kquery"][..],
            &[][..],
            "cannot read missing.kquery: No such file or directory",
        ),
        (&["."], &[], "cannot read .: Is a directory"),
        (
            &[],
            &truncated[..truncated.len() - 12],
            "cannot read <stdin>: ",
        ),
        (
            &["--query-log-dir=missing"],
            &[],
            "the directory for query logs, missing, does not exist",
        ),
        (
            &["--solver-backend=smtlib:missing"],
            &[],
            "cannot find the solver program 'missing'",
        ),
        (
            &["--print-ast", "--evaluate"],
            &[],
            "choose one of --evaluate",
        ),
        (&["--jobs=0"], &[], "'0' is neither auto nor a number"),
        (
            &["--solver-backend=x"],
            &[],
            "Cannot find option named 'x'!",
        ),
    ];
    for (arguments, input, expected) in cases {
        let run = kleaver(arguments, input);
        assert_eq!((run.status, run.errors.lines().count()), (1, 1), "{run:?}");
        assert!(run.errors.contains(expected), "{run:?}");
    }
}

#[test]
fn an_audit_counts_each_reply_and_fails_on_a_wrong_one() {
    let log = |first_record: &str| {
        format!("{ARRAY}{VALID}# Is Valid: {first_record}\n{INVALID}# Is Valid: false\n{VALID}")
    };
    let second = |command| format!("--debug-crosscheck-core-solver=smtlib:{command}");
    let (liar, silent) = (second("echo unsat"), second("sleep 100"));
    // A row's counts are of sat, unsat, passed, unknown and wrong.
    let cases: [(&[&str], _, _, _); 8] = [
        (&[], "true", "recorded 1 1 0 1 0", ""),
        (&[], "true", "sat 1 2 0 0 0", ""),
        (&[], "true", "relaxation 0 0 3 0 0", ""),
        (&["--audit-sample=0"], "true", "checked queries = 0", ""),
        (&[&second("z3 -in")], "true", "Z3 1 1 0 0 0", ""),
        (
            &[&silent, "--max-solver-time=1s"],
            "true",
            "sleep 0 0 0 2 0",
            "",
        ),
        (
            &[&liar],
            "true",
            "echo 0 1 0 0 1",
            "kleaver: query 1: 'echo' says unsat, and Boolector sat\n",
        ),
        (
            &[],
            "false",
            "recorded 1 0 0 1 1",
            "kleaver: query 0: 'recorded' says sat, and Boolector unsat\n",
        ),
    ];
    for (options, first_record, row, errors) in cases {
        let run = kleaver(&[&["--audit"], options].concat(), log(first_record));
        let is_row = |line: &str| line.split_whitespace().eq(row.split(' '));
        assert!(run.output.lines().any(is_row), "{row}: {run:?}");
        let status = i32::from(!errors.is_empty());
        assert_eq!((run.status, run.errors.as_str()), (status, errors), "{row}");
    }
}

#[test]
fn an_audit_fails_on_a_path_that_no_input_takes() {
    let query = "(query [(Ult (Read w8 0 a) 2) (Ult 7 (Read w8 0 a))] (Eq 4 (Read w8 0 a)))";
    let run = kleaver(&["--audit"], format!("{ARRAY}{query}"));
    let complaint = "kleaver: query 0: the path's constraints contradict each other\n";
    assert_eq!((run.status, run.errors.as_str()), (1, complaint));
}
