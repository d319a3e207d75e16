//! The `[limits]` table: the most that a call may ask for.

use anyhow::ensure;
use serde::Deserialize;

/// Declares each limit once, with its default and the range that the server can work in.
macro_rules! limits {
    ($($name:ident: $kind:ty = $default:expr, $range:expr;)*) => {
        /// The schema's `Limits` message has the same fields, and explains them.
        #[derive(Clone, Copy, Debug, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct Limits {
            $(pub(crate) $name: $kind,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            pub(super) fn check(&self) -> anyhow::Result<()> {
                $(
                    let name = stringify!($name);
                    let range = $range;
                    ensure!(range.contains(&self.$name), "limits.{name} must be from {} to {}", range.start(), range.end());
                )*
                Ok(())
            }
        }

        impl From<Limits> for waypost_proto::v1::Limits {
            fn from(limits: Limits) -> Self {
                Self { $($name: limits.$name,)* }
            }
        }
    };
}

limits! {
    coordinate: u32 = 1_000_000, 1..=16_000_000;
    batch_queries: u32 = 1_000, 1..=1_000_000;
    stream_items: u32 = 256, 1..=1_000_000;
    distance_pairs: u32 = 10_000, 1..=10_000_000;
    random_points: u32 = 10_000, 1..=10_000_000;
    random_attempts: u32 = 30, 1..=10_000;
    avoid_shapes: u32 = 64, 0..=10_000;
    walkers: u32 = 256, 1..=100_000;
    route_points: u32 = 4_096, 2..=1_000_000;
    projectiles: u32 = 1_024, 1..=1_000_000;
    samples: u32 = 50_000, 1..=10_000_000;
    query_expansions: u64 = 1_000_000, 1..=1_000_000_000;
    call_expansions: u64 = 10_000_000, 1..=100_000_000_000;
    message_bytes: u32 = 4 << 20, 4096..=1 << 30;
    default_deadline_ms: u32 = 10_000, 1..=3_600_000;
    max_deadline_ms: u32 = 60_000, 1..=3_600_000;
    calls: u32 = 4_096, 2..=1_000_000;
    lines: u32 = 10_000, 1..=10_000_000;
    name_bytes: u32 = 1_024, 128..=65_536;
    in_flight_bytes: u64 = 256 << 20, 1 << 18..=1 << 40;
}

impl Limits {
    /// Raises what must follow another limit, so that a request which is within every limit can be let in.
    pub(super) fn settle(&mut self) {
        self.in_flight_bytes = self.in_flight_bytes.max(64 * u64::from(self.message_bytes));
    }
}
