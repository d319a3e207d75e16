// Sending calls on a thread of their own: choosing an endpoint, keeping the deadline, trying again.
#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/generic/generic_stub.h>

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <unordered_set>
#include <vector>

#include "waypost/client.h"

namespace waypost::internal {

class Transport {
 public:
  explicit Transport(const Options& options);
  // Cancels what is in flight, without its callbacks.
  ~Transport();

  // Runs `work` on the transport's thread. Any thread may call this.
  void post(std::function<void()> work, std::chrono::milliseconds delay = {});

  // Only for the transport's thread, on which `done` runs too.
  void call(const std::string& method, const std::string& map, const std::string& request, Callback<std::string> done);

 private:
  using Clock = std::chrono::steady_clock;
  struct Operation;
  struct Timer;
  struct Attempt;
  struct Call;

  struct Server {
    std::string address;
    std::unique_ptr<grpc::GenericStub> stub;
    // Unset while it answers.
    std::optional<Clock::time_point> resting_until;
  };

  // Has `begin` start the operation, unless the transport is closing.
  void start(std::unique_ptr<Operation> operation, const std::function<void(void* tag)>& begin);
  void run();
  std::size_t pick(Clock::time_point deadline);
  void attempt(const std::shared_ptr<Call>& call);
  void conclude(const std::shared_ptr<Call>& call, const Attempt& attempt);

  Options options_;
  std::vector<Server> servers_;
  std::minstd_rand random_{std::random_device{}()};
  std::size_t turn_ = random_();
  grpc::CompletionQueue queue_;

  // Guards the next two, since nothing may be started on a queue that has been shut down.
  std::mutex mutex_;
  std::unordered_set<Operation*> in_flight_;
  bool is_closing_ = false;

  std::thread thread_;
};

}  // namespace waypost::internal
