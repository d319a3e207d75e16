//! `waypost maps`.

use std::fmt::Write;

use clap::Args;
use waypost_client::api::UpAxis;

use super::source::{self, Source};
use super::{Answer, counted, words};
use crate::json;
use crate::logs::printable;

/// A server's `vmaps` folder has 10,000 models.
const MAX_MODELS: usize = 20;

#[derive(Args)]
pub(super) struct Options {
    #[command(flatten)]
    pub(super) source: Source,
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let list = source::list_maps(&options.source.open(None).await?.1).await?;
    let axis = |axis: UpAxis| axis.as_str_name().trim_start_matches("UP_AXIS_").to_owned();
    let mut rows = vec![["NAME", "FORMAT", "UP", "TRAVEL", "ALSO KNOWN AS"].map(str::to_owned)];
    for map in &list.maps {
        let modes: Vec<_> = map.modes().map(|mode| words(mode.as_str_name(), "TRAVEL_MODE_")).collect();
        rows.push([
            map.name.clone(),
            map.format.clone(),
            axis(map.up_axis()),
            modes.join(", "),
            map.aliases.join(", "),
        ]);
    }
    let is_few = list.transports.len() <= MAX_MODELS;
    let (shown, others): (Vec<_>, Vec<_>) =
        list.transports.iter().partition(|model| is_few || !model.entries.is_empty());
    for model in shown {
        let entries: Vec<_> = model.entries.iter().map(u32::to_string).collect();
        rows.push([
            model.name.clone(),
            "deck".to_owned(),
            axis(model.up_axis()),
            "ground".to_owned(),
            entries.join(", "),
        ]);
    }

    rows.iter_mut().flatten().for_each(|cell| *cell = printable(cell));
    let mut text = String::new();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 5] = std::array::from_fn(width);
    for row in &rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(text, "{}", cells.join("  ").trim_end())?;
    }
    if !others.is_empty() {
        writeln!(text, "\nAlso {} with no entry, which --json lists.", counted(others.len(), "model"))?;
    }
    if !list.problems.is_empty() {
        writeln!(text, "\n{} so far; `waypost check` reports all.", counted(list.problems.len(), "problem"))?;
    }
    Ok(Answer { is_yes: true, text, json: json::of(&list)? })
}
