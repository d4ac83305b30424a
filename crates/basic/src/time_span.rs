//! Time spans as options spell them.

use std::time::Duration;

/// Holds the text that is not a time span.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Illegal number format: {0}")]
pub struct TimeSpanError(pub String);

/// Reads decimal seconds (`2.5`) or a run of integers with units (`1h30min`). Empty text is zero.
pub fn parse_time_span(text: &str) -> Result<Duration, TimeSpanError> {
    let is_decimal =
        !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
    let span = if is_decimal {
        parse_seconds(text)
    } else {
        parse_units(text)
    };
    span.ok_or_else(|| TimeSpanError(text.to_owned()))
}

fn parse_seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn parse_units(mut text: &str) -> Option<Duration> {
    let mut total = Duration::ZERO;
    while !text.is_empty() {
        let (digits, rest) = text.split_at(text.find(|next: char| !next.is_ascii_digit())?);
        let unit_length = rest.find(|next: char| next.is_ascii_digit());
        let (unit, rest) = rest.split_at(unit_length.unwrap_or(rest.len()));
        let count: u64 = digits.parse().ok()?;
        total = total.checked_add(match unit {
            "h" => Duration::from_secs(count.checked_mul(3600)?),
            "min" => Duration::from_secs(count.checked_mul(60)?),
            "s" => Duration::from_secs(count),
            "ms" => Duration::from_millis(count),
            "us" => Duration::from_micros(count),
            "ns" => Duration::from_nanos(count),
            _ => return None,
        })?;
        text = rest;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_seconds_and_units() {
        let cases = [
            ("", 0),
            ("5", 5_000_000_000),
            ("2.5", 2_500_000_000),
            (".5", 500_000_000),
            ("1h30min", 5_400_000_000_000),
            ("1s2ms3us4ns", 1_002_003_004),
        ];
        for (text, nanoseconds) in cases {
            assert_eq!(
                parse_time_span(text),
                Ok(Duration::from_nanos(nanoseconds)),
                "{text}"
            );
        }
    }

    #[test]
    fn names_what_it_refuses() {
        for text in [
            "1.5s",
            "5m",
            "s",
            "1h30",
            "-1",
            ".",
            "1.2.3",
            "1e3",
            "9999999999999999999h",
        ] {
            let message = parse_time_span(text).unwrap_err().to_string();
            assert_eq!(message, format!("Illegal number format: {text}"));
        }
    }
}
