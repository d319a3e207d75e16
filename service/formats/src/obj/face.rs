//! Cuts faces into triangles. A fan would spill over the notch of a concave face, and so add floor or close a door.

use std::collections::VecDeque;

use glam::DVec3;

/// Point tests for all the concave faces of a file: a few seconds' work.
const MAX_EFFORT: usize = 500_000_000;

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
        let mut ring = VecDeque::from(face.to_vec());
        let mut misses = 0;
        while ring.len() > 3 && misses < ring.len() {
            self.effort += ring.len();
            if self.effort > MAX_EFFORT {
                return Err(TooIntricate);
            }
            let ear = [ring[0], ring[1], ring[2]];
            if self.normal(ear).dot(normal) >= 0.0 && !ring.range(3..).any(|&other| self.covers(ear, other, normal)) {
                self.triangles.push(ear);
                ring.remove(1);
                misses = 0;
            } else {
                misses += 1;
            }
            ring.rotate_left(1);
        }
        // Three corners are left, unless the face crosses itself and has no right answer.
        self.triangles.extend(fan(ring.make_contiguous()));
        Ok(())
    }

    fn normal(&self, triangle: [u32; 3]) -> DVec3 {
        let [a, b, c] = triangle.map(|index| self.vertices[index as usize]);
        (b - a).cross(c - a)
    }

    /// Whether `other` is in the triangle or on its edge, seen along `normal`. A face with a hole visits some
    /// points twice, so the triangle's own corners do not count.
    fn covers(&self, [a, b, c]: [u32; 3], other: u32, normal: DVec3) -> bool {
        [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
            self.vertices[from as usize] != self.vertices[other as usize]
                && self.normal([from, to, other]).dot(normal) >= 0.0
        })
    }
}

fn fan(face: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    face[1..].windows(2).map(|edge| [face[0], edge[0], edge[1]])
}
