// Breaks every rule, to show that the checks of symbols and libraries can fail.
#include <nettle/sha2.h>

#include <chrono>
#include <cstdio>
#include <thread>

[[gnu::visibility("default")]] void break_every_rule(sha256_ctx* digest) {
  std::thread(sha256_init, digest).join();
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  std::printf("%f\n", now.count());
}
