// What one of a program's slots holds: a private instance of a kernel, with its registers and
// banks. It has a slot of the daemon only while a job of it runs.
#pragma once

#include <memory>
#include <span>

#include "artico3/code.hpp"
#include "fpga/artico3_call.h"

namespace ct::artico3 {

// What a call of the client library returned.
Result<void> checked(cotenant_status status);

// Words that jobs can reach.
class SharedWords {
 public:
  explicit SharedWords(cotenant_client* client) : client_(client) {}

  // Growing loses the contents, and gives zeros.
  Result<void> resize(std::size_t count);
  Result<void> assign(std::span<const std::uint32_t> from);

  std::span<std::uint32_t> words() const;
  cotenant_arg argument() const;

 private:
  cotenant_client* client_;
  std::unique_ptr<cotenant_buffer, void (*)(cotenant_buffer*)> buffer_{nullptr,
                                                                       cotenant_buffer_destroy};
  std::size_t count_ = 0;
};

class Instance {
 public:
  // `device` is where its jobs go.
  static Result<std::unique_ptr<Instance>> load(cotenant_client* client, const Code& code,
                                                const Shape& shape, std::string device);
  Instance(cotenant_client* client, const Shape& shape, std::string device);

  // These are for the time between jobs.
  std::uint32_t read_register(std::uint32_t index) const;
  void write_register(std::uint32_t index, std::uint32_t value);
  void write_memory(std::uint32_t offset, std::span<const std::uint32_t> words);
  void reset();
  void copy_state(const Instance& other);
  std::uint32_t cycles() const { return header().cycles; }

  // Where a logical accelerator that this leads gathers its input.
  SharedWords& sent() { return sent_; }

  // `places` is for a CPU, and `redundancy` for an FPGA.
  Result<void> start(cotenant_a3_plan plan, const SharedWords& sent,
                     std::span<const std::uint32_t> places, std::uint32_t redundancy);
  Result<cotenant_job_info> finish();
  std::span<std::uint32_t> received() const { return received_.words(); }

  std::uint32_t errors = 0;  // as the voter counts them

 private:
  cotenant_a3_state& header() const;
  std::span<std::uint32_t> registers() const;
  void forget_stamp() const;

  Shape shape_;
  std::string device_;
  bool owes_reset_ = false;
  std::unique_ptr<cotenant_kernel, void (*)(cotenant_kernel*)> kernel_{nullptr,
                                                                       cotenant_kernel_unload};
  std::unique_ptr<cotenant_job, void (*)(cotenant_job*)> job_{nullptr, cotenant_release};
  SharedWords plan_;
  SharedWords sent_;
  SharedWords received_;
  SharedWords state_;
  SharedWords places_;
};

}  // namespace ct::artico3
