//! What can be reached on whole maps: flight masters from their capitals, and NPCs from one another.

use std::path::Path;

use glam::{Vec3, vec3};
use rand::seq::IndexedRandom;
use waypost_bench::grpc::Server;
use waypost_bench::{data, read};
use waypost_client::Client;
use waypost_client::api::{self, Faction, FindPathRequest, PathOutcome, PlanJourneyRequest, TravelMode};

use crate::{ORGRIMMAR, STORMWIND};

const TRIPS: usize = 400;

pub(crate) async fn flight_points(client: &Client, root: &Path) {
    let table = std::fs::read(root.join("dbc/TaxiNodes.dbc")).expect("the classic TaxiNodes.dbc");
    let words: Vec<_> = table.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (records, names) = (&words[5..][..16 * words[1] as usize], &table[20 + 64 * words[1] as usize..]);
    for (faction, capital, mount) in [(Faction::Alliance, ("0", STORMWIND), 15), (Faction::Horde, ("1", ORGRIMMAR), 14)]
    {
        let (nodes, mut reached): (Vec<_>, _) = (records.chunks(16).filter(|node| node[mount] != 0).collect(), 0);
        for node in &nodes {
            let (map, position) = (node[1].to_string(), Vec3::from([2, 3, 4].map(|axis| f32::from_bits(node[axis]))));
            let request = PlanJourneyRequest {
                faction: faction.into(),
                snap: snap(30.0),
                ..PlanJourneyRequest::new(capital, (&map, position))
            };
            match client.call(request).await.map(|journey| journey.outcome()) {
                Ok(PathOutcome::Complete) => reached += 1,
                other => {
                    let name = names[node[5] as usize..].split(|&byte| byte == 0).next().unwrap_or_default();
                    println!(
                        "  node {} on map {map} at {position:.0}, {}: {other:?}",
                        node[0],
                        String::from_utf8_lossy(name)
                    );
                }
            }
        }
        println!("{faction:?}: {reached} of {} flight points are reached", nodes.len());
    }
}

fn snap(reach: f32) -> Option<api::Snap> {
    Some(api::Snap { radius: Some(reach), height: Some(reach), ignore_height: false })
}

/// Between the NPCs of `task_npc.data` that `coord_data.txt` puts on `world`, with the snap of `PlanNavigation`.
pub(crate) async fn trips() {
    let server = Server::waypost(&data("perfect-world"), &[]);
    let (client, mut npcs) = (server.client(), Vec::new());
    let table = read("perfect-world/task_npc.data");
    for record in table.as_rchunks::<12>().1.iter().skip(1) {
        let target = Some(api::resolve_coordinate_request::Target::Id(
            u32::from_le_bytes([0, 1, 2, 3].map(|at| record[at])).into(),
        ));
        let order = vec![api::CoordinateSource::CoordData.into()];
        let found = client
            .call(api::ResolveCoordinateRequest { map: "world".into(), target, order, ..Default::default() })
            .await;
        npcs.extend(
            found
                .ok()
                .filter(|found| found.map == "world")
                .and_then(|found| found.position)
                .map(|at| vec3(at.x, at.y, at.z)),
        );
    }
    let rng = &mut waypost_engine::random::seeded(1);
    let pairs: Vec<_> = (0..TRIPS).filter_map(|_| Some((*npcs.choose(rng)?, *npcs.choose(rng)?))).collect();
    for mode in [TravelMode::Ground, TravelMode::Amphibious] {
        let mut outcomes = std::collections::BTreeMap::<_, u32>::new();
        for &(start, goal) in &pairs {
            let request =
                FindPathRequest { mode: mode.into(), snap: snap(10.0), ..FindPathRequest::new("world", start, goal) };
            *outcomes.entry(client.call(request).await.expect("an answer").outcome()).or_default() += 1;
        }
        println!("{mode:?}, {} trips among {} NPCs: {outcomes:?}", pairs.len(), npcs.len());
    }
}
