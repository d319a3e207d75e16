//! Asking the service, and handing each passenger its part of the reply.

use std::time::Duration;

use glam::Vec3;
use tokio::sync::oneshot::Sender;

use super::time::Moment;
use super::{Passenger, Reason};
use crate::api::{self, ReturnDecision, WalkDecision};
use crate::{Client, Code, Error};

/// A question for the service. Its reply goes back to the controller, which reads it at its next update.
///
/// Calls may finish late, out of order or never. Dropping one counts as a failure.
#[derive(Debug)]
#[must_use = "passengers wait until it is sent"]
pub struct Call {
    pub(super) question: Question,
    /// One for each walker of the question. The controller drops the other end once a plan would be stale.
    pub(super) waiting: Vec<Sender<Plan>>,
}

#[derive(Debug)]
pub(super) enum Question {
    Walks(api::PlanDeckWalksRequest),
    Returns(api::PlanDeckReturnsRequest),
}

/// The service's answer for one passenger.
#[derive(Clone, Debug)]
pub(super) enum Plan {
    Walk { points: Vec<Vec3>, target: Vec3, duration: Duration },
    AtAnchor,
    Stay(Reason),
}

/// A passenger who needs a plan, and where to put it.
pub(super) type Asker = (Passenger, Sender<Plan>);

impl Call {
    /// Makes the call. The future borrows nothing, so it can be spawned. A failure reaches the passengers as
    /// [`Reason::CallFailed`].
    pub fn send(self, client: &Client) -> impl Future<Output = ()> + Send + use<> {
        let client = client.clone();
        async move {
            if self.waiting.iter().all(Sender::is_closed) {
                return;
            }
            let plans: Result<Vec<Plan>, Error> = match self.question {
                Question::Walks(request) => {
                    client.call(request).await.map(|reply| reply.plans.iter().map(Plan::outward).collect())
                }
                Question::Returns(request) => {
                    client.call(request).await.map(|reply| reply.plans.iter().map(Plan::homeward).collect())
                }
            };
            let plans = plans.unwrap_or_else(|error| vec![Plan::Stay(Reason::CallFailed(error)); self.waiting.len()]);
            for (passenger, plan) in self.waiting.into_iter().zip(plans) {
                let _ = passenger.send(plan);
            }
        }
    }

    pub(super) fn walks(transport: &str, askers: Vec<Asker>, occupied: Vec<Vec3>, seed: u64, moment: &Moment) -> Self {
        let walker = |(passenger, _): &Asker| api::DeckWalker {
            id: passenger.id.to_string(),
            position: Some(passenger.position.into()),
            exit_anchor: Some(passenger.exit_anchor.into()),
        };
        let request = api::PlanDeckWalksRequest {
            transport: transport.to_owned(),
            walkers: askers.iter().map(walker).collect(),
            occupied: occupied.into_iter().map(Into::into).collect(),
            pause_remaining_ms: millis_down(moment.pause_remaining),
            lag_ms: millis_up(moment.lag),
            tuning: Some(moment.options.tuning),
            seed: Some(seed),
            ..Default::default()
        };
        Self::new(Question::Walks(request), askers)
    }

    pub(super) fn returns(transport: &str, askers: Vec<Asker>, moment: &Moment) -> Self {
        let leaver = |(passenger, _): &Asker| api::DeckLeaver {
            id: passenger.id.to_string(),
            position: Some(passenger.position.into()),
            exit_anchor: Some(passenger.exit_anchor.into()),
            exit_duration_ms: millis_up(passenger.exit_duration),
        };
        let request = api::PlanDeckReturnsRequest {
            transport: transport.to_owned(),
            walkers: askers.iter().map(leaver).collect(),
            pause_remaining_ms: millis_down(moment.pause_remaining),
            lag_ms: millis_up(moment.lag),
            tuning: Some(moment.options.tuning),
            ..Default::default()
        };
        Self::new(Question::Returns(request), askers)
    }

    fn new(question: Question, askers: Vec<Asker>) -> Self {
        Self { question, waiting: askers.into_iter().map(|(_, sender)| sender).collect() }
    }
}

impl Plan {
    pub(super) fn failed(code: Code, message: &str) -> Self {
        Self::Stay(Reason::CallFailed(Error::new(code, message)))
    }

    pub(super) fn outward(plan: &api::WalkPlan) -> Self {
        match plan.decision() {
            WalkDecision::Walk => Self::walk(&plan.points, plan.duration_ms),
            WalkDecision::StayNotPaused | WalkDecision::StayNoTime => Self::Stay(Reason::NoTime),
            WalkDecision::StayCrowded => Self::Stay(Reason::Crowded),
            WalkDecision::StayNoReturn => Self::Stay(Reason::NoPath),
            WalkDecision::StayOffDeck => Self::Stay(Reason::OffDeck),
            WalkDecision::StayNoMesh => Self::Stay(Reason::NoMesh),
            _ => Self::unknown(),
        }
    }

    pub(super) fn homeward(plan: &api::ReturnPlan) -> Self {
        match plan.decision() {
            ReturnDecision::Walk => Self::walk(&plan.points, plan.duration_ms),
            ReturnDecision::AtAnchor => Self::AtAnchor,
            ReturnDecision::StayNotPaused | ReturnDecision::StayNoTime => Self::Stay(Reason::NoTime),
            ReturnDecision::StayNoPath => Self::Stay(Reason::NoPath),
            ReturnDecision::StayOffDeck => Self::Stay(Reason::OffDeck),
            ReturnDecision::StayNoMesh => Self::Stay(Reason::NoMesh),
            _ => Self::unknown(),
        }
    }

    fn walk(points: &[api::Vec3], duration_ms: u32) -> Self {
        let Some(&target) = points.last() else { return Self::failed(Code::Internal, "a walk has no points") };
        let points = points.iter().map(|&point| point.into()).collect();
        Self::Walk { points, target: target.into(), duration: Duration::from_millis(duration_ms.into()) }
    }

    fn unknown() -> Self {
        Self::failed(Code::Internal, "the decision is one that this client does not know")
    }
}

fn millis_down(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}

fn millis_up(time: Duration) -> u32 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u32::MAX)
}
