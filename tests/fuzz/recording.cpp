// Three parts: a recording's run.json, jobs.csv and outcomes.csv.
#include "replay/recording.hpp"
#include "core/platform.hpp"
#include "fuzz.hpp"
#include "os/file.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const os::TempFolder folder = os::TempFolder::create().value();
  std::string_view text = fuzz::text_of(data, size);
  for (const char* name : {"/run.json", "/jobs.csv", "/outcomes.csv"}) {
    CT_ASSERT(os::write_file(folder.path() + name, {fuzz::take_part(text)}));
  }
  const auto recording = replay::read_recording(folder.path());
  if (!fuzz::accepted(recording)) return 0;
  CT_ASSERT(recording->device.slots >= 1 && recording->device.slots <= kMaxSlots);
  CT_ASSERT(recording->outcomes.size() == recording->jobs.size());
  CT_ASSERT(replay::summarise(*recording).tally.jobs == recording->jobs.size());

  CT_ASSERT(replay::write_recording(folder.path(), *recording, ""));
  CT_ASSERT(replay::read_recording(folder.path()));
  return 0;
}
