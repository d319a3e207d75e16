//! The links that one journey may take, from the games' files and from the settings. It loads no map.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use waypost_engine::budget::{Budget, Stop};
use waypost_engine::frame::GameVec;
use waypost_engine::journey::{Crossing, Footing, Place, REACH};
use waypost_engine::space::Filter;
use waypost_formats::links::{Kind, Link, Links};
use waypost_proto::v1::{self, Faction, LegKind};

use crate::asset::{Lazy, Loaded, Map, MapSpace};
use crate::catalog::Generation;
use crate::error::{Reason, Result};
use crate::rpc::call::Call;
use crate::settings::LinkKind;

/// What a request rules out.
pub(super) struct Wishes {
    pub(super) without: HashSet<LegKind>,
    pub(super) without_links: HashSet<String>,
    pub(super) faction: Faction,
    pub(super) known_nodes: Option<HashSet<u32>>,
    /// Its shapes are on the start's map.
    pub(super) filter: Filter,
}

impl Wishes {
    fn allow(&self, kind: LegKind, name: &str) -> bool {
        !self.without.contains(&kind) && !self.without_links.contains(name)
    }

    fn allow_link(&self, link: &Link) -> bool {
        let is_served = match link.kind {
            Kind::FlightPath { nodes, alliance, horde } => {
                (alliance || self.faction != Faction::Alliance)
                    && (horde || self.faction != Faction::Horde)
                    && self.known_nodes.as_ref().is_none_or(|known| nodes.iter().all(|node| known.contains(node)))
            }
            Kind::Portal | Kind::Ship { .. } => true,
        };
        is_served && self.allow(leg_kind(&link.kind), &link.name)
    }
}

fn leg_kind(kind: &Kind) -> LegKind {
    match kind {
        Kind::Portal => LegKind::Portal,
        Kind::Ship { .. } => LegKind::Ship,
        Kind::FlightPath { .. } => LegKind::FlightPath,
    }
}

fn added_kind(kind: LinkKind) -> LegKind {
    if kind == LinkKind::Lift { LegKind::Lift } else { LegKind::Portal }
}

fn footing(generation: &Generation, kind: &Kind) -> Footing {
    let Kind::Ship { entry } = kind else { return Footing::Near };
    generation.transports.entries.get(entry).map_or(Footing::Near, |ship| Footing::Pier(ship.floor_height))
}

/// Where a crossing is written: the number of a book or of a map, and the link's place in it.
#[derive(Clone, Copy)]
enum Origin {
    Book(usize, usize),
    Settings(usize, usize),
}

pub(super) struct Network {
    /// By the numbers that places have.
    pub(super) maps: Vec<Arc<Map>>,
    pub(super) crossings: Vec<Crossing>,
    /// One for each crossing.
    origins: Vec<Origin>,
    books: Vec<Arc<Loaded<Links>>>,
}

impl Network {
    pub(super) async fn of(call: &Call<'_>, ends: [&Arc<Map>; 2], wishes: &Wishes) -> Result<Self> {
        let generation = &*call.generation;
        let mut books = Vec::new();
        for book in &generation.links {
            match call.load(book).await {
                // It is a listed problem, and the files answer while a database is down.
                Err(error) if error.reason == Reason::DataBroken => {}
                book => books.push(book?),
            }
        }
        let mut maps = Numbering { generation, maps: Vec::new(), numbers: HashMap::new() };
        for end in ends {
            maps.number(&end.name);
        }
        let mut found: Vec<(Option<(Place, Place)>, _, _)> = Vec::new();
        for (book, links) in books.iter().enumerate() {
            let earlier: HashSet<_> =
                books[..book].iter().flat_map(|book| &book.links).map(|link| &link.name).collect();
            for (index, link) in links.links.iter().enumerate() {
                if wishes.allow_link(link) && !earlier.contains(&link.name) {
                    let footing = footing(generation, &link.kind);
                    let [from, to] = [&link.from, &link.to].map(|end| maps.place(&end.map, end.position, footing));
                    found.push((from.zip(to), link.wait_ms + link.duration_ms, Origin::Book(book, index)));
                }
            }
        }
        // The jumps and lifts of the start's map, which its obstacles can be in the way of.
        let mut solid = Vec::new();
        for map in generation.maps.values().map(|entry| &entry.map) {
            for (index, link) in map.additions.links.iter().enumerate() {
                if wishes.allow(added_kind(link.kind), &link.name) && !wishes.filter.excludes(link.kind.into()) {
                    let Some(from) = maps.place(&map.name, link.from.game(), Footing::Snapped) else { continue };
                    let to = maps.place(link.to_map.as_ref().unwrap_or(&map.name), link.to.game(), Footing::Snapped);
                    if link.kind != LinkKind::Teleport && to.is_some_and(|to| from.map == 0 && to.map == 0) {
                        solid.extend([found.len(), found.len() + 1]);
                    }
                    let ways = [Some(from).zip(to), to.filter(|_| link.two_way).zip(Some(from))];
                    found.extend(ways.map(|ends| (ends, link.duration_ms.into(), Origin::Settings(from.map, index))));
                }
            }
        }
        if !solid.is_empty() && wishes.filter != wishes.filter.without_places() {
            let filter = wishes.filter.clone();
            let bar = move |budget: &mut Budget| {
                for index in solid {
                    if let Some((from, to)) = found[index].0
                        && filter.bars(from.point, to.point, budget)?
                    {
                        found[index].0 = None;
                    }
                }
                Ok(found)
            };
            found = call.run_bulk(bar).await?;
        }
        let crossing = |(ends, ms, origin): (Option<(Place, Place)>, u64, Origin)| {
            ends.map(|(from, to)| (Crossing { from, to, cost: ms as f64 }, origin))
        };
        let (crossings, origins) = found.into_iter().filter_map(crossing).unzip();
        Ok(Self { maps: maps.maps, crossings, origins, books })
    }

