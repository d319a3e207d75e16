//! Perfect World's `region.sev`: safe areas, which are passed over, and boxes that lead elsewhere.

use std::collections::BTreeMap;

use super::{Collector, Found, Kind};
use crate::ReadError;
use crate::binary::Cursor;

impl Collector {
    /// Reads the `region.sev` in the folder of the map `folder`. `tags` gives each world tag's folder, where a
    /// `gs.conf` does.
    pub fn add_regions(
        &mut self,
        path: &str,
        bytes: &[u8],
        folder: &str,
        tags: &BTreeMap<i32, String>,
    ) -> Result<(), ReadError> {
        let mut cursor = Cursor::new(path, bytes);
        let version = cursor.u32("the version")?;
        if !(1..=5).contains(&version) {
            return Err(cursor.error(format_args!("its version is {version}, and only versions 1 to 5 are read")));
        }
        let mut areas = cursor.count(8, "the number of safe areas")?;
        let count = if version >= 2 { cursor.count(44, "the number of boxes")? } else { 0 };
        cursor.take(if version >= 4 { 4 } else { 0 }, "the time stamp")?;
        let mut boxes = Vec::with_capacity(count);
        while areas > 0 || boxes.len() < count {
            match cursor.u32("a record's kind")? {
                0 if areas > 0 => {
                    let points = cursor.count(12, "the points of a safe area")?;
                    cursor.take(12 * points, "a safe area")?;
                    areas -= 1;
                }
                1 if boxes.len() < count => {
                    let target = cursor.i32("a box's target")?;
                    let source = if version >= 3 { cursor.i32("a box's source")? } else { 1 };
                    cursor.take(if version >= 5 { 4 } else { 0 }, "a box's level")?;
                    let (center, _, arrival) =
                        (cursor.vec3("a box")?, cursor.vec3("a box")?, cursor.vec3("a box's target")?);
                    boxes.push((source, center.as_dvec3(), target, arrival.as_dvec3()));
                }
                kind => {
                    return Err(
                        cursor.error(format_args!("damaged: it has a record of kind {kind} that it does not count"))
                    );
                }
            }
        }
        for (index, (source, center, target, arrival)) in boxes.into_iter().enumerate() {
            let name = format!("region/{source}/{index}");
            if tags.get(&source).is_some_and(|own| !own.eq_ignore_ascii_case(folder)) {
                self.leave_out(folder, name, "belonging to another map's tag");
                continue;
            }
            let target = if target == source {
                folder.to_owned()
            } else {
                tags.get(&target).cloned().unwrap_or_else(|| usual_folder(target))
            };
            self.add(Found { name, from: (folder, Some(center)), to: (&target, Some(arrival)) }, Kind::Portal, 0, 0);
        }
        Ok(())
    }
}

/// What nearly every server calls the map of a tag.
fn usual_folder(tag: i32) -> String {
    match tag {
        1 => "world".to_owned(),
        101..200 => format!("a{:02}", tag - 100),
        _ => format!("b{:02}", tag.saturating_sub(200)),
    }
}
