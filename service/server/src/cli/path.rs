//! `waypost path` and `waypost deck`.

use std::fmt::Write;

use clap::{Args, ValueEnum};
use waypost_client::Client;
use waypost_client::api::{self, PathOutcome, Vec3};

use super::source::{self, Source};
use super::{Answer, counted, point, words};
use crate::json;

#[derive(Args)]
pub(super) struct Options {
    #[command(flatten)]
    query: Query,
    #[command(flatten)]
    pub(super) source: Source,
}

#[derive(Args)]
pub(super) struct Query {
    /// A map's name, as `waypost maps` lists it
    pub(super) map: String,
    /// The start, in the map's own coordinates [default: the map's example]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    from: Option<Vec3>,
    /// The goal [default: the map's example]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    to: Option<Vec3>,
    /// Which points describe the path
    #[arg(long, value_enum, default_value_t)]
    shape: Shape,
    /// Fly, on a map that can also be walked
    #[arg(long)]
    pub(super) fly: bool,
    /// If the goal cannot be reached, go as near as possible
    #[arg(long)]
    allow_partial: bool,
    /// How far each end may be moved sideways to reach the map [default: the map's]
    #[arg(long, value_name = "UNITS")]
    snap_radius: Option<f32>,
    /// The heights of the ends are not known
    #[arg(long)]
    ignore_height: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Shape {
    #[default]
    Straight,
    Grid,
    Surface,
    Smooth,
}

fn parse_point(text: &str) -> Result<Vec3, &'static str> {
    match text.split(',').map(|part| part.trim().parse()).collect::<Result<Vec<f32>, _>>().as_deref() {
        Ok(&[x, y, z]) => Ok(Vec3 { x, y, z }),
        _ => Err("write three numbers with commas between them, such as -100,0,25.5"),
    }
}

impl Query {
    pub(super) async fn request(&self, client: &Client) -> anyhow::Result<api::FindPathRequest> {
        let info = source::get_map(client, &self.map).await?;
        let shape = match self.shape {
            Shape::Straight => api::PathShape::Straight,
            Shape::Grid => api::PathShape::Grid,
            Shape::Surface => api::PathShape::Surface,
            Shape::Smooth => api::PathShape::Smooth,
        };
        let or_example = |point: Option<Vec3>, example: Option<Vec3>| point.or(example).or(Some(Vec3::default()));
        Ok(api::FindPathRequest {
            map: info.name,
            start: or_example(self.from, info.example_start),
            goal: or_example(self.to, info.example_goal),
            mode: if self.fly { api::TravelMode::Flight } else { api::TravelMode::Unspecified }.into(),
            shape: shape.into(),
            snap: Some(api::Snap { radius: self.snap_radius, height: None, ignore_height: self.ignore_height }),
            allow_partial: self.allow_partial,
            ..Default::default()
        })
    }
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let client = options.source.client().await?;
    let path = client.call(options.query.request(&client).await?).await?;
    let mut text = summary(path.outcome(), path.length, &path.points) + "\n";
    for (end, snapped) in [("start", path.start), ("goal", path.goal)] {
        if let Some(api::Snapped { point: Some(moved), distance }) = snapped.filter(|snapped| snapped.distance >= 0.005)
        {
            writeln!(text, "the {end} was moved by {distance:.2}, to {}", point(moved))?;
        }
    }
    if matches!(path.outcome(), PathOutcome::StartOffMap | PathOutcome::GoalOffMap) {
        text += "check which axis is up, or try --ignore-height or a larger --snap-radius\n";
    }
    for (index, &corner) in path.points.iter().enumerate() {
        let link = path.links.iter().find(|link| link.segment as usize == index);
        let link = link.map(|link| format!("  then a link: {}", words(link.surface().as_str_name(), "SURFACE_")));
        writeln!(text, "  {}{}", point(corner), link.unwrap_or_default())?;
    }
    Ok(Answer { is_yes: path.outcome() == PathOutcome::Complete, text, json: json::of(&path)? })
}

pub(super) fn summary(outcome: PathOutcome, length: f32, points: &[Vec3]) -> String {
    let outcome = words(outcome.as_str_name(), "PATH_OUTCOME_");
    if points.is_empty() {
        outcome
    } else {
        format!("{outcome}: {length:.2} long, in {}", counted(points.len(), "point"))
    }
}

#[derive(Args)]
pub(super) struct DeckOptions {
    /// A game object entry, such as 176310, or a model's file name
    transport: String,
    /// Where a passenger stands, local to the model [default: the middle of the largest floor]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    from: Option<Vec3>,
    /// Find the path to this point
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    to: Option<Vec3>,
    #[command(flatten)]
    pub(super) source: Source,
}

pub(super) async fn run_on_deck(options: &DeckOptions) -> anyhow::Result<Answer> {
    let (client, transport) = (options.source.client().await?, options.transport.clone());
    let deck = client
        .call(api::InspectDeckRequest { transport: transport.clone(), stand: options.from, ..Default::default() })
        .await?;
    if let Some(goal) = options.to {
        let (start, goal) = (options.from.or(deck.default_stand), Some(goal));
        let path = client.call(api::FindDeckPathRequest { transport, start, goal, ..Default::default() }).await?;
        let corners: String = path.points.iter().map(|&corner| format!("\n  {}", point(corner))).collect();
        let text = summary(path.outcome(), path.length, &path.points) + &corners;
        return Ok(Answer { is_yes: path.outcome() == PathOutcome::Complete, text, json: json::of(&path)? });
    }

    let [polygons, islands] = [(deck.polygon_count, "polygon"), (deck.island_count, "island")]
        .map(|(count, noun)| counted(count as usize, noun));
    let mut text =
        format!("{polygons} in {islands}, with an area of {:.1}, built in {} ms\n", deck.area, deck.build_ms);
    if let Some(api::Bounds { min: Some(min), max: Some(max) }) = deck.bounds {
        writeln!(text, "from {} to {}", point(min), point(max))?;
    }
    let sound = deck.probes.iter().filter(|probe| probe.reachable && probe.has_return).count();
    match deck.stand {
        Some(stand) => writeln!(
            text,
            "{sound} of {} around {} can be walked to and back",
            counted(deck.probes.len(), "place"),
            point(stand)
        )?,
        None => writeln!(text, "the stand is off the deck; try {}", point(deck.default_stand.unwrap_or_default()))?,
    }
    Ok(Answer { is_yes: deck.stand.is_some(), text, json: json::of(&deck)? })
}
