//! `.wtr` files: which points of a zone are in a liquid. They have no levels.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, EulerRot, Vec3, Vec3Swizzles};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{self, Element, Liquid, Pool, Wetness};
use waypost_engine::geometry::Bounds;

use super::solids::read_vectors;
use crate::ReadError;
use crate::binary::Cursor;

/// How a `.wtr` file starts.
pub const WATER_MAGIC: &[u8] = b"EQEMUWATER";
/// A query tries every box, or goes down the whole tree. The deepest real one has 68 levels.
const MAX_BOXES: usize = 4096;
const MAX_DEPTH: u16 = 1024;
/// A box that reaches more nodes than this is not looked into.
const MAX_VISITS: u32 = 4096;

/// Reads the liquids of a zone.
pub fn read_water(file: &str, bytes: &[u8]) -> Result<Arc<dyn Element>, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if !cursor.eat(WATER_MAGIC) {
        return Err(cursor.error("it is not an EQEmu water map, which starts with EQEMUWATER"));
    }
    match cursor.u32("the version")? {
        1 => Ok(Arc::new(Tree::read(&mut cursor)?)),
        2 => Ok(Arc::new(Boxes::read(&mut cursor)?)),
        version => Err(cursor.error(format_args!("the version is {version}, and only versions 1 and 2 are read"))),
    }
}

/// The other kinds of region, such as zone lines and ice, are dry.
fn pool_of(kind: u32) -> Option<Pool> {
    let liquid = match kind {
        1 | 7 => Liquid::Water,
        2 => Liquid::Lava,
        5 => Liquid::Slime,
        _ => return None,
    };
    Some(Pool { liquid, level: None })
}

/// The files' axes are the server's y, x and z.
fn in_file_axes(point: DVec3) -> DVec3 {
    point.zxy()
}

/// The middle of a box and how far it reaches from there, in the files' axes.
fn box_in_file_axes(region: &Bounds) -> (DVec3, DVec3) {
    (in_file_axes(region.min.midpoint(region.max)), in_file_axes(region.max - region.min) / 2.0)
}

fn evenly(pool: Option<Pool>) -> Wetness {
    pool.map_or(Wetness::Dry, |_| Wetness::Even)
}

/// A binary space partition.
struct Tree(Vec<Node>);

struct Node {
    normal: Vec3,
    offset: f32,
    kind: u32,
    /// In front of the plane and behind it. They count from 1, and 0 is none.
    children: [u32; 2],
}

impl Tree {
    fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let count = cursor.count(36, "the number of nodes")?;
        let (mut nodes, mut depths) = (Vec::with_capacity(count), vec![0; count + 1]);
        for number in 1..=count {
            cursor.take(4, "a node's number")?;
            let (normal, offset) = (cursor.vec3("a node's plane")?, cursor.f32("a node's plane")?);
            cursor.take(4, "a node's region")?;
            let kind = cursor.u32("a node's type")?;
            let children = [cursor.u32("a node's child")?, cursor.u32("a node's child")?];
            for child in children.map(|child| child as usize).into_iter().filter(|&child| child != 0) {
                if child <= number || child > count || depths[number] == MAX_DEPTH {
                    return Err(cursor.error(format_args!(
                        "damaged: node {number} has a child that is missing, comes before it or is over {MAX_DEPTH} deep"
                    )));
                }
                depths[child] = depths[child].max(depths[number] + 1);
            }
            nodes.push(Node { normal, offset, kind, children });
        }
        // A copy in progress is zeros, which would read as dry leaves.
        let is_blank = |node: &Node| node.kind == 0 && node.children == [0; 2] && node.normal == Vec3::ZERO;
        match (1..=count).find(|&number| number > 1 && depths[number] == 0 && is_blank(&nodes[number - 1])) {
            Some(number) => Err(cursor.error(format_args!("damaged: node {number} is zeros, and belongs to no other"))),
            None => Ok(Self(nodes)),
        }
    }
}

