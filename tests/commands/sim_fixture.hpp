// A platform so small that its schedules can be worked out on paper.
#pragma once

#include "tests/support/command.hpp"

namespace ct::test {

// On two slots, `a` doubles its speed and `b` gains nothing. Neither slows the other.
inline constexpr const char* kTwoKernels =
    "mix,kernel,n_a,n_b,watts,group_ms\n"
    "1,a,1,0,100,1\n2,a,2,0,150,1\n3,b,0,1,100,2\n4,b,0,2,120,4\n5,a,1,1,140,1\n5,b,1,1,140,2\n";

// `serial` takes 0.5 + 2 s and 75 + 240 J. `one-slot` takes 2 s and 140 + 100 J, which is the best.
inline constexpr const char* kTwoJobs = "arrival_s,tenant,kernel,groups\n0,t,a,1000\n0,u,b,1000\n";

class SimTest : public CommandTest {
 protected:
  void SetUp() override {
    write("obs.csv", kTwoKernels);
    write("jobs.csv", kTwoJobs);
  }

  Arguments sim(const Arguments& more) const {
    Arguments all{"sim", "--measured", path("obs.csv"), "--jobs", path("jobs.csv")};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  Json results(Arguments more) const {
    more.emplace_back("--json");
    return json_of(sim(more));
  }
};

}  // namespace ct::test
