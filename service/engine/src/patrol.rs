//! Patrol routes: where a walker is at any time, and whether its route can be walked.
//!
//! The work is in three stages, so that the costly ones can be cached:
//!
//! 1. A [`Route`] is what an operator wrote, with no map.
//! 2. A [`Course`] is that route on a [`Site`]. It remembers the legs that it has searched for.
//! 3. A [`Patrol`] is that course at a [`Pace`]: a timetable that is sampled without the map.

mod check;
mod course;
mod itinerary;
mod leg;
mod route;
mod site;
#[cfg(test)]
mod tests;
mod timetable;

pub use check::{LegReport, PointReport, PointStatus, Report, check};
pub use course::Course;
pub use route::{Order, PauseMode, Role, Route, RouteError, Waypoint};
pub use site::Site;
pub use timetable::{Pace, Patrol, PlanError, Sample, Speed};
