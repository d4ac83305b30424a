//! Every row of one run's database, as CSV.

use std::io::{self, Write};

use anyhow::Result;

use crate::runs::Run;
use crate::table::{self, Cell};

impl Run {
    pub fn write_csv(&self, out: &mut impl Write) -> Result<()> {
        let (columns, rows) = self.read(|stats| Ok((stats.columns().to_vec(), stats.rows()?)))?;
        let mut out = io::BufWriter::new(out);
        let headings: Vec<_> = columns.iter().map(|name| table::csv_field(name)).collect();
        write!(out, "{}\r\n", headings.join(","))?;
        for row in rows {
            let fields: Vec<_> = row
                .into_iter()
                .map(|value| Cell::from(value).in_full())
                .collect();
            write!(out, "{}\r\n", fields.join(","))?;
        }
        Ok(out.flush()?)
    }
}