    /// `map` is that of the start or of the goal, which come first.
    pub(super) fn number_of(&self, map: &Arc<Map>) -> usize {
        usize::from(!Arc::ptr_eq(map, &self.maps[0]))
    }

    /// The leg of a crossing, without its places.
    pub(super) fn ride(&self, crossing: usize) -> v1::Leg {
        let (kind, name, wait_ms, duration_ms) = match self.origins[crossing] {
            Origin::Book(book, index) => {
                let link = &self.books[book].links[index];
                (leg_kind(&link.kind), &link.name, link.wait_ms, link.duration_ms)
            }
            Origin::Settings(map, index) => {
                let link = &self.maps[map].additions.links[index];
                (added_kind(link.kind), &link.name, 0, link.duration_ms.into())
            }
        };
        v1::Leg { kind: kind.into(), link: name.clone(), wait_ms, duration_ms, ..Default::default() }
    }
}

/// Numbers maps as they come up.
struct Numbering<'a> {
    generation: &'a Generation,
    maps: Vec<Arc<Map>>,
    numbers: HashMap<&'a str, usize>,
}

impl Numbering<'_> {
    fn number(&mut self, name: &str) -> Option<usize> {
        if let Some(&number) = self.numbers.get(name) {
            return Some(number);
        }
        let map = &self.generation.get(name)?.map;
        Some(*self.numbers.entry(&map.name).or_insert_with(|| {
            self.maps.push(map.clone());
            self.maps.len() - 1
        }))
    }

    /// `None` if there is no such map.
    fn place(&mut self, map: &str, position: GameVec, footing: Footing) -> Option<Place> {
        let map = self.number(map)?;
        Some(Place { map, point: self.maps[map].frame().to_engine(position), footing })
    }
}

/// A warning, if any of the games' links has an end on `map` that no ground is near. `space` is its default.
pub(in crate::rpc) async fn stranded_links(
    call: &Call<'_>,
    map: &Map,
    space: Option<Arc<Loaded<MapSpace>>>,
) -> Result<Option<String>> {
    let mut ends = Vec::new();
    for book in call.generation.links.iter().filter_map(Lazy::peek) {
        for link in &book.links {
            let own = [&link.from, &link.to].into_iter().filter(|end| end.map == map.name);
            let footing = footing(&call.generation, &link.kind);
            ends.extend(own.map(|end| (link.name.clone(), map.frame().to_engine(end.position), footing)));
        }
    }
    let Some(ground) = space.filter(|_| !ends.is_empty()) else { return Ok(None) };
    call.run_bulk(move |budget: &mut Budget| {
        let mut names = Vec::new();
        for (name, point, footing) in ends {
            budget.start_query();
            match footing.landings(&*ground.bare, (point, ground.relative_heights), &Filter::default(), budget) {
                Ok(landings) if landings.is_empty() && names.last() != Some(&name) => names.push(name),
                Err(Stop::Interrupted(interrupted)) => return Err(interrupted.into()),
                _ => {}
            }
        }
        let cause = format!("having an end over {REACH} from this map's ground");
        Ok((!names.is_empty()).then(|| waypost_formats::links::left_out(&cause, &names)))
    })
    .await
}
