//! `force_navigate.txt`: records of `task, curve, speed, camera pitch, facing, model`.

use waypost_engine::resolve::{ForcedTask, ForcedTasks};

use super::syntax::{
    Fields, Header, check_separators, each_line, excerpt, has_extension, is_delimiter, is_separator, number,
};
use super::{Parsed, Problems};

/// Reads records that are quoted whole, as the game needs, or not at all. The first for a task stays.
pub fn read_force_navigate(file: &str, bytes: &[u8]) -> Parsed<ForcedTasks> {
    let mut table = ForcedTasks::default();
    let mut problems = Problems::new(file);
    let mut header = Header::default();
    each_line(bytes, &mut problems, |_, line| {
        let mut outcome = Ok(());
        for text in records(line) {
            match record(text) {
                Ok((task_id, task)) => {
                    table.push(task_id, task);
                    header.note_row();
                }
                Err(_) if header.matches(text) => {}
                Err(cause) => outcome = outcome.and(Err(cause)),
            }
        }
        outcome
    });
    problems.beside(table)
}

/// A line holds any number of quoted records, or one that is bare or in brackets.
fn records(line: &str) -> Vec<&str> {
    if Fields(line).next().is_some_and(|first| Fields(first).count() >= 5) {
        return Fields(line).collect();
    }
    vec![line.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(line)]
}

fn record(text: &str) -> Result<(i64, ForcedTask), String> {
    let mut fields = Fields(text);
    let [Some(task), Some(curve), Some(speed), Some(pitch), Some(facing)] = std::array::from_fn(|_| fields.next())
    else {
        let count = Fields(text).count();
        let text = excerpt(text);
        return Err(format!("expected task, curve, speed, pitch, facing and model but found {count} fields in {text}"));
    };
    check_separators(text, 6)?;
    let task_id = number(task, "the task id", "a whole number", |_| true)?;
    let task = ForcedTask {
        global_id: number(curve, "the curve id", "a whole 32-bit number", |_| true)?,
        speed: number(speed, "the speed", "a number above 0", |v: &f32| v.is_finite() && *v > 0.0)?.into(),
        camera_pitch_radians: f64::from(number(pitch, "the pitch", "a number", |v: &f32| v.is_finite())?).to_radians(),
        face_along_curve: number::<i32>(facing, "the facing flag", "a whole number", |_| true)? == 1,
        model_path: model_path(fields)?,
    };
    Ok((task_id, task))
}

/// The model may be absent. Fields after it are ignored.
fn model_path(mut fields: Fields<'_>) -> Result<String, String> {
    let rest = fields.rest();
    let path = if rest.starts_with('"') { fields.next().unwrap_or_default() } else { bare_path(rest)? };
    // A decimal comma splits a number in two, and shifts every later field.
    if Fields(path).next().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(format!("the model is {}, which is not a path; write decimals with a point", excerpt(path)));
    }
    Ok(path.replace('\t', " "))
}

/// A path may hold spaces, so without quotes it is its extension that ends it.
fn bare_path(rest: &str) -> Result<&str, String> {
    let field = rest.split(is_delimiter).next().unwrap_or_default().trim_end_matches(is_separator);
    let breaks = field.match_indices(|c| is_separator(c) || matches!(c, '/' | '#' | '"'));
    let ends = breaks.filter(|&(end, mark)| mark != "/" || field[end + 1..].starts_with(['/', '*']));
    match ends.map(|(end, _)| &field[..end]).chain([field]).find(|path| has_extension(path)) {
        Some(path) => Ok(path),
        None if field.contains(is_separator) => {
            Err(format!("the model is {}, which is several words with no file extension", excerpt(field)))
        }
        None => Ok(field),
    }
}
