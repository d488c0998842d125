#include "web/feed.hpp"

#include <sys/eventfd.h>

#include <algorithm>

#include "os/clock.hpp"

namespace ct::web {

Result<std::unique_ptr<Feed>> Feed::create(event_base& base, Pace pace, Fetch fetch) {
  CT_ASSIGN(os::Fd fetched, os::make_eventfd());
  return std::make_unique<Feed>(base, pace, std::move(fetch), std::move(fetched));
}

Feed::Feed(event_base& base, Pace pace, Fetch fetch, os::Fd fetched)
    : pace_(pace),
      fetch_(std::move(fetch)),
      fetched_fd_(std::move(fetched)),
      fetched_event_(make_event<&Feed::on_fetched>(base, fetched_fd_.get(), EV_READ, this)),
      overdue_timer_(make_event<&Feed::on_overdue>(base, -1, 0, this)) {}

void Feed::get(Deliver deliver) {
  if (os::now() < kept_until_) return deliver(answer_);
  waiting_.push_back(std::move(deliver));
  if (!fetcher_.joinable()) start_fetching();
}

void Feed::start_fetching() {
  started_at_ = os::now();
  try {
    fetcher_ = std::jthread([this] {
      try {
        fetched_ = fetch_();
      } catch (const std::exception&) {
        // Its message could quote a listing, which not every viewer may see.
        fetched_ = fail(COTENANT_SYSTEM, "the daemon's answer could not be read");
      }
      ::eventfd_write(fetched_fd_.get(), 1);
    });
  } catch (const std::system_error& error) {
    return settle(os::system_error("start a thread to ask the daemon", error.code().value()),
                  started_at_ + pace_.kept_at_least);
  }
  event_add(fetched_event_.get(), nullptr);
  start_timer(overdue_timer_, pace_.patience);
}

void Feed::on_fetched() {
  eventfd_t count = 0;
  ::eventfd_read(fetched_fd_.get(), &count);
  event_del(overdue_timer_.get());
  fetcher_.join();
  const Nanos now = os::now();
  const Nanos kept = fetched_ ? 10 * (now - started_at_) : Nanos{};
  settle(std::move(fetched_), now + std::clamp(kept, pace_.kept_at_least, pace_.kept_at_most));
}

void Feed::on_overdue() {
  settle(fail(COTENANT_TIMEOUT,
              "the daemon did not answer within {:g} s; see whether it is stopped or overloaded",
              to_seconds(pace_.patience)),
         Nanos::max());
}

void Feed::settle(Result<Views> answer, Nanos kept_until) {
  answer_ = std::move(answer);
  kept_until_ = kept_until;
  for (const Deliver& deliver : std::exchange(waiting_, {})) deliver(answer_);
}

}  // namespace ct::web
