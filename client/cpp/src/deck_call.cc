// Asking the service for passengers' plans.
#include <algorithm>
#include <limits>

#include "waypost/deck.h"
#include "waypost/v1/deck.pb.h"
#include "wire.h"

namespace waypost::deck {
namespace {

using internal::read;
using internal::write;

std::uint32_t millis(Duration time) {
  return static_cast<std::uint32_t>(
      std::clamp<Duration::rep>(time.count(), 0, std::numeric_limits<std::uint32_t>::max()));
}

Plan stay(Reason reason, Error error = {}) { return {Action::kStay, reason, {}, {}, std::move(error)}; }

Plan unknown() {
  return stay(Reason::kCallFailed, {Code::kInternal, {}, "the decision is one that this client does not know"});
}

Plan plan_of(const v1::WalkPlan& plan) {
  switch (plan.decision()) {
    case v1::WALK_DECISION_WALK:
      return {Action::kWalk, {}, read(plan.points()), Duration(plan.duration_ms())};
    case v1::WALK_DECISION_STAY_NOT_PAUSED:
    case v1::WALK_DECISION_STAY_NO_TIME:
      return stay(Reason::kNoTime);
    case v1::WALK_DECISION_STAY_CROWDED:
      return stay(Reason::kCrowded);
    case v1::WALK_DECISION_STAY_NO_RETURN:
      return stay(Reason::kNoPath);
    case v1::WALK_DECISION_STAY_OFF_DECK:
      return stay(Reason::kOffDeck);
    case v1::WALK_DECISION_STAY_NO_MESH:
      return stay(Reason::kNoMesh);
    default:
      return unknown();
  }
}

Plan plan_of(const v1::ReturnPlan& plan) {
  switch (plan.decision()) {
    case v1::RETURN_DECISION_WALK:
      return {Action::kWalk, {}, read(plan.points()), Duration(plan.duration_ms())};
    case v1::RETURN_DECISION_AT_ANCHOR:
      return {Action::kExit};
    case v1::RETURN_DECISION_STAY_NOT_PAUSED:
    case v1::RETURN_DECISION_STAY_NO_TIME:
      return stay(Reason::kNoTime);
    case v1::RETURN_DECISION_STAY_NO_PATH:
      return stay(Reason::kNoPath);
    case v1::RETURN_DECISION_STAY_OFF_DECK:
      return stay(Reason::kOffDeck);
    case v1::RETURN_DECISION_STAY_NO_MESH:
      return stay(Reason::kNoMesh);
    default:
      return unknown();
  }
}

// The fields that both kinds of request have.
template <typename Request>
Request request_of(const Call& call) {
  Request request;
  request.set_transport(call.transport);
  request.set_pause_remaining_ms(millis(call.pause_remaining));
  request.set_lag_ms(millis(call.lag));
  for (const Passenger& passenger : call.passengers) {
    auto* walker = request.add_walkers();
    walker->set_id(std::to_string(passenger.id));
    write(passenger.position, walker->mutable_position());
    write(passenger.exit_anchor, walker->mutable_exit_anchor());
  }
  v1::DeckTuning* tuning = request.mutable_tuning();
  tuning->set_speed(call.tuning.speed);
  tuning->set_reserve_ms(millis(call.tuning.reserve));
  tuning->set_stop_margin_ms(millis(call.tuning.stop_margin));
  tuning->set_search_radius(call.tuning.search_radius);
  tuning->set_spacing(call.tuning.spacing);
  tuning->set_deck_height(call.tuning.deck_height);
  write(call.tuning.snap, tuning->mutable_snap());
  return request;
}

template <typename Reply>
Callback<Reply> answering(const Call& call) {
  return [call](const Result<Reply>& reply) {
    if (!reply) return call.answer(std::vector(call.passengers.size(), stay(Reason::kCallFailed, reply.error())));
    std::vector<Plan> plans;
    for (const auto& plan : reply->plans()) plans.push_back(plan_of(plan));
    call.answer(plans);
  };
}

}  // namespace

void Call::send(Client& client) const {
  if (status == Status::kLeaving) {
    auto request = request_of<v1::PlanDeckReturnsRequest>(*this);
    int index = 0;
    for (const Passenger& passenger : passengers)
      request.mutable_walkers(index++)->set_exit_duration_ms(millis(passenger.exit_duration));
    return client.call("DeckService/PlanDeckReturns", transport, request,
                       answering<v1::PlanDeckReturnsResponse>(*this));
  }
  auto request = request_of<v1::PlanDeckWalksRequest>(*this);
  for (const Vec3 place : occupied) write(place, request.add_occupied());
  request.set_seed(seed);
  client.call("DeckService/PlanDeckWalks", transport, request, answering<v1::PlanDeckWalksResponse>(*this));
}

void Call::answer(const std::vector<Plan>& plans) const {
  for (std::size_t index = 0; index < std::min(plans.size(), mailboxes.size()); ++index)
    *mailboxes[index] = plans[index];
}

}  // namespace waypost::deck
