//! Measures ways along their taut line as a search goes, and not in a zigzag from gate to gate.
//!
//! A way carries its last corner and the wedge that can be seen from there through the portals since. A point in the
//! wedge is reached straight from the corner, and one outside it round the vertex that bounds the wedge. This is an
//! estimate: it assumes that one more corner is enough.

use glam::{Vec3, Vec3A, Vec3Swizzles};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cone {
    corner: Vec3A,
    /// From the corner to the vertices that bound the view. Zero where nothing does.
    left: Vec3A,
    right: Vec3A,
    /// The cost of the way as far as the corner.
    cost: f32,
    /// The cost of a unit of length on the ground after the corner.
    rate: f32,
}

impl Cone {
    /// The view all round from a point that costs `cost` to reach.
    #[inline]
    pub(crate) fn open(corner: Vec3, cost: f32, rate: f32) -> Self {
        Self { corner: corner.into(), cost, rate, left: Vec3A::ZERO, right: Vec3A::ZERO }
    }

    /// The offset from the corner to the vertex that hides `offset`, or zero if none does.
    #[inline]
    fn hider(&self, offset: Vec3A) -> Vec3A {
        let right = Vec3A::select(turn(offset, self.right).cmpgt(Vec3A::ZERO), self.right, Vec3A::ZERO);
        Vec3A::select(turn(self.left, offset).cmpgt(Vec3A::ZERO), self.left, right)
    }

    /// The cost of the way to a point in its last cell.
    #[inline]
    pub(crate) fn cost_to(&self, point: Vec3) -> f32 {
        let offset = Vec3A::from(point) - self.corner;
        let via = self.hider(offset);
        self.cost + self.rate * (via.length() + via.distance(offset))
    }

    /// The way on through `gate`, on the portal with these left and right ends, into a cell that costs `rate`.
    #[inline]
    pub(crate) fn through(&self, gate: Vec3, ends: [Vec3; 2], rate: f32) -> Self {
        // Where the cost changes, so that the best line bends, the gate is the corner.
        if rate != self.rate || ends[0] == ends[1] {
            return Self::open(gate, self.cost_to(gate), rate);
        }
        let via = self.hider(Vec3A::from(gate) - self.corner);
        let corner = self.corner + via;
        let length = via.length();
        let [left, right] = ends.map(|end| Vec3A::from(end) - corner);
        let is_same_corner = Vec3A::splat(length).cmpeq(Vec3A::ZERO);
        Self {
            corner,
            left: Vec3A::select(is_same_corner & turn(self.left, left).cmpgt(Vec3A::ZERO), self.left, left),
            right: Vec3A::select(is_same_corner & turn(right, self.right).cmpgt(Vec3A::ZERO), self.right, right),
            cost: self.cost + rate * length,
            rate,
        }
    }
}

/// Positive if `to` is left of `from` in plan view. It fills every lane, as these turns are too random to branch on.
#[inline]
fn turn(from: Vec3A, to: Vec3A) -> Vec3A {
    from.xxx() * to.zzz() - from.zzz() * to.xxx()
}
