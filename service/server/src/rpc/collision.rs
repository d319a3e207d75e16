//! `CollisionService`.

use metrics::counter;
use waypost_engine::budget::Budget;
use waypost_engine::collision::{Hit, Ignore, Liquid, Probe};
use waypost_proto::v1;

use super::call::Call;
use super::{input, output, travel};
use crate::asset::Ability;
use crate::error::Result;

/// A call of more items goes straight to the workers for batches, since it could not be done in a trial.
const FEW_ITEMS: usize = 32;

const LIQUIDS: &[(v1::Liquid, Option<Liquid>)] = &[
    (v1::Liquid::None, None),
    (v1::Liquid::Water, Some(Liquid::Water)),
    (v1::Liquid::Lava, Some(Liquid::Lava)),
    (v1::Liquid::Slime, Some(Liquid::Slime)),
];

pub(super) async fn sight(call: &Call<'_>, request: v1::CheckSightRequest) -> Result<v1::CheckSightResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    input::at_most("lines", request.lines.len(), input.limits.lines)?;
    let lines = input::each(request.lines, |index, v1::SightLine { start, goal }| {
        Ok((
            input.point(format_args!("lines[{index}].start"), start)?,
            input.point(format_args!("lines[{index}].goal"), goal)?,
        ))
    })?;
    input::at_most("zones", request.zones.len(), input.limits.avoid_shapes)?;
    let zones: Vec<_> = entry.map.additions.zones_named(&request.zones)?.into_iter().cloned().collect();
    let collision = entry.map.collision(&[Ability::Sight])?;
    let ignore = Ignore { terrain: request.ignore_terrain, props: request.ignore_props };
    if ignore != Ignore::default() && !entry.map.game.tells_solids_apart {
        let field = if ignore.terrain { "ignore_terrain" } else { "ignore_props" };
        return Err(travel::unsupported(&entry.map, field, "its files do not tell terrain, props and buildings apart"));
    }
    let (collision, frame) = (call.load(collision).await?, input.frame);
    let map_version = collision.version().to_owned();
    let results = answer_each(call, lines, move |&(start, goal), budget| {
        let mut first = collision.first_hit(start, goal, ignore, budget)?;
        for zone in &zones {
            let hits = first.into_iter().chain(zone.first_hit(start, goal, budget)?);
            first = hits.min_by(|a, b| a.fraction.total_cmp(&b.fraction));
        }
        Ok(match first {
            None => v1::SightResult { fraction: 1.0, ..Default::default() },
            Some(Hit { fraction, normal }) => v1::SightResult {
                blocked: true,
                fraction: fraction as f32,
                point: Some(output::point(frame, start.lerp(goal, fraction))),
                normal: Some(output::point(frame, normal)),
            },
        })
    });
    let results = results.await?;
    let blocked = results.iter().filter(|result| result.blocked).count();
    counter!("waypost_sight_lines_total", "result" => "blocked").increment(blocked as u64);
    counter!("waypost_sight_lines_total", "result" => "clear").increment((results.len() - blocked) as u64);
    Ok(v1::CheckSightResponse { results, map_version })
}

pub(super) async fn probe(call: &Call<'_>, request: v1::ProbePointsRequest) -> Result<v1::ProbePointsResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    input::at_most("points", request.points.len(), input.limits.lines)?;
    let points = input.points("points", &request.points)?;
    let collision = call.load(entry.map.collision(&[Ability::GroundProbes, Ability::Liquids])?).await?;
    let map_version = collision.version().to_owned();
    let results = answer_each(call, points, move |&point, budget| {
        let Probe { ground, ceiling, pool } = collision.probe(point, budget)?;
        Ok(v1::ProbeResult {
            ground: ground.map(|height| height as f32),
            ceiling: ceiling.map(|height| height as f32),
            liquid: output::choice(pool.map(|pool| pool.liquid), LIQUIDS),
            liquid_level: pool.and_then(|pool| pool.level).map(|level| level as f32),
            submerged: pool.is_some_and(|pool| pool.covers(point.y)),
        })
    });
    let results = results.await?;
    counter!("waypost_probed_points_total").increment(results.len() as u64);
    Ok(v1::ProbePointsResponse { results, map_version })
}

async fn answer_each<Item: Send + 'static, T: Send + 'static>(
    call: &Call<'_>,
    items: Vec<Item>,
    answer: impl Fn(&Item, &mut Budget) -> Result<T> + Send + 'static,
) -> Result<Vec<T>> {
    let is_few = items.len() <= FEW_ITEMS;
    let work = move |budget: &mut Budget| items.iter().map(|item| answer(item, budget)).collect();
    if is_few { call.run(work).await } else { call.run_bulk(work).await }
}
