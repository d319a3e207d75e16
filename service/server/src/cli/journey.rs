//! `waypost journey`.

use std::fmt::Write;

use clap::{Args, ValueEnum};
use waypost_client::api::{self, LegKind, PathOutcome};

use super::path::{Mode, parse_point};
use super::source::Source;
use super::{Answer, counted, point, words};
use crate::json;

#[derive(Args)]
pub(super) struct Options {
    /// The start: a map's name, and a point in its own coordinates
    #[arg(long, value_name = "MAP:X,Y,Z", value_parser = parse_place)]
    from: api::Place,
    /// The goal
    #[arg(long, value_name = "MAP:X,Y,Z", value_parser = parse_place)]
    to: api::Place,
    /// How to travel between links [default: on the ground]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// Units a second between links [default: 7]
    #[arg(long)]
    speed: Option<f32>,
    /// Use only this faction's flight masters
    #[arg(long, value_enum)]
    faction: Option<Faction>,
    /// Kinds of link not to take
    #[arg(long, value_enum, value_name = "KINDS", value_delimiter = ',')]
    without: Vec<Kind>,
    /// Links not to take, such as taxi/6
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    without_links: Vec<String>,
    /// Zones of the start's map to apply, from the settings
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    zones: Vec<String>,
    /// How far each end may be moved sideways to reach its map [default: the map's]
    #[arg(long, value_name = "UNITS")]
    snap_radius: Option<f32>,
    /// The heights of the ends are not known
    #[arg(long)]
    ignore_height: bool,
    #[command(flatten)]
    pub(super) source: Source,
}

#[derive(Clone, Copy, ValueEnum)]
enum Faction {
    Alliance = api::Faction::Alliance as isize,
    Horde = api::Faction::Horde as isize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Portal = LegKind::Portal as isize,
    Ship = LegKind::Ship as isize,
    FlightPath = LegKind::FlightPath as isize,
    Lift = LegKind::Lift as isize,
}

fn parse_place(text: &str) -> Result<api::Place, &'static str> {
    let (map, position) = text.rsplit_once(':').ok_or("write a map, a colon and a point, such as harbour:20,30,2")?;
    Ok(api::Place { map: map.to_owned(), position: Some(parse_point(position)?) })
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let (_, client) = options.source.open(Some(&options.from.map)).await?;
    let request = api::PlanJourneyRequest {
        start: Some(options.from.clone()),
        goal: Some(options.to.clone()),
        mode: options.mode.map_or(api::TravelMode::Unspecified, Into::into).into(),
        snap: Some(api::Snap { radius: options.snap_radius, height: None, ignore_height: options.ignore_height }),
        filter: Some(api::Filter { zones: options.zones.clone(), ..Default::default() }),
        speed: options.speed,
        without: options.without.iter().map(|&kind| kind as i32).collect(),
        without_links: options.without_links.clone(),
        faction: options.faction.map_or(0, |faction| faction as i32),
        ..Default::default()
    };
    let journey = client.call(request).await?;
    let is_yes = journey.outcome() == PathOutcome::Complete;
    let mut text = words(journey.outcome().as_str_name(), "PATH_OUTCOME_");
    if is_yes {
        write!(text, ": {}, in {}", clock(journey.duration_ms), counted(journey.legs.len(), "leg"))?;
    }
    for leg in &journey.legs {
        let to = leg.to.clone().unwrap_or_default();
        let by = format!("{} {}", words(leg.kind().as_str_name(), "LEG_KIND_"), leg.link);
        let wait = if leg.wait_ms > 0 { format!(", after a wait of {}", clock(leg.wait_ms)) } else { String::new() };
        let (time, position) = (clock(leg.duration_ms), point(to.position.unwrap_or_default()));
        write!(text, "\n  {time:>6}  {} to {}:{position}{wait}", by.trim_end(), to.map)?;
    }
    Ok(Answer { is_yes, text, json: json::of(&journey)? })
}

/// Minutes and seconds.
fn clock(ms: u64) -> String {
    let seconds = ms.saturating_add(500) / 1000;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}
