#include "device/cuda/kernel.hpp"

#include <algorithm>

namespace ct::cuda {

Result<Program> Program::find(const Card& card, std::shared_ptr<const Module> module,
                              Declaration declaration) {
  Program program{std::move(module), std::move(declaration)};
  const std::string& name = program.declaration.name;
  CT_ASSIGN(program.entry, program.module->find(entry_symbol(name)));
  if (program.entry == nullptr) {
    return fail(COTENANT_KERNEL_FAILED,
                "the PTX declares kernel '{}' but has no entry {}; define it with COTENANT_KERNEL",
                name, entry_symbol(name));
  }
  CT_ASSIGN(program.setup, program.module->find(setup_symbol(name)));

  const Current current = card.enter();
  const auto threads = static_cast<int>(program.declaration.threads);
  int blocks = 0;
  CT_TRY(card.driver.check(card.driver.blocks_per_sm(&blocks, program.entry, threads, 0),
                           "size the kernel's blocks", COTENANT_KERNEL_FAILED));
  program.blocks_per_sm = static_cast<std::uint32_t>(std::max(blocks, 1));
  return program;
}

Result<Scratch> Scratch::create(const Card& card, const Program& program, StreamHandle stream,
                                const Allocation& status) {
  const Declaration& declaration = program.declaration;
  Scratch scratch;
  scratch.first_position_ = declaration.signature.parameters.size();
  for (const Parameter& parameter : declaration.scratch) {
    const std::string purpose =
        fmt::format("scratch '{}' of kernel '{}'", parameter.name, declaration.name);
    Part part{parameter.access, parameter.row_elements};
    CT_ASSIGN(part.memory, Allocation::on_card(card, parameter.row_bytes(), purpose));
    if (parameter.access != Access::scratch) {
      CT_ASSIGN(part.twin, Allocation::pinned(card, parameter.row_bytes(), purpose));
    }
    scratch.parts_.push_back(std::move(part));
  }

  // Waits even if queueing failed half way, since the memory is about to be freed.
  status_on_host(status) = 0;
  const auto queued = scratch.set_up(card.driver, program, stream, status);
  CT_TRY(card.driver.check(card.driver.stream_wait(stream), "set up scratch memory"));
  CT_TRY(queued);
  if (const std::int32_t code = status_on_host(status); code != 0) {
    return fail(COTENANT_KERNEL_FAILED, "the setup of kernel '{}' failed with code {}",
                declaration.name, code);
  }
  return scratch;
}

Result<void> Scratch::set_up(const Driver& driver, const Program& program, StreamHandle stream,
                             const Allocation& status) const {
  for (const Part& part : parts_) {
    CT_TRY(driver.check(driver.fill(part.memory.address(), 0, part.memory.bytes(), stream),
                        "zero scratch memory"));
  }
  if (program.setup != nullptr) {
    cotenant_run run{.first = 0, .groups = 1, .status = status_on_card(status)};
    describe(run);
    const Grid grid{program.declaration.blocks, 1, program.declaration.threads};
    CT_TRY(driver.run(program.setup, grid, stream, run));
  }
  for (const Part& part : parts_) {
    if (part.access != Access::scratch_up) continue;
    CT_TRY(driver.check(
        driver.copy_down(part.twin.host(), part.memory.address(), part.twin.bytes(), stream),
        "copy from the GPU"));
  }
  return {};
}

void Scratch::describe(cotenant_run& run) const {
  std::size_t position = first_position_;
  for (const Part& part : parts_) {
    run.args[position++] = {part.memory.address(), 0, part.count, part.count};
  }
}

Result<void> Scratch::copy_up(const Driver& driver, StreamHandle stream) const {
  for (const Part& part : parts_) {
    if (part.access != Access::scratch_up) continue;
    CT_TRY(driver.check(
        driver.copy_up(part.memory.address(), part.twin.host(), part.twin.bytes(), stream),
        "copy to the GPU"));
  }
  return {};
}

Result<void> Scratch::copy_down(const Driver& driver, StreamHandle stream) const {
  for (const Part& part : parts_) {
    if (part.access != Access::scratch_down) continue;
    CT_TRY(driver.check(
        driver.copy_down(part.twin.host(), part.memory.address(), part.twin.bytes(), stream),
        "copy from the GPU"));
  }
  return {};
}

}  // namespace ct::cuda
