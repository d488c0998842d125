// An Alveo's card management subsystem (CMS), through the registers in one of the card's BARs.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <memory>
#include <mutex>

#include "core/text.hpp"
#include "sensors/sensor.hpp"
#include "sensors/sysfs.hpp"

namespace ct::sensors {
namespace {

constexpr std::size_t kCmsRunRegister = 0x20000;
constexpr std::size_t kCmsValues = 0x28000;
constexpr std::size_t kCmsBytes = kCmsValues + 0x2FC;
constexpr Nanos kCmsInterval = std::chrono::milliseconds(120);

struct Supply {
  const char* name;
  std::size_t millivolts;
  std::size_t milliamps;
};

// All that enters the card. VCCINT is made from these.
constexpr std::array<Supply, 4> kSupplies{{{"12v_pex", 0x28, 0xD0},
                                           {"12v_aux", 0x4C, 0xDC},
                                           {"3v3_pex", 0x34, 0x280},
                                           {"3v3_aux", 0x40, 0x2F8}}};

class CmsRegisters {
 public:
  CmsRegisters(std::string path, std::uint64_t offset) : path_(std::move(path)), offset_(offset) {}

  // Also starts the CMS's processor, which a new design leaves in reset.
  Result<void> map() {
    mapping_.reset();
    file_ = os::Fd(::open(path_.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
    if (!file_) {
      const int cause = errno;
      return os::system_error("open " + printable(path_), cause);
    }
    CT_TRY(check_size());
    slack_ = offset_ % ::sysconf(_SC_PAGESIZE);
    const std::size_t bytes = slack_ + kCmsBytes;
    void* address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                           static_cast<off_t>(offset_ - slack_));
    if (address == MAP_FAILED) return os::system_error("map the card's BAR");
    mapping_.reset(address, [bytes](void* mapped) { ::munmap(mapped, bytes); });
    if (word(kCmsRunRegister) == 0) word(kCmsRunRegister) = 1;
    return {};
  }

  Result<double> watts(const Supply& supply) {
    const std::lock_guard lock(mutex_);
    // To touch the mapping of a card that has been removed would be fatal.
    if (!mapping_ || was_replaced(file_, path_)) CT_TRY(map());
    CT_TRY(check_size());
    const std::uint32_t millivolts = word(kCmsValues + supply.millivolts);
    const std::uint32_t milliamps = word(kCmsValues + supply.milliamps);
    if (millivolts == ~0U || milliamps == ~0U) {
      return fail(COTENANT_DEVICE_LOST, "the card does not answer");
    }
    // No card runs without the slot's 12 V.
    if (word(kCmsValues + kSupplies[0].millivolts) == 0) {
      return fail(COTENANT_NOT_FOUND, "the CMS gives no values; if that lasts, check its offset");
    }
    return 1e-6 * millivolts * milliamps;
  }

 private:
  Result<void> check_size() const {
    struct stat status {};
    if (::fstat(file_.get(), &status) != 0) return os::system_error("find the BAR's size");
    if (static_cast<std::uint64_t>(status.st_size) >= offset_ + kCmsBytes) return {};
    return fail(COTENANT_INVALID, "the BAR has {}, too few for a CMS at {:#x}",
                format_bytes(status.st_size), offset_);
  }

  volatile std::uint32_t& word(std::size_t address) const {
    return static_cast<volatile std::uint32_t*>(mapping_.get())[(slack_ + address) / 4];
  }

  std::string path_;
  std::uint64_t offset_;
  std::mutex mutex_;  // the configuration may put the supplies in different meters
  os::Fd file_;
  std::shared_ptr<void> mapping_;
  std::size_t slack_ = 0;
};

}  // namespace

void find_cms(const Search& search, Found& found) {
  for (const config::CmsCard& card : search.settings.cms) {
    const std::string meter = fmt::format("alveo{}", found.alveos.size());
    found.alveos.push_back(card.pci.substr(0, card.pci.rfind('.')));
    const auto registers = std::make_shared<CmsRegisters>(
        fmt::format("{}/bus/pci/devices/{}/resource{}", search.sysfs, card.pci, card.bar),
        card.offset);
    if (const auto mapped = registers->map(); !mapped) {
      found.unreadable.insert(found.unreadable.end(), {meter, "cms"});
      found.notes.push_back(
          fmt::format("{}: {}; it takes root, and the right pci, bar and offset under sensors.cms",
                      meter, mapped.error().message));
      continue;
    }
    for (const Supply& supply : kSupplies) {
      found.power.push_back(
          {.rail = {.name = fmt::format("{}/{}", meter, supply.name), .absurd_watts = 1000},
           .aliases = {meter, "cms"},
           .kind = "CMS",
           .scope = Scope::apart,
           .meter = meter,
           .interval = kCmsInterval,
           .step = kCmsInterval,
           .read = [registers, &supply] { return registers->watts(supply); }});
    }
  }
}

}  // namespace ct::sensors
