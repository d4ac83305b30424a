//! Runs klee-stats on databases with known contents.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use klee_support::records::run_stats::Writer;
use klee_support::records::{Covered, FileCoverage, Row};
use serde_json::{Value, json};
use tempfile::TempDir;

const AWKWARD_NAME: &str = "=a,\"b\"<i>&_|\n.c";

fn covered(covered_instructions: u64, instructions: u64) -> Covered {
    Covered {
        instructions,
        covered_instructions,
        branches: 4,
        full_branches: 1,
        partial_branches: 1,
    }
}

fn row(seconds: u64) -> Row {
    let mut row = Row {
        wall_time: Duration::from_secs(seconds),
        memory_bytes: (4 - seconds) << 20,
        covered: covered(10 * seconds, 80),
        ..Row::default()
    };
    row.work.instructions = 1000 * seconds;
    row.work.solver_time = row.wall_time / 4;
    row
}

/// Leaves the run open, as it is while klee works.
fn start_run(directory: &Path, seconds: u64) -> Writer {
    let files = [
        (Some(AWKWARD_NAME.to_owned()), covered(3, 4)),
        (None, covered(1, 10)),
    ];
    let files = files.map(|(file, covered)| FileCoverage { file, covered });
    fs::create_dir_all(directory).unwrap();
    fs::write(directory.join("info"), "Started: 2020-01-01 00:00:00\n").unwrap();
    let mut writer = Writer::create(&directory.join("run.stats"), &row(0), &files).unwrap();
    for second in 1..=seconds {
        writer.append(&row(second), &files).unwrap();
    }
    writer
}

fn two_runs() -> TempDir {
    let root = TempDir::new().unwrap();
    start_run(&root.path().join("runs/short"), 1);
    start_run(&root.path().join("runs/deep/long"), 3);
    root
}

fn klee_stats(root: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klee-stats"));
    command
        .current_dir(root)
        .env("TZ", "UTC")
        .args(line.split(' '));
    command
}

fn printed(root: &TempDir, line: &str) -> String {
    let output = klee_stats(root, line).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn tables_have_klees_layout() {
    let root = two_runs();
    let cases = [
        (
            "runs",
            "\
------------------------------------------------------------------------
|  Path   |  Instrs|  Time(s)|  ICov(%)|  BCov(%)|  ICount|  TSolver(%)|
------------------------------------------------------------------------
|  short  |    1000|     1.00|    12.50|    37.50|      80|       25.00|
|deep/long|    3000|     3.00|    37.50|    37.50|      80|       25.00|
------------------------------------------------------------------------
|Total (2)|    4000|     4.00|    25.00|    37.50|     160|       25.00|
------------------------------------------------------------------------
",
        ),
        (
            "--table-format=pipe --print-col=Mem(MiB),MaxMem(MiB),AvgMem(MiB) runs",
            "\
|   Mem(MiB) |   MaxMem(MiB) |   AvgMem(MiB) |
|-----------:|--------------:|--------------:|
|       3.00 |          4.00 |          3.50 |
|       1.00 |          4.00 |          2.50 |
|       4.00 |          4.00 |          3.00 |
",
        ),
        (
            "--table-format=csv --user-coverage runs/short",
            "Path,UserICov(%),UserBCov(%),UserICount,LibICov(%),LibBCov(%),LibICount\n\
             runs/short,75.00,37.50,4,10.00,37.50,10\n",
        ),
        (
            "--json --print-columns=Path,Time(s),Instrs runs/short",
            "[{\"Path\":\"runs/short\",\"Time(s)\":1.0,\"Instrs\":1000}]\n",
        ),
    ];
    for (line, expected) in cases {
        assert_eq!(printed(&root, line), expected, "{line}");
    }
    let rows = printed(&root, "--to-csv runs/short");
    let rows: Vec<_> = rows.split_terminator("\r\n").collect();
    assert!(
        rows[0].starts_with("Instructions,FullBranches,") && rows[0].ends_with(",ArrayHashTime")
    );
    assert!(rows[2].starts_with("1000,1,1,4,0.0,0,3145728,0,0,0,1000000.0,10,70,"));
    assert_eq!(rows.len(), 3);
}

#[test]
fn names_stay_text() {
    let root = two_runs();
    let cases = [
        ("--table-format=csv", ",\"'=a,\"\"b\"\"<i>&_|\n.c\","),
        ("--table-format=html", "=a,&quot;b&quot;&lt;i&gt;&amp;_|?.c"),
        (
            "--table-format=latex",
            r#"=a,"b"\ensuremath{<}i\ensuremath{>}\&\_|?.c"#,
        ),
        ("--table-format=github", "=a,\"b\"&lt;i&gt;&amp;_&#124;?.c"),
        ("--json", r#""File":"=a,\"b\"<i>&_|\n.c""#),
    ];
    for (format, expected) in cases {
        let table = printed(&root, &format!("{format} --file-coverage runs/short"));
        assert!(table.contains(expected), "{table}");
    }
}

#[test]
fn failures_name_their_cause() {
    let root = two_runs();
    for (name, content) in [("junk", "this is not a database"), ("stillborn", "")] {
        fs::create_dir(root.path().join(name)).unwrap();
        fs::write(root.path().join(name).join("info"), "").unwrap();
        fs::write(root.path().join(name).join("run.stats"), content).unwrap();
    }
    let cases = [
        ("absent", 1, "No KLEE output directory found"),
        (
            "junk",
            1,
            "Cannot read junk/run.stats: file is not a database",
        ),
        (
            "--print-columns=Z,Instrs,A runs",
            1,
            "Column(s) not found: A, Z",
        ),
        ("--print-columns=, runs", 1, "No column name specified"),
        ("--to-csv runs", 1, "only supports a single input directory"),
        ("--user-coverage stillborn", 1, "KLEE does not record that"),
        ("--print-all --print-more runs", 2, "cannot be used with"),
        ("--table-format=nice runs", 2, "possible values: klee, csv"),
    ];
    for (line, status, message) in cases {
        let output = klee_stats(&root, line).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}");
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains(message), "{line}: {stderr}");
    }
    assert_eq!(
        printed(&root, "--table-format=csv stillborn"),
        "Path\nstillborn\n"
    );
}

