//! `waypost deck`.

use std::fmt::Write;

use clap::Args;
use waypost_client::api::{self, PathOutcome, Vec3};

use super::path::{parse_point, summary};
use super::source::Source;
use super::{Answer, counted, point};
use crate::json;

#[derive(Args)]
pub(super) struct Options {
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

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let client = options.source.open(None).await?.1;
    let transport = options.transport.clone();
    let deck = client
        .call(api::InspectDeckRequest { transport: transport.clone(), stand: options.from, ..Default::default() })
        .await?;
    if let Some(goal) = options.to {
        let start = options.from.or(deck.default_stand);
        let goal = Some(goal);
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
