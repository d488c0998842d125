// Makes the Verilated `cotenant_slot` a shared object, as in slot_abi.h.
#include <cstring>
#include <memory>
#include <vector>

#include "Vslot.h"
#include "slot_abi.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace {

constexpr int kResetCycles = 4;
constexpr std::uint64_t kHalfCycleNs = 5;

// Leaves an evaluation that Verilator cannot go on with.
struct Abandoned {};

struct Bank {
  std::uint32_t first;
  std::uint32_t size;
  std::uint32_t* words;
};

struct Context : VerilatedContext {
  Context() {
    threads(1);
    traceEverOn(VM_TRACE);
  }

  std::vector<Bank> banks;
  bool halted = false;  // by $finish or the like
};

Context& current() { return *static_cast<Context*>(Verilated::threadContextp()); }

void halt(const char* file, int line, const char* cause) {
  if (current().halted) return;
  current().halted = true;
  const char* slash = std::strrchr(file, '/');
  std::fprintf(stderr, "%s:%d: %s; the slot has stopped\n", slash ? slash + 1 : file, line, cause);
}

#if VM_TRACE
class Waveform {
 public:
  void open(Vslot& model, const char* path) {
    model.trace(&file_, 99);
    file_.open(path);
  }

  void record(std::uint64_t time_ns, bool ready) {
    if (!file_.isOpen()) return;
    file_.dump(time_ns);
    // The process may end without destroying the slot.
    if (ready != was_ready_ || ++unflushed_ == kFlushEvery) flush();
    was_ready_ = ready;
    if (time_ns >= kLastNs) file_.close();
  }

  void flush() {
    if (file_.isOpen()) file_.flush();
    unflushed_ = 0;
  }

 private:
  static constexpr std::uint64_t kLastNs = 2 * kHalfCycleNs * 200'000;
  static constexpr int kFlushEvery = 256;

  VerilatedVcdC file_;
  bool was_ready_ = false;
  int unflushed_ = 0;
};
#else
struct Waveform {
  void open(Vslot&, const char*) {}
  void record(std::uint64_t, bool) {}
  void flush() {}
};
#endif

class Slot {
 public:
  Slot(std::uint32_t seed, const char* waveform) {
    if (waveform != nullptr && *waveform != '\0') waveform_.open(model_, waveform);
    half_cycle(0);
    // No reset runs an `initial` block again.
    broken_ = context_.halted;
    fill_banks(seed);
    cotenant_slot_pins in_reset{};
    for (int cycle = 0; cycle < kResetCycles; ++cycle) tick(in_reset);
  }

  ~Slot() { Verilated::threadContextp(&context_); }

  void tick(cotenant_slot_pins& pins) {
    if (context_.halted && (broken_ || pins.aresetn != 0)) {
      pins.ready = pins.in_ready = pins.out.valid = 0;
      return;
    }
    context_.halted = false;
    Verilated::threadContextp(&context_);
    drive(pins);
    half_cycle(0);
    half_cycle(1);
    sample(pins);
    if (context_.halted) waveform_.flush();
  }

  void flip(std::uint32_t word, std::uint32_t bits) {
    for (const Bank& bank : context_.banks) {
      if (word - bank.first < bank.size) bank.words[word - bank.first] ^= bits;
    }
  }

 private:
  void fill_banks(std::uint32_t seed) {
    std::uint64_t state = seed;
    for (const Bank& bank : context_.banks) {
      for (std::uint32_t i = 0; i < bank.size; ++i) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        bank.words[i] = static_cast<std::uint32_t>(state >> 32U);
      }
    }
  }

  void half_cycle(std::uint8_t clock) {
    model_.aclk = clock;
    try {
      model_.eval();
    } catch (const Abandoned&) {
      context_.halted = true;
    }
    waveform_.record(context_.time(), model_.ready != 0);
    context_.timeInc(kHalfCycleNs);
  }

  void drive(const cotenant_slot_pins& pins) {
    model_.aresetn = pins.aresetn;
    model_.start = pins.start;
    model_.en = pins.en;
    model_.we = pins.we;
    model_.mode = pins.mode;
    model_.addr = pins.addr;
    model_.wdata = pins.wdata;
    model_.s_tdata = pins.in.data;
    model_.s_tkeep = pins.in.keep;
    model_.s_tlast = pins.in.last;
    model_.s_tvalid = pins.in.valid;
    model_.m_tready = pins.out_ready;
  }

  void sample(cotenant_slot_pins& pins) const {
    pins.rdata = model_.rdata;
    pins.ready = model_.ready;
    pins.in_ready = model_.s_tready;
    pins.out = {model_.m_tdata, model_.m_tkeep, model_.m_tlast, model_.m_tvalid};
  }

  Context context_;
  Vslot model_{&context_};
  Waveform waveform_;
  bool broken_ = false;
};

}  // namespace

void cotenant_note_bank(std::uint32_t first, std::uint32_t size, std::uint32_t* words) {
  current().banks.push_back({first, size, words});
}

void vl_finish(const char* file, int line, const char*) { halt(file, line, "$finish"); }
void vl_stop(const char* file, int line, const char*) { halt(file, line, "$stop or $fatal"); }

// Such as that $readmemh found no file, after which the results would be wrong.
void vl_warn(const char* file, int line, const char*, const char* what) { halt(file, line, what); }

void vl_fatal(const char* file, int line, const char*, const char* what) {
  halt(file, line, what);
  throw Abandoned{};
}

#pragma GCC visibility push(default)
extern "C" {

void* cotenant_slot_create(std::uint32_t abi, std::uint32_t seed, const char* waveform) try {
  return abi == COTENANT_SLOT_ABI ? new Slot(seed, waveform) : nullptr;
} catch (...) {
  return nullptr;
}

void cotenant_slot_destroy(void* slot) { delete static_cast<Slot*>(slot); }

void cotenant_slot_tick(void* slot, cotenant_slot_pins* pins) {
  static_cast<Slot*>(slot)->tick(*pins);
}

void cotenant_slot_flip(void* slot, std::uint32_t word, std::uint32_t bits) {
  static_cast<Slot*>(slot)->flip(word, bits);
}
}
#pragma GCC visibility pop
