//! The builder's packed arrays, as a [`Tile`].

use glam::{DVec3, IVec2, Vec3, Vec3Swizzles};
use landmark::{MESH_NULL_IDX, PolyMesh, PolyMeshDetail};

use super::BakeError;
use super::layout::Layout;
use crate::mesh::{AreaType, Corner, Neighbour, Polygon, Side, Tile};

/// The builder stops adding height samples to a polygon at 127 vertices, which make at least this many triangles.
const FULL_DETAIL: usize = 125;

/// Whether some polygon may be too large for its detail to follow the ground.
pub(super) fn lacks_detail(tile: &Tile) -> bool {
    tile.polygons.iter().any(|polygon| polygon.detail.len() >= FULL_DETAIL)
}

pub(super) fn convert(
    polygons: &PolyMesh,
    detail: &PolyMeshDetail,
    layout: &Layout,
    place: IVec2,
) -> Result<Tile, BakeError> {
    let cells: Vec<DVec3> = polygons.verts().as_chunks::<3>().0[..polygons.vert_count()]
        .iter()
        .map(|vertex| DVec3::from(vertex.map(f64::from)))
        .collect();
    // The builder lifts detail by one cell, and corners not at all.
    let samples: Vec<DVec3> = (detail.vertices().as_chunks().0.iter())
        .map(|&sample| Vec3::from(sample).as_dvec3() / layout.cell() - DVec3::Y)
        .collect();
    let world = |&cells: &DVec3| layout.point(place, cells).as_vec3();
    let mut tile =
        Tile { column: place.x, row: place.y, vertices: cells.iter().map(world).collect(), ..Tile::default() };

    let records = polygons.polys().as_chunks::<{ 2 * Polygon::MAX_CORNERS }>().0;
    let mut samples = &samples[..];
    for (record, range) in records.iter().zip(detail.poly_start().windows(2)) {
        let corners = corners(record);
        let triangles = &detail.triangles().as_chunks::<4>().0[range[0]..range[1]];
        let used = triangles.iter().flat_map(|triangle| &triangle[..3]).max().map_or(0, |&last| last as usize + 1);
        let own = take_samples(&mut samples, &corners, &cells, used.max(corners.len()))
            .ok_or_else(|| BakeError::Failed("a polygon has no heights".to_owned()))?;
        let inner = &own[corners.len()..];

        // A sample with no ground near it is left at the greatest height, and the corners are then the better guide.
        let mut detail = Vec::new();
        if inner.iter().all(|sample| sample.y <= f64::from(layout.levels + 1)) {
            let first_inner = (tile.vertices.len() - corners.len()) as u32;
            let vertex = |local: u32| corners.get(local as usize).map_or(first_inner + local, |corner| corner.vertex);
            detail.extend(triangles.iter().map(|&[a, b, c, _]| [a, b, c].map(vertex)));
            tile.vertices.extend(inner.iter().map(world));
        }
        tile.polygons.push(Polygon { corners, area_type: Some(AreaType::GROUND), detail });
    }
    Ok(tile)
}

/// A record holds a polygon's vertices, and then what lies beyond each edge.
fn corners(record: &[u16]) -> Vec<Corner> {
    let (vertices, neighbours) = record.split_at(Polygon::MAX_CORNERS);
    let corner = |(&vertex, &beyond): (&u16, &u16)| Corner {
        vertex: vertex.into(),
        neighbour: match beyond {
            MESH_NULL_IDX => Neighbour::Wall,
            0x8000 => Neighbour::Border(Side::LowX),
            0x8001 => Neighbour::Border(Side::HighZ),
            0x8002 => Neighbour::Border(Side::HighX),
            0x8003 => Neighbour::Border(Side::LowZ),
            polygon => Neighbour::Polygon(polygon.into()),
        },
    };
    vertices.iter().take_while(|&&vertex| vertex != MESH_NULL_IDX).zip(neighbours).map(corner).collect()
}

/// Takes the next polygon's `count` detail vertices. The builder does not say where they start, and may leave unused
/// ones before them, but they begin with the polygon's corners.
fn take_samples<'a>(
    samples: &mut &'a [DVec3],
    corners: &[Corner],
    cells: &[DVec3],
    count: usize,
) -> Option<&'a [DVec3]> {
    let is_at = |(corner, sample): (&Corner, &DVec3)| cells[corner.vertex as usize].xz().abs_diff_eq(sample.xz(), 0.01);
    let start = samples.windows(count).position(|run| corners.iter().zip(run).all(is_at))?;
    let (own, rest) = samples[start..].split_at(count);
    *samples = rest;
    Some(own)
}
