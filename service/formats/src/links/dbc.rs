//! World of Warcraft's client tables of travel. Only the number of fields tells their versions apart.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};
use waypost_engine::frame::GameVec;
use waypost_engine::journey::PathNode;

use super::FARTHEST;
use crate::ReadError;
use crate::binary::Cursor;

/// The files that are read, in lower case.
pub const DBC_FILES: [&str; 4] = ["areatrigger.dbc", "taxinodes.dbc", "taxipath.dbc", "taxipathnode.dbc"];

const JUMPS: u32 = 1;
const STOPS: u32 = 2;

/// A flight master's place.
pub(super) struct TaxiNode {
    pub(super) map: u32,
    pub(super) position: DVec3,
    pub(super) horde: bool,
    pub(super) alliance: bool,
}

/// Each table by its rows' ids.
#[derive(Default)]
pub(super) struct Dbc {
    /// A map and a centre.
    pub(super) triggers: BTreeMap<u32, (u32, DVec3)>,
    pub(super) nodes: BTreeMap<u32, TaxiNode>,
    /// The nodes at both ends.
    pub(super) paths: BTreeMap<u32, [u32; 2]>,
    /// By path, then by place in it.
    pub(super) points: BTreeMap<(u32, u32), PathNode>,
}

impl Dbc {
    pub(super) fn read(&mut self, path: &str, bytes: &[u8]) -> Result<(), ReadError> {
        let mut cursor = Cursor::new(path, bytes);
        if !cursor.eat(b"WDBC") {
            return Err(cursor.error("it is not a client table, which starts with WDBC"));
        }
        let (count, fields) =
            (cursor.u32("the number of records")? as usize, cursor.u32("the number of fields")? as usize);
        let (size, strings) =
            (cursor.u32("the size of a record")? as usize, cursor.u32("the size of the strings")? as usize);
        let table = DBC_FILES.iter().position(|name| path.to_lowercase().ends_with(name));
        let known: &[usize] = table.map_or(&[], |table| [&[10, 13][..], &[8, 16, 24], &[4], &[9, 11]][table]);
        if count > 0 && (!known.contains(&fields) || size != 4 * fields) {
            let cause = format_args!(
                "it has {fields} fields in {size} bytes, which is not that of 1.12, 2.4.3, 3.3.5 or 4.0.6"
            );
            return Err(cursor.error(cause));
        }
        let words = cursor.records::<4>(count.saturating_mul(fields), "the records")?;
        cursor.take(strings, "the strings")?;
        for record in words.chunks(fields.max(1)) {
            let field = |index: usize| u32::from_le_bytes(record[index]);
            let point =
                |first: usize| Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(record[first + axis]))).as_dvec3();
            match table {
                Some(0) => _ = self.triggers.insert(field(0), (field(1), point(2))),
                Some(1) => {
                    let [horde, alliance] = [2, 1].map(|back| field(fields - back) != 0);
                    self.nodes.insert(field(0), TaxiNode { map: field(1), position: point(2), horde, alliance });
                }
                Some(2) => _ = self.paths.insert(field(0), [field(1), field(2)]),
                _ if !point(4).abs().cmple(DVec3::splat(FARTHEST)).all() => {
                    return Err(cursor.error(format_args!("damaged: node {} is at {}", field(0), point(4))));
                }
                _ => {
                    let pause_ms = (field(7) & STOPS != 0).then(|| field(8).saturating_mul(1000));
                    let node =
                        PathNode { map: field(3), position: GameVec(point(4)), jumps: field(7) & JUMPS != 0, pause_ms };
                    self.points.insert((field(1), field(2)), node);
                }
            }
        }
        Ok(())
    }

    pub(super) fn path(&self, id: u32) -> Vec<PathNode> {
        self.points.range((id, 0)..=(id, u32::MAX)).map(|(_, node)| *node).collect()
    }
}
