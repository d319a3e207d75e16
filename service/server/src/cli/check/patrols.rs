//! What `waypost check` says about patrols.

use std::collections::{BTreeMap, BTreeSet};

use waypost_client::api::{self, PathOutcome, PointStatus};
use waypost_client::{Client, Error};

use crate::catalog::Generation;
use crate::cli::{counted, point, words};

/// Of one patrol's faults, since a route on the wrong map has one at every point.
const MAX_FAULTS: usize = 5;
const MAX_NAMES: usize = 8;

#[derive(Default)]
pub(super) struct Patrols {
    pub(super) count: usize,
    /// Each patrol's name, with the maps that it was checked on.
    checked: BTreeMap<String, BTreeSet<String>>,
    /// By the heading that each is listed under.
    pub(super) broken: BTreeMap<String, Broken>,
}

pub(super) struct Broken {
    pub(super) map: String,
    pub(super) report: api::PatrolReport,
    /// How far above the map its server keeps a point.
    lift: f32,
}

impl Patrols {
    pub(super) async fn check(
        &mut self,
        client: &Client,
        map: &api::MapInfo,
        radius: Option<f32>,
    ) -> Result<(), Error> {
        let lift = map.creature_height_offset;
        let map = &map.name;
        let snap = Some(api::Snap { radius, ..Default::default() });
        let mut request = api::CheckPatrolsRequest { map: map.clone(), snap, ..Default::default() };
        loop {
            let page = client.call(request.clone()).await?;
            self.count += page.reports.len();
            for report in page.reports {
                let name = &report.patrol;
                self.checked.entry(name.clone()).or_default().insert(map.clone());
                if !report.ok {
                    // One that could not be read and names no map comes back under every map.
                    let heading = if report.error.is_some() { name.clone() } else { format!("{name} on {map}") };
                    self.broken.insert(heading, Broken { map: map.clone(), report, lift });
                }
            }
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            request.page_token = page.next_page_token;
        }
    }

    /// Warnings about the patrols that no map took for its own.
    pub(super) fn unchecked(&self, generation: &Generation) -> Vec<String> {
        let books: Vec<_> = generation.patrols.iter().filter_map(|source| source.peek()).collect();
        let mut of_absent_maps = Vec::new();
        let mut strays = Vec::new();
        for stored in books.iter().flat_map(|book| book.patrols.all()) {
            match (stored.map.as_deref(), self.checked.get(&stored.name)) {
                (Some(map), maps) if maps.is_none_or(|maps| !maps.contains(map)) => of_absent_maps.push(map),
                (None, None) => strays.push(stored.name.as_str()),
                _ => {}
            }
        }
        let causes = [(of_absent_maps, "these maps are not served"), (strays, "no map is under any point of these")];
        let warning = |(mut names, cause): (Vec<&str>, &str)| {
            let count = names.len();
            names.dedup();
            let more = if names.len() > MAX_NAMES { ", ..." } else { "" };
            names.truncate(MAX_NAMES);
            (count > 0)
                .then(|| format!("{} not checked, since {cause}: {}{more}", counted(count, "patrol"), names.join(", ")))
        };
        causes.into_iter().filter_map(warning).collect()
    }
}

pub(super) fn faults(Broken { report, lift, .. }: &Broken) -> Vec<String> {
    let better = |on_map: api::Vec3| point(api::Vec3 { z: on_map.z + lift, ..on_map });
    let points =
        report.points.iter().filter(|found| !found.on_map || found.status() == PointStatus::WrongFloor).map(|found| {
            let fault = match (found.status(), found.likely_position, found.snapped.and_then(|snapped| snapped.point)) {
                (_, Some(likely), _) => format!("is on the wrong floor; try {}", better(likely)),
                (_, _, Some(nearest)) => format!("is beside the map; try {}", better(nearest)),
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
    if faults.len() > MAX_FAULTS + 1 {
        let more = faults.split_off(MAX_FAULTS).len();
        faults.push(format!("and {more} more, which --json lists"));
    }
    faults
}
