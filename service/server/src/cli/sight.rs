//! `waypost sight`.

use std::fmt::Write;

use clap::Args;
use serde_json::json;
use waypost_client::api::{self, Vec3};

use super::path::parse_point;
use super::source::Source;
use super::{Answer, point, words};
use crate::json;

#[derive(Args)]
pub(super) struct Options {
    /// A map's name, as `waypost maps` lists it
    map: String,
    /// The eye, in the map's own coordinates. Nothing is added to its height
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    from: Vec3,
    /// What it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    to: Vec3,
    /// See through terrain, as World of Warcraft servers do
    #[arg(long)]
    ignore_terrain: bool,
    /// See through trees, fences and other M2 models
    #[arg(long)]
    ignore_props: bool,
    /// Zones that block sight, from the settings
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    zones: Vec<String>,
    #[command(flatten)]
    pub(super) source: Source,
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let &Options { ref map, from, to, ignore_terrain, ignore_props, ref zones, ref source } = options;
    let (_, client) = source.open(None).await?;
    let lines = vec![api::SightLine { start: Some(from), goal: Some(to) }];
    let sight = client
        .call(api::CheckSightRequest { map: map.clone(), lines, ignore_terrain, ignore_props, zones: zones.clone() })
        .await?;
    let probes = client.call(api::ProbePointsRequest { map: map.clone(), points: vec![from, to] }).await?;

    let line = sight.results.first().copied().unwrap_or_default();
    let length = glam::Vec3::from(from).distance(to.into());
    let mut text = match line.point.zip(line.normal) {
        Some((at, normal)) => {
            format!(
                "blocked after {:.2} of {length:.2}, at {}, facing {}\n",
                line.fraction * length,
                point(at),
                point(normal)
            )
        }
        None => format!("clear: {length:.2} long\n"),
    };
    for (end, probe) in ["start", "goal"].into_iter().zip(&probes.results) {
        writeln!(text, "  {end}: {}", describe(probe))?;
    }
    Ok(Answer {
        is_yes: !line.blocked,
        text,
        json: json!({ "sight": json::of(&sight)?, "probes": json::of(&probes)? }),
    })
}

fn describe(probe: &api::ProbeResult) -> String {
    let surface = |name: &str, height: Option<f32>| {
        height.map_or(format!("no {name}"), |height| format!("{name} at {height:.2}"))
    };
    let liquid = words(probe.liquid().as_str_name(), "LIQUID_");
    let level = probe.liquid_level.map(|level| format!(" at {level:.2}")).unwrap_or_default();
    let wet = match (probe.liquid(), probe.submerged) {
        (api::Liquid::None, _) => "dry".to_owned(),
        (_, true) => format!("under {liquid}{level}"),
        (_, false) => format!("over {liquid}{level}"),
    };
    format!("{}, {}, {wet}", surface("ground", probe.ground), surface("ceiling", probe.ceiling))
}
