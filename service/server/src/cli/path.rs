//! `waypost path`.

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
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, requires = "to")]
    from: Option<Vec3>,
    /// The goal [default: the map's example]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, requires = "from")]
    to: Option<Vec3>,
    /// Which points describe the path
    #[arg(long, value_enum, default_value_t)]
    shape: Shape,
    /// How to travel [default: on the ground, if the map has any]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// The same as --mode flight
    #[arg(long, conflicts_with = "mode")]
    fly: bool,
    /// If the goal cannot be reached, go as near as possible
    #[arg(long)]
    allow_partial: bool,
    /// How far each end may be moved sideways to reach the map [default: the map's]
    #[arg(long, value_name = "UNITS")]
    snap_radius: Option<f32>,
    /// The heights of the ends are not known
    #[arg(long)]
    ignore_height: bool,
    /// Zones to apply, from the settings
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    zones: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Mode {
    Ground,
    Flight,
    Swim,
    Amphibious,
}

impl From<Mode> for api::TravelMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Ground => Self::Ground,
            Mode::Flight => Self::Flight,
            Mode::Swim => Self::Swim,
            Mode::Amphibious => Self::Amphibious,
        }
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Shape {
    #[default]
    Straight,
    Grid,
    Surface,
    Smooth,
}

pub(super) fn parse_point(text: &str) -> Result<Vec3, &'static str> {
    match text.split(',').map(|part| part.trim().parse()).collect::<Result<Vec<f32>, _>>().as_deref() {
        Ok(&[x, y, z]) => Ok(Vec3 { x, y, z }),
        _ => Err("write three numbers with commas between them, such as -100,0,25.5"),
    }
}

impl Query {
    pub(super) fn request(&self, info: &api::MapInfo) -> api::FindPathRequest {
        let shape = match self.shape {
            Shape::Straight => api::PathShape::Straight,
            Shape::Grid => api::PathShape::Grid,
            Shape::Surface => api::PathShape::Surface,
            Shape::Smooth => api::PathShape::Smooth,
        };
        let or_example = |point: Option<Vec3>, example: Option<Vec3>| point.or(example).or(Some(Vec3::default()));
        api::FindPathRequest {
            map: info.name.clone(),
            start: or_example(self.from, info.example_start),
            goal: or_example(self.to, info.example_goal),
            mode: self
                .mode
                .or(self.fly.then_some(Mode::Flight))
                .map_or(api::TravelMode::Unspecified, Into::into)
                .into(),
            shape: shape.into(),
            snap: Some(api::Snap { radius: self.snap_radius, height: None, ignore_height: self.ignore_height }),
            filter: Some(api::Filter { zones: self.zones.clone(), ..Default::default() }),
            allow_partial: self.allow_partial,
            ..Default::default()
        }
    }
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let (_, client) = options.source.open(Some(&options.query.map)).await?;
    let info = source::get_map(&client, &options.query.map).await?;
    let request = options.query.request(&info);
    let path = client.call(request.clone()).await?;
    let mut text = summary(path.outcome(), path.length, &path.points) + "\n";
    let ends = [
        ("start", request.start, path.start, PathOutcome::StartOffMap),
        ("goal", request.goal, path.goal, PathOutcome::GoalOffMap),
    ];
    for (end, given, snapped, off_map) in ends {
        let away = |to| offset(given.unwrap_or_default(), to, info.up_axis());
        if let Some(api::Snapped { point: Some(moved), distance: 0.005.. }) = snapped {
            writeln!(text, "the {end} was moved {}, to {}", away(moved), point(moved))?;
        } else if path.outcome() == off_map {
            let up = words(info.up_axis().as_str_name(), "UP_AXIS_");
            match nearest(&client, &request, given).await? {
                Some(at) => writeln!(text, "the map is nearest the {end} at {}: {} ({up} is up)", point(at), away(at))?,
                None => writeln!(text, "no part of the map was found near the {end} ({up} is up)")?,
            }
        }
    }
    for (index, &corner) in path.points.iter().enumerate() {
        let link = path.links.iter().find(|link| link.segment as usize == index);
        let link = link.map(|link| format!("  then a link: {}", words(link.surface().as_str_name(), "SURFACE_")));
        writeln!(text, "  {}{}", point(corner), link.unwrap_or_default())?;
    }
    Ok(Answer { is_yes: path.outcome() == PathOutcome::Complete, text, json: json::of(&path)? })
}

/// However far away it is.
async fn nearest(client: &Client, path: &api::FindPathRequest, point: Option<Vec3>) -> anyhow::Result<Option<Vec3>> {
    let snap = Some(api::Snap { radius: Some(f32::MAX), height: Some(f32::MAX), ignore_height: false });
    let request =
        api::FindNearestPointRequest { map: path.map.clone(), point, mode: path.mode, snap, ..Default::default() };
    Ok(client.call(request).await?.nearest.and_then(|nearest| nearest.point))
}

fn offset(from: Vec3, to: Vec3, up_axis: api::UpAxis) -> String {
    let up = if up_axis == api::UpAxis::Z { glam::Vec3::Z } else { glam::Vec3::Y };
    let step = glam::Vec3::from(to) - glam::Vec3::from(from);
    let sideways = step.reject_from(up).length();
    let rise = step.dot(up);
    format!("{sideways:.2} sideways and {:.2} {}", rise.abs(), if rise < 0.0 { "down" } else { "up" })
}

pub(super) fn summary(outcome: PathOutcome, length: f32, points: &[Vec3]) -> String {
    let outcome = words(outcome.as_str_name(), "PATH_OUTCOME_");
    if points.is_empty() {
        outcome
    } else {
        format!("{outcome}: {length:.2} long, in {}", counted(points.len(), "point"))
    }
}
