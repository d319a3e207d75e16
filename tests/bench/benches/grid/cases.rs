//! Queries with known answers.

use glam::{DVec3, dvec3};

#[derive(Clone, Copy)]
pub struct Case {
    pub start: DVec3,
    pub goal: DVec3,
    /// Of the shortest eight-neighbour path, in plan view. `None` if there is no path.
    pub length: Option<f64>,
}

impl Case {
    /// Panics unless `length` is the known one, as far as its file's rounding shows.
    pub fn check(&self, who: &str, length: Option<f64>) {
        let agrees = match (length, self.length) {
            (Some(found), Some(known)) => (found - known).abs() <= 0.006 + 1e-5 * known,
            (found, known) => found == known,
        };
        assert!(agrees, "{who}: {} to {} is {length:?}, not {:?}", self.start, self.goal, self.length);
    }
}

/// A Moving AI scenario.
pub fn scenario(file: &str) -> Vec<Case> {
    let center = |x, z| dvec3(x + 0.5, 0.0, z + 0.5);
    let case = |[x, z, to_x, to_z, length]: [f64; 5]| Case {
        start: center(x, z),
        goal: center(to_x, to_z),
        length: Some(length),
    };
    rows(file).into_iter().map(case).collect()
}

/// A table of two points and a length or `unreachable`.
pub fn table(file: &str) -> Vec<Case> {
    let case = |[x, y, z, to_x, to_y, to_z, length]: [f64; 7]| Case {
        start: dvec3(x, y, z),
        goal: dvec3(to_x, to_y, to_z),
        length: length.is_finite().then_some(length),
    };
    rows(file).into_iter().map(case).collect()
}

/// The middle case of each of about `count` equal bands of length.
pub fn sample(cases: &[Case], count: usize) -> Vec<Case> {
    let mut cases = cases.to_vec();
    cases.sort_by(|a, b| a.length.unwrap_or(0.0).total_cmp(&b.length.unwrap_or(0.0)));
    cases.chunks(cases.len().div_ceil(count)).map(|band| band[band.len() / 2]).collect()
}

/// The last `N` fields of each line after the first. A word is NaN.
fn rows<const N: usize>(file: &str) -> Vec<[f64; N]> {
    let text = String::from_utf8(waypost_bench::read(file)).expect("the cases are text");
    let numbers =
        |line: &str| line.split_whitespace().map(|field| field.parse().unwrap_or(f64::NAN)).collect::<Vec<_>>();
    text.lines().skip(1).filter_map(|line| numbers(line).last_chunk().copied()).collect()
}