/// Ends the tool even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn watching_ends_with_the_last_row() {
    let root = TempDir::new().unwrap();
    let writer = start_run(&root.path().join("run"), 1);
    let line = "--watch --watch-interval=20ms --json --print-columns=Instrs run";
    let mut tool = Running(
        klee_stats(&root, line)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut tables = BufReader::new(tool.0.stdout.take().unwrap()).lines();
    assert_eq!(tables.next().unwrap().unwrap(), r#"[{"Instrs":1000}]"#);
    writer.finish(&row(2), &[]).unwrap();
    fs::write(root.path().join("run/info"), "Finished: now\n").unwrap();
    assert_eq!(tables.last().unwrap().unwrap(), r#"[{"Instrs":2000}]"#);
    assert!(tool.0.wait().unwrap().success());
}

#[test]
fn grafana_gets_averaged_series_on_loopback() {
    let root = two_runs();
    let mut command = klee_stats(&root, "--grafana --grafana-port=0 runs/deep/long");
    let mut tool = Running(command.stderr(Stdio::piped()).spawn().unwrap());
    let mut banner = String::new();
    BufReader::new(tool.0.stderr.as_mut().unwrap())
        .read_line(&mut banner)
        .unwrap();
    let (_, port) = banner
        .trim_end()
        .split_once("http://127.0.0.1:")
        .expect(&banner);
    let post = |path: &str, body: &str| {
        let mut stream = TcpStream::connect(("127.0.0.1", port.parse().unwrap())).unwrap();
        let length = body.len();
        write!(
            stream,
            "POST {path} HTTP/1.0\r\nContent-Length: {length}\r\n\r\n{body}"
        )
        .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().to_owned(), body.to_owned())
    };
    let query = |target: &str, most_points: u64| {
        let range = json!({"from": "2020-01-01T00:00:01.000Z", "to": "2021-01-01T00:00:00.000Z"});
        let query = json!({"range": range, "intervalMs": 2000, "maxDataPoints": most_points, "targets": [{"target": target}]});
        post("/query", &query.to_string())
    };
    let points = |(_, body): (String, String)| {
        serde_json::from_str::<Value>(&body).expect(&body)[0]["datapoints"].take()
    };
    let start = 1_577_836_800_000.0;
    assert_eq!(post("/", "").1, "OK");
    assert!(
        post("/search", "")
            .1
            .starts_with(r#"["Instructions","FullBranches","#)
    );
    assert_eq!(
        points(query("Instructions", 9)),
        json!([[1500.0, start + 1500.0], [3000.0, start + 3000.0]])
    );
    assert_eq!(
        points(query("SolverTime", 1)),
        json!([[25.0, start + 2000.0]])
    );
    assert_eq!(
        query("Absent", 9),
        ("400".into(), "Column(s) not found: Absent\n".into())
    );
    assert_eq!(post("/query", "{").0, "400");
    assert_eq!(post("/absent", "").0, "404");
}
