#include "transport.h"

#include <grpcpp/alarm.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <stdexcept>

#include "wire.h"

namespace waypost::internal {
namespace {

using namespace std::chrono_literals;

// How long an endpoint that failed is passed over, if there is another. Then one call tries it.
constexpr auto kRest = 2s;
constexpr std::chrono::milliseconds kMaxDeadline = 24h;
// Short, so that a call to a dead host has time left to try another.
constexpr int kConnectTimeoutMs = 2'000;
constexpr int kKeepaliveMs = 60'000;
// Servers end a connection whose headers are too large.
constexpr std::size_t kMaxAffinityBytes = 256;

bool is_printable(const std::string& text) {
  return std::all_of(text.begin(), text.end(), [](char letter) { return letter >= ' ' && letter <= '~'; });
}

bool take_prefix(std::string& text, const std::string& prefix) {
  const bool has_it = text.rfind(prefix, 0) == 0;
  text.erase(0, has_it ? prefix.size() : 0);
  return has_it;
}

std::shared_ptr<grpc::Channel> channel_to(const std::string& address, const Options& options) {
  const bool has_certificates = !(options.ca_certificate.empty() && options.certificate.empty());
  std::string target = address;
  const bool is_https = take_prefix(target, "https://");
  if ((take_prefix(target, "http://") || target.rfind("unix:", 0) == 0) && has_certificates) {
    throw std::invalid_argument(address + ": this kind of address cannot be used with certificates");
  }
  if (target.empty()) throw std::invalid_argument("an endpoint is empty");
  grpc::ChannelArguments arguments;
  // The server keeps replies within its own limit, which an operator can raise.
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  // gRPC takes the least backoff for its connection timeout. Its own longest would leave a replica out for minutes.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  // gRPC would send the socket's path, which is no valid host name.
  if (target.rfind("unix:", 0) == 0) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  const auto credentials = is_https || has_certificates
                               ? grpc::SslCredentials({options.ca_certificate, options.key, options.certificate})
                               : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(target, credentials, arguments);
}

// gRPC takes no steady times.
std::chrono::system_clock::time_point in(std::chrono::steady_clock::duration wait) {
  return std::chrono::system_clock::now() + std::chrono::duration_cast<std::chrono::system_clock::duration>(wait);
}

std::string bytes_of(const grpc::ByteBuffer& buffer) {
  grpc::Slice slice;
  return buffer.DumpToSingleSlice(&slice).ok() ? std::string(slice.begin(), slice.end()) : std::string();
}

}  // namespace

// Something that ends with an event on the queue.
struct Transport::Operation {
  virtual ~Operation() = default;
  virtual void cancel() = 0;
  std::function<void()> then;
};

struct Transport::Timer : Operation {
  void cancel() override { alarm.Cancel(); }
  grpc::Alarm alarm;
};

struct Transport::Attempt : Operation {
  void cancel() override { context.TryCancel(); }
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
  grpc::ByteBuffer reply;
  grpc::Status status;
};

struct Transport::Call {
  std::string path, map;
  grpc::ByteBuffer request;
  Callback<std::string> done;
  Clock::time_point deadline;
  std::chrono::milliseconds backoff;
  std::size_t server;
  int tried;
};

Transport::Transport(const Options& options) : options_(options) {
  if (options.endpoints.empty()) throw std::invalid_argument("a client needs at least one endpoint");
  if (!is_printable(options.token)) throw std::invalid_argument("the token must be printable ASCII");
  if (options.certificate.empty() != options.key.empty()) throw std::invalid_argument("a certificate needs its key");
  if (options.batch_size == 0) throw std::invalid_argument("batch_size must be 1 or more");
  for (auto* time : {&options_.deadline, &options_.first_backoff, &options_.max_backoff}) {
    *time = std::clamp(*time, std::chrono::milliseconds{0}, kMaxDeadline);
  }
  for (const std::string& address : options.endpoints) {
    Server& server = servers_.emplace_back();
    server.address = address;
    server.stub = std::make_unique<grpc::GenericStub>(channel_to(address, options));
  }
  thread_ = std::thread([this] { run(); });
}

Transport::~Transport() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    for (Operation* operation : in_flight_) operation->cancel();
  }
  queue_.Shutdown();
  thread_.join();
}

void Transport::start(std::unique_ptr<Operation> operation, const std::function<void(void*)>& begin) {
  const std::lock_guard lock(mutex_);
  if (is_closing_) return;
  in_flight_.insert(operation.get());
  begin(operation.release());
}

