//! Cuts faces into triangles. A fan would spill over the notch of a concave face, and so add floor or close a door.

use earcut::Earcut;
use glam::DVec3;

/// The squares of the corner counts of all of a file's concave faces, added up. Ear clipping is quadratic at worst,
/// so this is a few seconds' work.
const MAX_EFFORT: usize = 1_000_000_000;

#[derive(Debug, thiserror::Error)]
#[error("its concave faces are too intricate: export it as triangles")]
pub(super) struct TooIntricate;

pub(super) struct Cutter<'a> {
    vertices: &'a [DVec3],
    triangles: Vec<[u32; 3]>,
    effort: usize,
}

impl<'a> Cutter<'a> {
    pub(super) fn new(vertices: &'a [DVec3]) -> Self {
        Self { vertices, triangles: Vec::new(), effort: 0 }
    }

    pub(super) fn into_triangles(self) -> Vec<[u32; 3]> {
        self.triangles
    }

    /// Adds the triangles of a face with three or more corners, all of which exist.
    pub(super) fn cut(&mut self, face: &[u32]) -> Result<(), TooIntricate> {
        let normal: DVec3 = fan(face).map(|triangle| self.normal(triangle)).sum();
        if fan(face).all(|triangle| self.normal(triangle).dot(normal) >= 0.0) {
            self.triangles.extend(fan(face));
            return Ok(());
        }
        self.effort = self.effort.saturating_add(face.len().saturating_pow(2));
        if self.effort > MAX_EFFORT {
            return Err(TooIntricate);
        }
        // Seen from the side that it faces, it runs anticlockwise, as earcut's triangles do.
        let (across, up) = normal.normalize_or(DVec3::Y).any_orthonormal_pair();
        let flat = face.iter().map(|&index| self.vertices[index as usize]).map(|at| [at.dot(across), at.dot(up)]);
        let mut corners: Vec<usize> = Vec::new();
        Earcut::new().earcut(flat, &[], &mut corners);
        self.triangles.extend(corners.as_chunks().0.iter().map(|triangle| triangle.map(|corner| face[corner])));
        Ok(())
    }

    fn normal(&self, triangle: [u32; 3]) -> DVec3 {
        let [a, b, c] = triangle.map(|index| self.vertices[index as usize]);
        (b - a).cross(c - a)
    }
}

fn fan(face: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    face[1..].windows(2).map(|edge| [face[0], edge[0], edge[1]])
}
