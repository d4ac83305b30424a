//! Serves one run as a data source for Grafana's JSON plug-ins.
//!
//! Invariant: nothing that a client sends becomes SQL, and a bad request gets a 400 in plain text.

use std::io::Read;

use anyhow::{Context, Result, anyhow};
use chrono::DateTime;
use klee_support::records::run_stats::{Number, Values};
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::runs::Run;

const LONGEST_REQUEST: u64 = 1 << 20;
const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

pub fn serve(run: &Run, host: &str, port: u16) -> Result<()> {
    let server = Server::http((host, port))
        .map_err(|error| anyhow!("Cannot listen on {host}:{port}: {error}"))?;
    eprintln!("Serving {} on http://{}", run.name, server.server_addr());
    for mut request in server.incoming_requests() {
        let path = request.url().split('?').next().unwrap_or_default();
        let answer = match (path, request.method()) {
            ("/", _) => Ok((200, TEXT, "OK".to_owned())),
            ("/search", _) => run
                .read(|stats| Ok(json!(stats.columns())))
                .map(|columns| (200, JSON, format!("{columns}\n"))),
            ("/query", Method::Post) => {
                query(run, &mut request).map(|series| (200, JSON, format!("{series}\n")))
            }
            ("/query", _) => Ok((405, TEXT, "/query takes a POST\n".to_owned())),
            _ => Ok((404, TEXT, "Not found\n".to_owned())),
        };
        let (status, kind, body) =
            answer.unwrap_or_else(|error| (400, TEXT, format!("{error:#}\n")));
        let kind = Header::from_bytes("Content-Type", kind).expect("the header is ASCII");
        let response = Response::from_string(body)
            .with_status_code(status)
            .with_header(kind);
        // A client that has gone away is no reason to stop serving the others.
        _ = request.respond(response);
    }
    Ok(())
}

/// Times are in milliseconds since 1970.
fn query(run: &Run, request: &mut Request) -> Result<Value> {
    let body = request.as_reader().take(LONGEST_REQUEST);
    let query: Value = serde_json::from_reader(body).context("The request is not JSON")?;
    let bound = |end: &str| {
        let time = DateTime::parse_from_rfc3339(query["range"][end].as_str().unwrap_or_default());
        time.map(|time| time.timestamp_millis() as f64)
            .with_context(|| format!("range.{end} is not a time"))
    };
    let range = bound("from")?..=bound("to")?;
    let targets = query["targets"]
        .as_array()
        .context("targets is not a list")?;

    let started = run
        .started()
        .context("The run's info file has no start time")?;
    let (columns, rows) = run.read(|stats| Ok((stats.columns().to_vec(), stats.rows()?)))?;
    let position = |name: &str| {
        let found = columns.iter().position(|column| column == name);
        found.with_context(|| format!("Column(s) not found: {name}"))
    };
    let wall_time = position("WallTime")?;
    let timed = rows.iter().filter_map(|row| {
        let elapsed = row[wall_time]?.as_f64() / 1000.0;
        Some((started.timestamp_millis() as f64 + elapsed, row))
    });
    let timed: Vec<_> = timed.filter(|(time, _)| range.contains(time)).collect();
    let intervals = group(
        &timed,
        query["intervalMs"].as_f64(),
        query["maxDataPoints"].as_u64(),
    );

    let series = |name: &str| {
        let column = position(name)?;
        let is_share = name.ends_with("Time") && !["WallTime", "UserTime"].contains(&name);
        let points = intervals.iter().map(|rows| {
            let mean_of = |column: usize| {
                mean(
                    rows.iter()
                        .filter_map(|(_, row)| row[column].map(Number::as_f64)),
                )
            };
            let value = match is_share {
                true => mean_of(column) / mean_of(wall_time) * 100.0,
                false => mean_of(column),
            };
            json!([value, mean(rows.iter().map(|(time, _)| *time))])
        });
        Ok(json!({"datapoints": Value::from_iter(points), "target": name}))
    };
    // Grafana sends a target without a name for a panel that is still being set up.
    let names = targets
        .iter()
        .filter_map(|target| target["target"].as_str());
    names.map(series).collect()
}

type TimedRow<'a> = (f64, &'a Values);

/// Cuts the rows into stretches of `interval`, or longer ones if there would be too many.
fn group<'a>(
    rows: &'a [TimedRow<'a>],
    interval: Option<f64>,
    most_points: Option<u64>,
) -> Vec<&'a [TimedRow<'a>]> {
    let (Some((first, _)), Some((last, _))) = (rows.first(), rows.last()) else {
        return Vec::new();
    };
    let fitting = most_points.map_or(0.0, |most| (last - first + 1.0) / most.max(1) as f64);
    let interval = interval.unwrap_or(1.0).max(fitting).max(1.0);
    let number = |(time, _): &TimedRow| ((time - first) / interval).floor();
    rows.chunk_by(|row, next| number(row) == number(next))
        .collect()
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}
