//! Perfect World's curve files: the client's `navigate.dat` and the server's `path.sev`.

#[cfg(test)]
mod tests;

use encoding_rs::GBK;
use glam::Vec3;
use waypost_engine::curve::{CurveBank, CurvePoint, CurveRecord, NO_CURVE, SegmentRecord};

use crate::ReadError;
use crate::binary::{CLIENT_MARK, Cursor, floats, sized, words};

const FILE_VERSION: i32 = 1;
const RECORD_VERSION: u32 = 3;
const POINT_SIZE: usize = 24;
const SEGMENT_SIZE: usize = 36;
/// A version, an object id and two counts.
const MIN_RECORD_SIZE: usize = 16;

/// Which of the two layouts a file has. Its version numbers do not say, so its name must.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CurveFile {
    /// `navigate.dat`, whose version 3 records have an action name.
    Navigate,
    /// `path.sev`, whose records never do.
    ServerPaths,
}

impl CurveFile {
    /// The layout for a file's name, without its folder and in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let layouts = [("navigate.dat", Self::Navigate), ("path.sev", Self::ServerPaths)];
        layouts.into_iter().find_map(|(known, layout)| name.eq_ignore_ascii_case(known).then_some(layout))
    }

    /// Reads a file. Bad values cost only their curve, but records have no frame, so a bad count costs the file.
    pub fn read(self, file: &str, bytes: &[u8]) -> Result<CurveBank, ReadError> {
        Ok(CurveBank::new(file, self.records(file, bytes)?))
    }

    /// Writes a file of version 3 records.
    pub fn write(self, records: &[CurveRecord]) -> Vec<u8> {
        let vectors = |pair: [Vec3; 2]| floats(pair.iter().flat_map(Vec3::to_array));
        let mut bytes = [FILE_VERSION, records.len() as i32].map(i32::to_le_bytes).concat();
        for record in records {
            bytes.extend(RECORD_VERSION.to_le_bytes());
            bytes.extend([record.object_id, record.global_id, record.next_global_id].map(i32::to_le_bytes).concat());
            if self == Self::Navigate {
                bytes.extend(sized(&GBK.encode(&record.action_name).0));
            }
            bytes.extend((record.points.len() as u32).to_le_bytes());
            bytes.extend(record.points.iter().flat_map(|point| vectors([point.position, point.direction])));
            bytes.extend((record.segments.len() as u32).to_le_bytes());
            for segment in &record.segments {
                bytes.extend(vectors(segment.anchors));
                bytes.extend(words(segment.ends));
                bytes.extend(segment.length.to_le_bytes());
            }
        }
        bytes
    }

    fn records(self, file: &str, bytes: &[u8]) -> Result<Vec<CurveRecord>, ReadError> {
        let mut cursor = Cursor::new(file, bytes);
        cursor.eat(CLIENT_MARK);
        // The client ignores this version, so other editors may write anything there.
        let version = cursor.i32("the version")?;
        if self == Self::ServerPaths && version > FILE_VERSION {
            return Err(cursor.error(format_args!("version {version} is not supported; only {FILE_VERSION} is")));
        }
        // A record ends in the length of its last segment, which is not 0, or in counts of 8 bytes.
        if bytes.ends_with(&[0; 32]) {
            return Err(cursor.error("it ends in zeros, as a file does that is half copied"));
        }
        let count = cursor.count(MIN_RECORD_SIZE, "the number of curves")?;
        let mut records = Vec::new();
        for number in 1..=count {
            let record = self.record(&mut cursor);
            records.push(record.map_err(|error| cursor.error(format_args!("curve {number}: {}", error.cause)))?);
        }
        match cursor.rest().len() {
            0 => Ok(records),
            left => Err(cursor.error(format_args!("damaged: {left} bytes are left after its {count} curves"))),
        }
    }

    fn record(self, cursor: &mut Cursor) -> Result<CurveRecord, ReadError> {
        let version = cursor.u32("the record version")?;
        if !(1..=RECORD_VERSION).contains(&version) {
            let cause = format!("record version {version} is not supported; only 1 to {RECORD_VERSION} are");
            return Err(cursor.error(cause));
        }
        let object_id = cursor.i32("the object id")?;
        let (global_id, next_global_id) = match version {
            1 => (NO_CURVE, NO_CURVE),
            _ => (cursor.i32("the global id")?, cursor.i32("the next global id")?),
        };
        let action_name = if version >= 3 && self == Self::Navigate { action_name(cursor)? } else { String::new() };
        let points = cursor.count(POINT_SIZE, "the number of points")?;
        let points = (0..points).map(|_| point(cursor)).collect::<Result<_, _>>()?;
        let segments = cursor.count(SEGMENT_SIZE, "the number of segments")?;
        let segments = (0..segments).map(|_| segment(cursor)).collect::<Result<_, _>>()?;
        Ok(CurveRecord { object_id, global_id, next_global_id, action_name, points, segments })
    }
}

fn action_name(cursor: &mut Cursor) -> Result<String, ReadError> {
    let size = cursor.count(1, "the length of the action name")?;
    let name = GBK.decode_without_bom_handling(cursor.take(size, "the action name")?).0;
    Ok(name.trim_end_matches('\0').to_owned())
}

fn point(cursor: &mut Cursor) -> Result<CurvePoint, ReadError> {
    Ok(CurvePoint { position: cursor.vec3("a point")?, direction: cursor.vec3("a direction")? })
}

fn segment(cursor: &mut Cursor) -> Result<SegmentRecord, ReadError> {
    Ok(SegmentRecord {
        anchors: [cursor.vec3("an anchor")?, cursor.vec3("an anchor")?],
        ends: [cursor.u32("a point index")?, cursor.u32("a point index")?],
        length: cursor.f32("a length")?,
    })
}
