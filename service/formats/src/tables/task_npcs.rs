//! `task_npc.data`: whole-metre positions by template id.

use waypost_engine::resolve::TaskNpcs;

use crate::ReadError;
use crate::binary::{CLIENT_MARK, Cursor, words};

const VERSION: u16 = 1;
const HEADER_SIZE: usize = 12;
const RECORD_SIZE: usize = 12;

/// Reads version 1. A sibling game has a version 2, whose fields are not known well enough to trust.
pub fn read_task_npcs(file: &str, bytes: &[u8]) -> Result<TaskNpcs, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    cursor.eat(CLIENT_MARK);
    let unprefixed_size = cursor.rest().len();
    let stated_size = cursor.u32("the file size")? as usize;
    cursor.i32("the export time")?;
    let version = cursor.u16("the version")?;
    if version != VERSION {
        return Err(cursor.error(format_args!("version {version} is not supported; only {VERSION} is")));
    }
    let count = usize::from(cursor.u16("the number of records")?);
    if ![unprefixed_size, bytes.len()].contains(&stated_size) || cursor.rest().len() != count * RECORD_SIZE {
        let size = bytes.len();
        return Err(cursor.error(format_args!(
            "cut short or damaged: it has {size} bytes, but its header says {stated_size} bytes and {count} records"
        )));
    }
    if cursor.rest().ends_with(&[0; RECORD_SIZE]) {
        return Err(cursor.error("it ends in records of zeros, as a file does that is half copied"));
    }
    let record = |_| {
        let id = cursor.u32("an id")?;
        let x = cursor.i16("x")?;
        let z = cursor.i16("z")?;
        let y = cursor.i16("y")?;
        cursor.take(2, "padding")?;
        Ok((id, [x, y, z]))
    };
    (0..count).map(record).collect()
}

/// Writes ids with their `[x, y, z]`, Y up.
///
/// # Panics
///
/// With more than the 65,535 records that the format can count.
pub fn write_task_npcs(records: &[(u32, [i16; 3])]) -> Vec<u8> {
    assert!(records.len() <= u16::MAX.into(), "too many records for task_npc.data");
    let size = HEADER_SIZE + RECORD_SIZE * records.len();
    let mut bytes = words([size as u32, 0]);
    bytes.extend([VERSION, records.len() as u16].map(u16::to_le_bytes).concat());
    for &(id, [x, y, z]) in records {
        bytes.extend(id.to_le_bytes());
        bytes.extend([x, z, y, 0].map(i16::to_le_bytes).concat());
    }
    bytes
}
