//! Ground under liquids, the surfaces along a path, and slopes.

use std::sync::Arc;

use glam::{DVec2, UVec2};

use super::*;
use crate::collision::{Collision, Damage, Deferred, Heights, Liquid, Terrain, TerrainLayout, TerrainTile};
use crate::space::SlopeCost;

/// Columns 3 to 5 of the first two rows lie under `liquid`, up to `level`.
fn pool(liquid: Liquid, level: f32) -> Collision {
    let layout = TerrainLayout {
        origin: DVec2::new(3.1, -1.0),
        cell_size: 2.8,
        tile_cells: UVec2::ONE,
        tiles: UVec2::new(2, 1),
        heights: (-1.0, 0.0),
    };
    let mut terrain = Terrain::new(layout);
    let tile =
        TerrainTile { liquids: vec![Some(liquid)], levels: vec![level], ..TerrainTile::dry(Heights::Flat(-1.0)) };
    terrain.insert(UVec2::ZERO, Deferred::ready(tile));
    terrain.insert(UVec2::X, Deferred::new(|| Err(Damage { file: "b.map".to_owned(), cause: "cut".to_owned() })));
    let mut collision = Collision::default();
    collision.add(Arc::new(terrain));
    collision
}

fn flooded(mut tiles: Vec<Tile>, own: Surface, liquids: &Collision) -> Mesh {
    tiles
        .iter_mut()
        .flat_map(|tile| &mut tile.polygons)
        .for_each(|polygon| polygon.area_type = Some(AreaType::of(own)));
    let mut builder = MeshBuilder::new(AGENT).unwrap();
    tiles.iter().for_each(|tile| builder.add(tile).unwrap());
    assert_eq!(builder.mark_liquids(liquids).iter().map(|damage| &damage.file).collect::<Vec<_>>(), ["b.map"]);
    builder.finish()
}

#[test]
fn ground_deeper_than_the_agent_is_tall_takes_the_liquids_surface() {
    let tiles = || Drawing::field(12, 4).tiles();
    assert_eq!(flooded(tiles(), Surface::Ground, &pool(Liquid::Water, 0.4)).surfaces(), [Surface::Ground]);
    let mesh = flooded(tiles(), Surface::Ground, &pool(Liquid::Water, 0.6));
    assert_eq!(mesh.surfaces(), [Surface::Ground, Surface::Water]);

    let ask = PathQuery { with_surfaces: true, ..query(&mesh, square(0, 0), square(11, 0)) };
    let through = answer(&mesh, ask, &Filter::default());
    assert_eq!(through.surfaces, [Surface::Ground, Surface::Water, Surface::Ground]);
    assert_eq!(through.points.iter().map(|point| point.x).collect::<Vec<_>>(), [0.5, 3.0, 6.0, 11.5]);
    let round = answer(&mesh, ask, &excluding(Surface::Water));
    assert!(round.length > 11.4 && round.surfaces == [Surface::Ground; 3], "{round:?}");
}

#[test]
fn marking_surfaces_leaves_the_length_of_a_path_over_a_hill() {
    let mesh = Drawing::new("..~~~~..").raised(|at| 0.4 - (at.x - 4.0).abs() / 10.0).mesh();
    let plain = query(&mesh, square(0, 0), square(7, 0));
    let [plain, marked] =
        [plain, PathQuery { with_surfaces: true, ..plain }].map(|ask| answer(&mesh, ask, &Filter::default()));
    assert_eq!(marked.surfaces, [Surface::Ground, Surface::Water, Surface::Ground]);
    assert!((marked.length - plain.length).abs() < 1e-9, "{marked:?} {plain:?}");
}

#[test]
fn lava_that_the_mesh_calls_slime_is_excluded_by_either_name() {
    let mesh = flooded(Drawing::field(12, 1).tiles(), Surface::Slime, &pool(Liquid::Lava, 0.0));
    let is_open = |surface| {
        answer(&mesh, query(&mesh, square(4, 0), square(11, 0)), &excluding(surface)).start == Some(square(4, 0))
    };
    assert_eq!([Surface::Water, Surface::Lava, Surface::Slime].map(is_open), [true, false, false]);
}

#[test]
fn a_link_has_its_own_surface_and_keeps_its_place() {
    let mesh = Drawing::new(".~.##...").linked([square(2, 0), square(5, 0)], false, AreaType::of(Surface::Jump)).mesh();
    let found = answer(
        &mesh,
        PathQuery { with_surfaces: true, ..query(&mesh, square(0, 0), square(7, 0)) },
        &Filter::default(),
    );
    assert_eq!(found.surfaces, [Surface::Ground, Surface::Water, Surface::Ground, Surface::Jump, Surface::Ground]);
    assert_eq!(found.links[0].segment, 3);
}

#[test]
fn other_covers_zone_lines_unless_they_are_named() {
    assert!(
        excluding(Surface::Other).excludes(Surface::ZoneLine) && !excluding(Surface::ZoneLine).excludes(Surface::Other)
    );
    let mut filter = costing(Surface::Other, 3.0);
    assert_eq!(filter.cost(Surface::ZoneLine), Some(3.0));
    filter.set_cost(Surface::ZoneLine, 5.0);
    assert_eq!(filter.cost(Surface::ZoneLine), Some(5.0));
}

#[test]
fn a_slope_cost_goes_round_a_ridge_and_closes_nothing() {
    let thresholds = Thresholds { cluster_polygons: 16, hierarchy_polygons: 0, ..Thresholds::default() };
    let ridge = |rows| {
        Drawing::field(12, rows).raised(|at| if at.x == 6.0 && at.y < 5.0 { 1.5 } else { 0.0 }).mesh_with(thresholds)
    };
    let mut filter = Filter::default();
    filter.slope = Some(SlopeCost { degrees: 30.0, cost: 20.0 });
    let furthest = |mesh: &Mesh, filter: &Filter| {
        let found = answer(mesh, query(mesh, square(0, 0), square(11, 0)), filter);
        found.points.iter().map(|point| point.z).reduce(f64::max).unwrap()
    };
    for mesh in [ridge(8), indexed(ridge(8))] {
        assert_eq!([furthest(&mesh, &Filter::default()), furthest(&mesh, &filter)], [0.5, 5.0]);
    }
    assert!(furthest(&indexed(ridge(3)), &filter) <= 1.0);
}
