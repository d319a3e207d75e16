//! The instants at which a motion is sampled.

use std::num::NonZeroU32;

/// Which instants a caller wants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Times {
    /// These elapsed times, in milliseconds.
    At(Vec<u64>),
    /// The whole run, at this step in milliseconds, end included.
    Every(NonZeroU32),
}

/// More samples were asked for than a call may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{wanted} samples is over the limit of {limit}")]
pub struct TooManySamples {
    /// How many the request comes to.
    pub wanted: u64,
    /// How many are allowed.
    pub limit: u64,
}

impl Times {
    /// The instants for a run of `duration_ms`. They are counted before any is made.
    pub fn instants(&self, duration_ms: u64, limit: u64) -> Result<Vec<u64>, TooManySamples> {
        let wanted = match self {
            Self::At(instants) => instants.len() as u64,
            Self::Every(step) => duration_ms.div_ceil(step.get().into()).saturating_add(1),
        };
        if wanted > limit {
            return Err(TooManySamples { wanted, limit });
        }
        Ok(match self {
            Self::At(instants) => instants.clone(),
            Self::Every(step) => (0..wanted).map(|n| n.saturating_mul(step.get().into()).min(duration_ms)).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVERY_100: Times = Times::Every(NonZeroU32::new(100).unwrap());

    #[test]
    fn a_whole_run_includes_its_end_once() {
        assert_eq!(EVERY_100.instants(250, 10), Ok(vec![0, 100, 200, 250]));
        assert_eq!(EVERY_100.instants(200, 10), Ok(vec![0, 100, 200]));
        assert_eq!(EVERY_100.instants(0, 10), Ok(vec![0]));
    }

    #[test]
    fn too_many_are_refused_before_any_is_made() {
        assert_eq!(EVERY_100.instants(u64::MAX, 10).unwrap_err().limit, 10);
        assert_eq!(Times::At(vec![1, 2, 3]).instants(0, 2), Err(TooManySamples { wanted: 3, limit: 2 }));
    }
}
