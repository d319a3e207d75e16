//! `waypost render`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use glam::{DVec2, Vec3, vec3};
use serde_json::json;
use waypost_client::api::{self, PathOutcome};
use waypost_engine::budget::Budget;
use waypost_engine::frame::GameVec;

use super::Answer;
use super::path::{Query, summary};
use super::source::{Local, get_map};
use crate::json;
use crate::picture::{Colouring, Picture, Window, component_at};
use crate::rpc::{Call, CallInfo, travel_mode};

const NIGHT: Vec3 = vec3(17.0, 22.0, 29.0);
const PATH: Vec3 = vec3(255.0, 194.0, 75.0);
const START: Vec3 = vec3(255.0, 255.0, 255.0);
const MISSED_GOAL: Vec3 = vec3(255.0, 107.0, 98.0);
/// On each side, as a share of the map's longer one.
const MARGIN: f64 = 0.03;

#[derive(Args)]
pub(super) struct Options {
    #[command(flatten)]
    query: Query,
    /// The file to write [default: MAP.png]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The picture's longer side, in pixels
    #[arg(long, default_value_t = 1200, value_parser = clap::value_parser!(u32).range(16..=8192))]
    size: u32,
    /// Leave out floors above this height; in flight, slice at it [default: the top; in flight, the start's]
    #[arg(long, value_name = "HEIGHT", allow_hyphen_values = true)]
    ceiling: Option<f64>,
    /// What decides a floor's colour
    #[arg(long, value_enum, default_value_t)]
    colour_by: Colouring,
    #[command(flatten)]
    pub(super) local: Local,
}

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    let is_png = |file: &PathBuf| file.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(options.output.as_ref().is_none_or(is_png), "--output must be a .png file");
    let (app, client) = options.local.start(Some(&options.query.map)).await?;
    let request = options.query.request(&get_map(&client, &options.query.map).await?);
    let path = client.call(request.clone()).await?;
    let generation = app.catalog.current();
    let map = &generation.map(&request.map)?.map;
    let call = Call::new(&app, CallInfo::default());
    let loaded = call.space(map, travel_mode(request.mode)?).await?;
    let liquids = call.liquids(map).await;
    let space = &*loaded.space;

    let page = map.game.page;
    let bounds = space.bounds();
    let (top_left, bottom_right) = page.extent(bounds);
    let margin = (bottom_right - top_left).max_element() * MARGIN;
    ensure!(margin.is_finite() && margin > 0.0, "{} has nothing to draw", map.name);
    let extent = bottom_right - top_left + 2.0 * margin;
    let pixel = extent.max_element() / f64::from(options.size);
    let in_engine = |point: api::Vec3| map.frame().to_engine(GameVec(Vec3::from(point).as_dvec3()));
    let [start, goal] = [request.start, request.goal].map(|end| in_engine(end.unwrap_or_default()));
    let usual_ceiling = if space.abilities().mode.is_volume() { start.y } else { bounds.max.y + 1.0 };
    let window = Window {
        page,
        top_left: top_left - margin,
        pixel,
        size: (extent / pixel).round().as_uvec2(),
        ceiling: options.ceiling.unwrap_or(usual_ceiling),
        colouring: options.colour_by,
        home: path.start.and_then(|start| component_at(space, in_engine(start.point?))),
    };
    let mut picture = Picture::of(space, liquids.as_ref().map(|it| &***it), &window, &mut Budget::unlimited())?;
    picture.fill_background(NIGHT);

    let is_complete = path.outcome() == PathOutcome::Complete;
    let on_page = |point| -> DVec2 { (page.place(point) - window.top_left) / pixel };
    let corners: Vec<_> = path.points.iter().map(|&point| on_page(in_engine(point))).collect();
    for (radius, colour) in [(3.2, NIGHT), (1.8, PATH)] {
        corners.windows(2).for_each(|pair| picture.stroke(pair[0], pair[1], radius, colour));
    }
    for (end, colour) in [(start, START), (goal, if is_complete { PATH } else { MISSED_GOAL })] {
        picture.stroke(on_page(end), on_page(end), 7.5, NIGHT);
        picture.stroke(on_page(end), on_page(end), 5.5, colour);
    }

    let file = options.output.clone().unwrap_or_else(|| format!("{}.png", map.name.replace(['/', '\\'], "_")).into());
    std::fs::write(&file, picture.to_png()?).with_context(|| file.display().to_string())?;
    let ([width, height], file) = (window.size.to_array(), file.display().to_string());
    let text = format!("wrote {file}, {width} by {height}\n{}", summary(path.outcome(), path.length, &path.points));
    Ok(Answer {
        is_yes: is_complete,
        text,
        json: json!({ "file": file, "width": width, "height": height, "path": json::of(&path)? }),
    })
}
