//! `waypost check`.

mod patrols;

use std::collections::BTreeMap;
use std::fmt::Write;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use patrols::Patrols;
use serde_json::json;
use waypost_client::{Client, Code, Error, api};
use waypost_engine::budget::Budget;

use super::source::{self, Source};
use super::{Answer, counted};
use crate::asset::Part;
use crate::data::Problem;
use crate::json;
use crate::logs::printable;
use crate::rpc::App;

#[derive(Args)]
pub(super) struct Options {
    /// Accept patrol points that lie this near the map [default: those within the map's snap, with a warning]
    #[arg(long, value_name = "UNITS")]
    snap_radius: Option<f32>,
    #[command(flatten)]
    pub(super) source: Source,
}

/// Each section lists, under a file or a name, what is wrong with it.
type Section = BTreeMap<String, Vec<String>>;

#[derive(Default)]
struct Findings {
    maps: usize,
    decks: usize,
    /// Models that no entry uses, and that are not built.
    other_models: usize,
    patrols: Patrols,
    problems: Section,
    warnings: Section,
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let (local, client) = options.source.open(None).await?;
    let list = source::list_maps(&client).await?;
    // Most models are scenery that nobody walks on.
    let decks: Vec<_> = list.transports.iter().filter(|model| !model.entries.is_empty()).collect();
    let progress = ProgressBar::new((list.maps.len() + decks.len()) as u64);
    progress.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?);

    let mut found = Findings { other_models: list.transports.len() - decks.len(), ..Findings::default() };
    for map in &list.maps {
        progress.set_message(map.name.escape_debug().to_string());
        if let Some(app) = &local {
            read_collision(app, &map.name)
                .await?
                .into_iter()
                .for_each(|problem| found.note(problem.path, problem.message));
        }
        if let Some(info) = load_whole(&client, map).await? {
            found.maps += 1;
            if info.default_snap.is_some() {
                found.patrols.check(&client, &info, options.snap_radius).await?;
            }
            found.warnings.extend((!info.warnings.is_empty()).then_some((info.name, info.warnings)));
        }
        progress.inc(1);
    }
    for model in decks {
        progress.set_message(model.name.escape_debug().to_string());
        let inspected =
            client.call(api::InspectDeckRequest { transport: model.name.clone(), ..Default::default() }).await;
        found.decks += usize::from(unless_broken(inspected)?.is_some());
        progress.inc(1);
    }
    let flown = list.maps.iter().filter(|map| map.modes().any(|mode| mode == api::TravelMode::Flight));
    found.patrols.excuse_flights(&client, &flown.map(|map| &*map.name).collect::<Vec<_>>()).await?;
    progress.finish_and_clear();
    let api::ListMapsResponse { problems, warnings, .. } = source::list_maps(&client).await?;
    for api::Problem { path, message } in problems {
        found.note(path, message);
    }
    let odd = found.patrols.judged().filter(|judged| judged.report.ok && !judged.report.warning.is_empty());
    let mut of_patrols: Vec<_> = odd.map(|judged| format!("{}: {}", judged.heading(), judged.report.warning)).collect();
    of_patrols.extend(found.patrols.unchecked(local.map(|app| app.catalog.current()).as_deref()));
    for (subject, lines) in
        [("tables", warnings), ("patrols", of_patrols)].into_iter().filter(|(_, lines)| !lines.is_empty())
    {
        found.warnings.entry(subject.to_owned()).or_default().extend(lines);
    }
    found.answer()
}

/// Loads every part of `map`. `None` if its default mode is broken.
async fn load_whole(client: &Client, map: &api::MapInfo) -> Result<Option<api::MapInfo>, Error> {
    // The amphibious mode is made of the ground and the liquids, and has no faults of its own.
    for mode in map.modes().filter(|&mode| mode != api::TravelMode::Amphibious).map(i32::from) {
        let point = Some(api::Vec3::default());
        let request = api::FindNearestPointRequest { map: map.name.clone(), point, mode, ..Default::default() };
        unless_broken(client.call(request).await)?;
    }
    if map.abilities().any(|ability| matches!(ability, api::Ability::GroundProbes | api::Ability::Liquids)) {
        unless_broken(client.call(api::ProbePointsRequest { map: map.name.clone(), points: Vec::new() }).await)?;
    }
    unless_broken(source::get_map(client, &map.name).await)
}

