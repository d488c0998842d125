// The worker's end of the leased path.
#pragma once

#include "wire/client_area.hpp"
#include "wire/worker_area.hpp"
#include "worker/binder.hpp"

namespace ct::worker {

class LaneServer {
 public:
  LaneServer(wire::ClientArea& client, Slot& slot, Binder& binder)
      : client_(client), lane_(client.lane), slot_(slot), binder_(binder) {}

  // Runs the client's calls in order, until the lease is `revoked` or none has come for a while.
  void serve(const std::atomic<Epoch>& revoked, const wire::Order& order);

 private:
  void run(wire::Call& call);
  Result<Completion> execute(const wire::Invocation& invocation);
  bool await(const wire::Call& call, bool pipelined, const std::atomic<Epoch>& revoked,
             Epoch lease);

  wire::ClientArea& client_;
  wire::Lane& lane_;
  Slot& slot_;
  Binder& binder_;
};

}  // namespace ct::worker
