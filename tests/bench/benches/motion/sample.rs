//! A planned patrol, sampled early and late.

use std::sync::Arc;

use glam::dvec3;
use waypost_bench::{at_most, grpc, mean_micros};
use waypost_engine::budget::Budget;
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::grid::{Bitmap, Grid};
use waypost_engine::patrol::{Course, Order, Pace, Patrol, PauseMode, Route, Site, Waypoint};
use waypost_engine::space::Filter;

const THIRTY_YEARS_MS: u64 = 30 * 365 * 24 * 3600 * 1000;
const SAMPLES: u64 = 200_000;

/// The longest cycle that a random route can have, through a hall of pillars.
fn long_patrol() -> Patrol {
    let cells = Bitmap::from_fn(256, 256, |column, row| column % 8 < 4 || row % 8 < 4).expect("a small bitmap");
    let hall = Grid::flat(cells).expect("a small grid");
    let point = |number: i32| {
        let position = GameVec(dvec3(f64::from(number % 16 * 16) + 1.5, 0.0, f64::from(number / 16 * 16) + 1.5));
        Waypoint { wait_ms: 500, ..Waypoint::new(number.into(), position) }
    };
    let route = Route::new((0..256).map(point).collect(), Order::Random, PauseMode::Full).expect("valid points");
    let filter = Filter::default();
    let site = Site::new(&hall, Frame::YUp, &filter);
    let budget = &mut Budget::unlimited();
    let course = Course::new(Arc::new(route), &site, budget).expect("there is no deadline");
    Patrol::plan(&course, &site, Pace::default(), budget).expect("the hall is connected")
}

pub fn run() {
    let patrol = long_patrol();
    // Both runs cover the whole cycle in the same order, so that only the elapsed time differs.
    let micros = |from_ms: u64| {
        let times: Vec<u64> = (0..SAMPLES).map(|index| from_ms + index * 7_368_787 % patrol.cycle_ms()).collect();
        mean_micros(&times, 1, |&time| patrol.sample(time, 0.0))
    };
    // They take turns, so that a change in the machine's speed falls on both.
    let (mut early, mut late) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..15 {
        (early, late) = (early.min(micros(1000)), late.min(micros(THIRTY_YEARS_MS)));
    }
    println!("a warm sample: {early:.3} us from 1 s, {late:.3} us from 30 years");
    at_most("a sample at 30 years over one at 1 s", late / early, 1.1);
    at_most("a sample over a bare call", early.max(late) / grpc::bare_call_micros(), 0.1);
}