/// Reads the collision files that a server leaves until a query needs them, and returns those that are damaged.
async fn read_collision(app: &App, map: &str) -> anyhow::Result<Vec<Problem>> {
    let generation = app.catalog.current();
    let Some(collision) = &generation.map(map)?.map.parts.collision else { return Ok(Vec::new()) };
    let Ok(collision) = app.catalog.cache.load(collision).await else { return Ok(Vec::new()) };
    let read = move || collision.read_all(&mut Budget::unlimited()).map(|()| collision.later_problems());
    Ok(tokio::task::spawn_blocking(read).await??)
}

/// What is broken is among the problems that are listed at the end.
fn unless_broken<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.code() == Code::FailedPrecondition => Ok(None),
        result => result.map(Some),
    }
}

/// A line that many subjects share stands once, under all of their names, so that it buries no other.
fn gathered(section: &Section) -> Section {
    let mut sharers = BTreeMap::<&str, Vec<&str>>::new();
    for (subject, lines) in section {
        lines.iter().for_each(|line| sharers.entry(line).or_default().push(subject));
    }
    let mut short = Section::new();
    for (subject, line) in section.iter().flat_map(|(subject, lines)| lines.iter().map(move |line| (subject, line))) {
        match &sharers[line.as_str()][..] {
            [_] | [_, _] => short.entry(subject.clone()).or_default().push(line.clone()),
            names if names[0] == subject => short.entry(names.join(", ")).or_default().push(line.clone()),
            _ => {}
        }
    }
    short
}

impl Findings {
    /// A model that several maps place is listed once.
    fn note(&mut self, path: String, message: String) {
        let messages = self.problems.entry(path).or_default();
        if !messages.contains(&message) {
            messages.push(message);
        }
    }

    fn answer(self) -> anyhow::Result<Answer> {
        let Self { maps, decks, other_models, patrols, problems, warnings } = self;
        let (count, broken) = (patrols.judged().count(), || patrols.judged().filter(|judged| !judged.report.ok));
        let broken_patrols: Section = broken().map(|broken| (broken.heading(), patrols::faults(broken))).collect();
        let mut text = String::new();
        let short = gathered(&warnings);
        for (title, section) in [("Problems", &problems), ("Broken patrols", &broken_patrols), ("Warnings", &short)] {
            for (number, (subject, lines)) in section.iter().enumerate() {
                let heading = if number == 0 { format!("{title}\n") } else { String::new() };
                let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
                writeln!(text, "{heading}  {}\n    {}", printable(subject), lines.join("\n    "))?;
            }
            text += if section.is_empty() { "" } else { "\n" };
        }
        let lines = |section: &Section| section.values().map(Vec::len).sum();
        let loaded = [counted(maps, "map"), counted(decks, "deck"), counted(count, "patrol")];
        let faults = [
            counted(lines(&problems), "problem"),
            counted(broken_patrols.len(), "broken patrol"),
            counted(lines(&warnings), "warning"),
        ];
        writeln!(text, "Loaded {}. Found {}.", loaded.join(", "), faults.join(", "))?;
        if other_models > 0 {
            let others = counted(other_models, "other model");
            writeln!(text, "Passed over {others} that no transport's entry uses; `waypost deck MODEL` tries one.")?;
        }
        if maps + decks == 0 {
            text += "Nothing could be served. --data takes a folder that has map files in or under it.\n";
        }
        let report = |broken: &patrols::Judged| Ok(json!({ "map": broken.map, "report": json::of(&broken.report)? }));
        let reports = broken().map(report).collect::<anyhow::Result<Vec<_>>>()?;
        Ok(Answer {
            is_yes: problems.is_empty() && broken_patrols.is_empty() && maps + decks > 0,
            text,
            json: json!({
                "maps": maps, "decks": decks, "patrols": count,
                "problems": problems, "broken_patrols": reports, "warnings": warnings,
            }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_many_maps_share_stands_once() {
        let section = |entries: &[(&str, &str)]| -> Section {
            entries
                .iter()
                .map(|(name, lines)| (name.to_string(), lines.split(' ').map(String::from).collect()))
                .collect()
        };
        let short = gathered(&section(&[("a", "common"), ("b", "common rare"), ("c", "common")]));
        assert_eq!(short, section(&[("a, b, c", "common"), ("b", "rare")]));
    }
}