void Transport::run() {
  void* tag = nullptr;
  bool is_ok = false;
  while (queue_.Next(&tag, &is_ok)) {
    const std::unique_ptr<Operation> operation(static_cast<Operation*>(tag));
    std::unique_lock lock(mutex_);
    in_flight_.erase(operation.get());
    if (is_closing_) continue;
    lock.unlock();
    operation->then();
  }
}

void Transport::post(std::function<void()> work, std::chrono::milliseconds delay) {
  auto timer = std::make_unique<Timer>();
  timer->then = std::move(work);
  grpc::Alarm& alarm = timer->alarm;
  // A timer is rounded up to the next millisecond unless its time is long past.
  const auto due = delay.count() > 0 ? in(delay) : std::chrono::system_clock::time_point{};
  start(std::move(timer), [&](void* tag) { alarm.Set(&queue_, due, tag); });
}

void Transport::call(const std::string& method, const std::string& map, const std::string& request,
                     Callback<std::string> done) {
  const grpc::Slice slice(request);
  const Clock::time_point deadline = Clock::now() + options_.deadline;
  attempt(std::make_shared<Call>(Call{"/waypost.v1." + method, map, grpc::ByteBuffer(&slice, 1), std::move(done),
                                      deadline, options_.first_backoff, pick(deadline), 0}));
}

// The next server in turn that is not resting or, if all are, the next in turn.
std::size_t Transport::pick(Clock::time_point deadline) {
  for (std::size_t step = 0; step < servers_.size(); ++step) {
    const std::size_t index = turn_++ % servers_.size();
    auto& resting_until = servers_[index].resting_until;
    if (!resting_until) return index;
    if (*resting_until <= Clock::now()) {
      // A server that hangs costs each call its whole deadline, so only this one may find out.
      resting_until = deadline;
      return index;
    }
  }
  return turn_++ % servers_.size();
}

void Transport::attempt(const std::shared_ptr<Call>& call) {
  // gRPC would still send it, and race its timer against the reply.
  if (Clock::now() >= call->deadline) {
    return call->done(Error{Code::kDeadlineExceeded, ErrorReason::kUnknown, "the deadline passed before it was sent"});
  }
  auto owned = std::make_unique<Attempt>();
  Attempt* const own = owned.get();
  own->then = [this, call, own] { conclude(call, *own); };
  own->context.set_deadline(in(call->deadline - Clock::now()));
  if (!options_.token.empty()) own->context.AddMetadata("authorization", "Bearer " + options_.token);
  // A name that a header cannot hold only loses its affinity.
  if (!call->map.empty() && call->map.size() <= kMaxAffinityBytes && is_printable(call->map)) {
    own->context.AddMetadata("x-waypost-map", call->map);
  }
  start(std::move(owned), [&](void* tag) {
    own->reader = servers_[call->server].stub->PrepareUnaryCall(&own->context, call->path, call->request, &queue_);
    own->reader->StartCall();
    own->reader->Finish(&own->reply, &own->status, tag);
  });
}

void Transport::conclude(const std::shared_ptr<Call>& call, const Attempt& attempt) {
  Server& server = servers_[call->server];
  server.resting_until.reset();
  if (attempt.status.ok()) return call->done(bytes_of(attempt.reply));

  const Error error = error_of(attempt.status, server.address);
  const bool is_silent = error.code == Code::kDeadlineExceeded && error.reason == ErrorReason::kUnknown;
  if (error.code == Code::kUnavailable || is_silent) server.resting_until = Clock::now() + kRest;
  const bool is_worth_retrying = error.code == Code::kUnavailable || error.code == Code::kResourceExhausted;
  if (!is_worth_retrying || ++call->tried >= options_.attempts) return call->done(error);

  call->server = (call->server + 1) % servers_.size();
  // Another replica is tried at once; a pause comes only after all of them have failed.
  if (call->tried % servers_.size() != 0) return this->attempt(call);
  const auto longest = call->backoff.count();
  const std::chrono::milliseconds pause{std::uniform_int_distribution(longest / 2, longest)(random_)};
  if (Clock::now() + pause >= call->deadline) return call->done(error);
  call->backoff = std::min(2 * call->backoff, options_.max_backoff);
  post([this, call] { this->attempt(call); }, pause);
}

}  // namespace waypost::internal
