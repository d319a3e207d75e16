//! Reading cells along lines, which searches and answers both do.

pub(super) mod sight;
pub(super) mod sweep;
