//! `waypost check`.

use std::collections::BTreeMap;
use std::fmt::Write;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use waypost_client::api::{self, PathOutcome, PointStatus};
use waypost_client::{Client, Code, Error};

use super::source::{self, Source};
use super::{Answer, counted, point, words};

/// Of one patrol's faults, since a route on the wrong map has one at every point.
const MOST_FAULTS: usize = 5;

#[derive(Args)]
pub(super) struct Options {
    /// Accept patrol points that lie this near the map [default: they must be over it]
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
    patrols: usize,
    problems: Section,
    broken_patrols: Section,
    warnings: Section,
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let client = options.source.client().await?;
    let list = source::list_maps(&client).await?;
    // Most models are scenery that nobody walks on.
    let decks: Vec<_> = list.transports.iter().filter(|model| !model.entries.is_empty()).collect();
    let progress = ProgressBar::new((list.maps.len() + decks.len()) as u64);
    progress.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?);

    let mut found = Findings::default();
    for map in &list.maps {
        progress.set_message(map.name.escape_debug().to_string());
        if let Some(info) = unless_broken(source::get_map(&client, &map.name).await)? {
            found.maps += 1;
            if !info.modes.is_empty() {
                found.check_patrols(&client, &info.name, options.snap_radius).await?;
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
    progress.finish_and_clear();
    for api::Problem { path, message } in source::list_maps(&client).await?.problems {
        found.problems.entry(path).or_default().push(message);
    }
    found.answer()
}

/// What is broken is among the problems that are listed at the end.
fn unless_broken<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.code() == Code::FailedPrecondition => Ok(None),
        result => result.map(Some),
    }
}

impl Findings {
    async fn check_patrols(&mut self, client: &Client, map: &str, radius: Option<f32>) -> Result<(), Error> {
        let snap = Some(api::Snap { radius, ..Default::default() });
        let mut request = api::CheckPatrolsRequest { map: map.to_owned(), snap, ..Default::default() };
        loop {
            let page = client.call(request.clone()).await?;
            self.patrols += page.reports.len();
            for report in page.reports.iter().filter(|report| !report.ok) {
                // One that could not be read and names no map comes back under every map.
                let subject =
                    if report.error.is_some() { report.patrol.clone() } else { format!("{} on {map}", report.patrol) };
                self.broken_patrols.insert(subject, faults(report));
            }
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            request.page_token = page.next_page_token;
        }
    }

    fn answer(self) -> anyhow::Result<Answer> {
        let Self { maps, decks, patrols, problems, broken_patrols, warnings } = self;
        let mut text = String::new();
        for (title, section) in [("Problems", &problems), ("Broken patrols", &broken_patrols), ("Warnings", &warnings)]
        {
            for (number, (subject, lines)) in section.iter().enumerate() {
                let heading = if number == 0 { format!("{title}\n") } else { String::new() };
                writeln!(text, "{heading}  {subject}\n    {}", lines.join("\n    "))?;
            }
            text += if section.is_empty() { "" } else { "\n" };
        }
        let lines = |section: &Section| section.values().map(Vec::len).sum();
        let loaded = [counted(maps, "map"), counted(decks, "deck") + " with an entry", counted(patrols, "patrol")];
        let faults = [
            counted(lines(&problems), "problem"),
            counted(broken_patrols.len(), "broken patrol"),
            counted(lines(&warnings), "warning"),
        ];
        writeln!(text, "Loaded {}. Found {}.", loaded.join(", "), faults.join(", "))?;
        if maps + decks == 0 {
            text += "Nothing could be served. --data takes a folder that has map files in or under it.\n";
        }
        Ok(Answer {
            is_yes: problems.is_empty() && broken_patrols.is_empty() && maps + decks > 0,
            text,
            json: json!({
                "maps": maps, "decks": decks, "patrols": patrols,
                "problems": problems, "broken_patrols": broken_patrols, "warnings": warnings,
            }),
        })
    }
}

fn faults(report: &api::PatrolReport) -> Vec<String> {
    let points =
        report.points.iter().filter(|found| !found.on_map || found.status() == PointStatus::WrongFloor).map(|found| {
            let fault = match (found.status(), found.likely_position, found.snapped.and_then(|snapped| snapped.point)) {
                (_, Some(likely), _) => format!("is on the wrong floor; try {}", point(likely)),
                (_, _, Some(nearest)) => format!("is beside the map; try {}", point(nearest)),
                (status, ..) => format!("is {}", words(status.as_str_name(), "POINT_STATUS_")),
            };
            format!("point {} at {} {fault}", found.number, point(found.position.unwrap_or_default()))
        });
    // A leg to a point that is off the map says nothing new.
    let is_news = |leg: &&api::LegReport| {
        !matches!(leg.outcome(), PathOutcome::Complete | PathOutcome::StartOffMap | PathOutcome::GoalOffMap)
    };
    let legs = report.legs.iter().filter(is_news).map(|leg| {
        format!(
            "from point {} to {}: {}",
            leg.from_number,
            leg.to_number,
            words(leg.outcome().as_str_name(), "PATH_OUTCOME_")
        )
    });
    let others = report
        .error
        .iter()
        .map(|error| error.message.clone())
        .chain(Some(report.warning.clone()).filter(|text| !text.is_empty()));
    let mut faults: Vec<_> = others.chain(points).chain(legs).collect();
    if faults.len() > MOST_FAULTS + 1 {
        let more = faults.split_off(MOST_FAULTS).len();
        faults.push(format!("and {more} more, which CheckPatrols lists"));
    }
    faults
}
