//! Checked geometry, from which meshes and voxels are baked.

use glam::DVec3;

use crate::geometry::{Bounds, is_within};

/// Why geometry cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrianglesError {
    /// There is nothing to bake.
    #[error("it has no triangles")]
    Empty,
    /// There are more than [`Triangles::MAX_COUNT`].
    #[error("it has more than {} triangles, which is the limit", Triangles::MAX_COUNT)]
    TooMany,
    /// There are more than [`Triangles::MAX_VERTICES`].
    #[error("it has more than {} vertices, which is the limit", Triangles::MAX_VERTICES)]
    TooManyVertices,
    /// The vertex with this index fails [`Triangles::accepts`].
    #[error("vertex {0} is not a finite point within {limit} of the origin", limit = Triangles::MAX_COORDINATE)]
    WildVertex(usize),
    /// The triangle with this index names a vertex that does not exist.
    #[error("triangle {0} uses a vertex that does not exist")]
    MissingVertex(usize),
}

/// At least one triangle, Y up. A triangle `[a, b, c]` faces along `(b - a) × (c - a)`, and may have no area.
#[derive(Clone, Debug, PartialEq)]
pub struct Triangles {
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    bounds: Bounds,
}

impl Triangles {
    /// Heap bytes held.
    pub fn memory_bytes(&self) -> usize {
        size_of_val(&self.vertices[..]) + size_of_val(&self.triangles[..])
    }

    /// The most triangles that one model may have.
    pub const MAX_COUNT: usize = 2_000_000;

    /// Enough for the most triangles, with no vertex shared.
    pub const MAX_VERTICES: usize = 3 * Self::MAX_COUNT;

    /// Far beyond any map, yet small enough that products of coordinates fit an `f32`.
    pub const MAX_COORDINATE: f64 = 1e9;

    /// Checks `triangles`, which index `vertices` from 0.
    pub fn new(vertices: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Self, TrianglesError> {
        if triangles.is_empty() {
            return Err(TrianglesError::Empty);
        }
        if triangles.len() > Self::MAX_COUNT {
            return Err(TrianglesError::TooMany);
        }
        if vertices.len() > Self::MAX_VERTICES {
            return Err(TrianglesError::TooManyVertices);
        }
        if let Some(wild) = vertices.iter().position(|&vertex| !Self::accepts(vertex)) {
            return Err(TrianglesError::WildVertex(wild));
        }
        let is_missing = |&index: &u32| index as usize >= vertices.len();
        if let Some(broken) = triangles.iter().position(|triangle| triangle.iter().any(is_missing)) {
            return Err(TrianglesError::MissingVertex(broken));
        }
        let bounds = Bounds::around(triangles.as_flattened().iter().map(|&index| vertices[index as usize]));
        Ok(Self { vertices, triangles, bounds })
    }

    /// Whether `vertex` is finite and within [`Triangles::MAX_COORDINATE`].
    pub fn accepts(vertex: DVec3) -> bool {
        is_within(vertex, Self::MAX_COORDINATE)
    }

    /// Every vertex, used or not.
    pub fn vertices(&self) -> &[DVec3] {
        &self.vertices
    }

    /// Each triangle, as indices into [`Triangles::vertices`].
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// Each triangle, as points.
    pub fn corners(&self) -> impl ExactSizeIterator<Item = [DVec3; 3]> + Clone {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }

    /// The smallest box around the triangles. Vertices that none uses do not count.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_leave_out_unused_vertices() {
        let vertices = vec![DVec3::X, DVec3::Y, DVec3::Z, DVec3::splat(500.0)];
        let triangles = Triangles::new(vertices, vec![[0, 1, 2]]).unwrap();
        assert_eq!(triangles.bounds(), Bounds { min: DVec3::ZERO, max: DVec3::ONE });
    }

    #[test]
    fn each_fault_names_its_culprit() {
        let error = |last: DVec3, triangles| Triangles::new(vec![DVec3::X, DVec3::Y, last], triangles).unwrap_err();
        assert_eq!(error(DVec3::Z, vec![]), TrianglesError::Empty);
        assert_eq!(error(DVec3::Z, vec![[0, 1, 2]; Triangles::MAX_COUNT + 1]), TrianglesError::TooMany);
        assert_eq!(error(DVec3::Z, vec![[0, 1, 2], [0, 1, 3]]), TrianglesError::MissingVertex(1));
        for wild in [f64::NAN, f64::NEG_INFINITY, 1e30] {
            assert_eq!(error(DVec3::Z.with_y(wild), vec![[0, 1, 2]]), TrianglesError::WildVertex(2));
        }
    }
}