impl Element for Tree {
    fn memory_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    fn wetness(&self, region: &Bounds, budget: &mut Budget) -> collision::Result<Wetness> {
        let (middle, reach) = box_in_file_axes(region);
        let (mut pending, mut next, mut seen) = (Vec::new(), self.0.first(), None);
        // Nodes may share children, so without a limit a walk could take far longer than the file is.
        for count in 1..MAX_VISITS {
            budget.tick(u32::from(count % 16 == 0))?;
            if let Some(node) = next.filter(|node| node.children != [0; 2]) {
                let normal = node.normal.as_dvec3();
                let side = normal.dot(middle) + f64::from(node.offset);
                let [front, back] =
                    node.children.map(|child| child.checked_sub(1).map(|child| &self.0[child as usize]));
                if side.abs() <= normal.abs().dot(reach) {
                    pending.push(if side < 0.0 { front } else { back });
                }
                next = if side < 0.0 { back } else { front };
                continue;
            }
            let pool = next.and_then(|leaf| pool_of(leaf.kind));
            if *seen.get_or_insert(pool) != pool {
                break;
            }
            let Some(other) = pending.pop() else { return Ok(evenly(pool)) };
            next = other;
        }
        Ok(Wetness::Mixed)
    }

    fn pool(&self, point: DVec3, budget: &mut Budget) -> collision::Result<Option<Pool>> {
        let (point, mut next, mut depth) = (in_file_axes(point), self.0.first(), 0);
        while let Some(node) = next.filter(|node| node.children != [0; 2]) {
            let side = node.normal.as_dvec3().dot(point) + f64::from(node.offset);
            // The server calls a point that is exactly on a plane dry, even in the middle of a lake.
            next = node.children[usize::from(side < 0.0)].checked_sub(1).map(|child| &self.0[child as usize]);
            depth += 1;
        }
        budget.tick(depth / 16)?;
        Ok(next.and_then(|leaf| pool_of(leaf.kind)))
    }
}

/// Each with its type, the way into its own frame and its half extents. The first that holds a point counts.
struct Boxes(Vec<(u32, DAffine3, DVec3)>);

impl Boxes {
    fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let count = cursor.count(52, "the number of boxes")?;
        if count > MAX_BOXES {
            return Err(cursor.error(format_args!("it has {count} boxes, over the limit of {MAX_BOXES}")));
        }
        let mut boxes = Vec::with_capacity(count);
        for _ in 0..count {
            let kind = cursor.u32("a box's type")?;
            let [position, angles, scale, extents] = read_vectors(cursor, "a box")?;
            let angles = angles.map(f64::to_radians);
            let placing = DMat3::from_diagonal(scale) * DMat3::from_euler(EulerRot::ZYX, angles.z, angles.y, angles.x);
            if placing.determinant().is_normal() {
                boxes.push((kind, DAffine3::from_mat3_translation(placing, position).inverse(), extents.abs()));
            }
        }
        Ok(Self(boxes))
    }
}

impl Element for Boxes {
    fn memory_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    fn wetness(&self, region: &Bounds, budget: &mut Budget) -> collision::Result<Wetness> {
        budget.tick(self.0.len() as u32 / 8)?;
        let (middle, reach) = box_in_file_axes(region);
        // What the boxes so far hold, of those that take a part of the region.
        let mut seen = None;
        for (kind, inward, extents) in &self.0 {
            let (offset, reach) = (inward.transform_point3(middle).abs(), inward.matrix3.abs() * reach);
            if (offset - reach).cmpgt(*extents).any() {
                continue;
            }
            if *seen.get_or_insert(pool_of(*kind)) != pool_of(*kind) {
                return Ok(Wetness::Mixed);
            }
            if (offset + reach).cmple(*extents).all() {
                return Ok(evenly(pool_of(*kind)));
            }
        }
        Ok(seen.flatten().map_or(Wetness::Dry, |_| Wetness::Mixed))
    }

    fn pool(&self, point: DVec3, budget: &mut Budget) -> collision::Result<Option<Pool>> {
        budget.tick(self.0.len() as u32 / 16)?;
        let holds = |(_, inward, extents): &&(u32, DAffine3, DVec3)| {
            inward.transform_point3(in_file_axes(point)).abs().cmple(*extents).all()
        };
        Ok(self.0.iter().find(holds).and_then(|&(kind, ..)| pool_of(kind)))
    }
}
