//! What `waypost check` says about patrols.

use std::collections::BTreeMap;

use waypost_client::api::{self, PathOutcome, PointStatus};
use waypost_client::{Client, Error};

use super::unless_broken;
use crate::catalog::Generation;
use crate::cli::{counted, point, words};

/// Of one patrol's faults, since a route on the wrong map has one at every point.
const MAX_FAULTS: usize = 5;
const MAX_NAMES: usize = 8;

/// A route with no map column belongs to a map only if this share of its points is on it.
const LEAST_FIT: f64 = 0.5;
/// A route that cannot be walked is tried in flight if this share of its points is off the ground, with two in a row.
/// One alone is more likely a mistyped height.
const LEAST_AIRBORNE: f64 = 0.25;

/// Each patrol, by its own map and its name, on the map where it fits best.
#[derive(Default)]
pub(super) struct Patrols(BTreeMap<(String, String), Judged>);

pub(super) struct Judged {
    pub(super) map: String,
    pub(super) report: api::PatrolReport,
    /// How far above the map its server keeps a point.
    lift: f32,
}

impl Judged {
    /// The share of its points that are on a floor.
    fn grounded(&self) -> f64 {
        let points = &self.report.points;
        points.iter().filter(|point| point.snapped.is_some()).count() as f64 / points.len().max(1) as f64
    }

    fn may_fly(&self) -> bool {
        let points = &self.report.points;
        let has_stretch = points.windows(2).any(|pair| pair.iter().all(|point| point.snapped.is_none()));
        (has_stretch || points.len() <= 2) && 1.0 - self.grounded() >= LEAST_AIRBORNE
    }

    /// Greater where it fits better.
    fn fit(&self) -> impl PartialOrd + use<> {
        let legs = self.report.legs.iter().filter(|leg| leg.outcome() == PathOutcome::Complete).count();
        let moved: f32 = self.report.points.iter().filter_map(|point| Some(point.snapped?.distance)).sum();
        (self.report.ok, self.grounded(), self.report.warning.is_empty(), legs, -moved)
    }

    /// Whether it names no map, and only brushes the one that it fits best.
    fn is_stray(&self) -> bool {
        let api::PatrolReport { ok, error, map, .. } = &self.report;
        !ok && error.is_none() && map.is_empty() && self.grounded() < LEAST_FIT
    }

    /// What it is listed under.
    pub(super) fn heading(&self) -> String {
        let api::PatrolReport { patrol, error, map, .. } = &self.report;
        if error.is_some() && map.is_empty() { patrol.clone() } else { format!("{patrol} on {}", self.map) }
    }
}

impl Patrols {
    pub(super) async fn check(
        &mut self,
        client: &Client,
        map: &api::MapInfo,
        radius: Option<f32>,
    ) -> Result<(), Error> {
        let snap = Some(api::Snap { radius, ..Default::default() });
        let mut request = api::CheckPatrolsRequest { map: map.name.clone(), snap, ..Default::default() };
        loop {
            let page = client.call(request.clone()).await?;
            for report in page.reports {
                let key = (report.map.clone(), report.patrol.clone());
                let judged = Judged { map: map.name.clone(), report, lift: map.creature_height_offset };
                if self.0.get(&key).is_none_or(|best| judged.fit() > best.fit()) {
                    self.0.insert(key, judged);
                }
            }
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            request.page_token = page.next_page_token;
        }
    }

    /// No table says which creatures fly, so a route in the air is sound if it can be flown. `maps` are those that can be.
    pub(super) async fn excuse_flights(&mut self, client: &Client, maps: &[&str]) -> Result<(), Error> {
        let mut airborne: Vec<_> = self.0.values_mut().filter(|judged| maps.contains(&&*judged.map)).collect();
        airborne.retain(|it| !it.report.ok && !it.is_stray() && it.report.error.is_none() && it.may_fly());
        airborne.sort_by(|a, b| a.map.cmp(&b.map));
        for Judged { map, report, .. } in airborne {
            let (patrols, mode) = (vec![report.patrol.clone()], api::TravelMode::Flight.into());
            let flown = client.call(api::CheckPatrolsRequest { map: map.clone(), patrols, mode, ..Default::default() });
            if unless_broken(flown.await)?.is_some_and(|flown| flown.reports.iter().all(|report| report.ok)) {
                let first = report.points.iter().find(|point| point.snapped.is_none()).map_or(0, |point| point.number);
                report.warning =
                    format!("it is in the air at point {first}; if it flies, sample it with the mode FLIGHT");
                report.ok = true;
            }
        }
        Ok(())
    }

    pub(super) fn judged(&self) -> impl Iterator<Item = &Judged> {
        self.0.values().filter(|judged| !judged.is_stray())
    }

    /// Warnings about the patrols that no map took for its own. Only a local `generation` knows those that no map saw.
    pub(super) fn unchecked(&self, generation: Option<&Generation>) -> Vec<String> {
        let books: Vec<_> = generation.iter().flat_map(|it| &it.patrols).filter_map(|source| source.peek()).collect();
        let mut of_absent_maps = Vec::new();
        let mut strays: Vec<_> =
            self.0.values().filter(|it| it.is_stray()).map(|it| it.report.patrol.as_str()).collect();
        for stored in books.iter().flat_map(|book| book.patrols.all()) {
            let map = stored.map.as_deref();
            if !self.0.contains_key(&(map.unwrap_or_default().to_owned(), stored.name.clone())) {
                if map.is_some() { &mut of_absent_maps } else { &mut strays }.push(map.unwrap_or(&stored.name));
            }
        }
        let causes =
            [(of_absent_maps, "these maps are not served"), (strays, "most of their points are off every map")];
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

pub(super) fn faults(Judged { report, lift, .. }: &Judged) -> Vec<String> {
    let better = |on_map: api::Vec3| point(api::Vec3 { z: on_map.z + lift, ..on_map });
    let points =
        report.points.iter().filter(|found| !matches!(found.status(), PointStatus::Fine | PointStatus::BesideMap)).map(
            |found| {
                let fault = match found.likely_position {
                    Some(likely) => format!("is on the wrong floor; try {}", better(likely)),
                    None => format!("is {}", words(found.status().as_str_name(), "POINT_STATUS_")),
                };
                format!("point {} at {} {fault}", found.number, point(found.position.unwrap_or_default()))
            },
        );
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
