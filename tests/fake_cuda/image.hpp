// How tests use the fake CUDA driver.
//
// With COTENANT_CUDA_DRIVER set to COTENANT_FAKE_CUDA_LIBRARY, a process sees one GPU of 32 SMs and
// 1 GiB, which by default makes 4 slots. Each stream is a thread that runs kernels' CPU variants,
// so the probes give the answers that samples::generate has for DeviceKind::cpu.
//
// The fake cannot run real PTX. Its images look like PTX and carry a shared object. Make one with
// `image_of`, or let compile_to_ptx do it: the fake also stands in for NVRTC, and compiles the
// source as C++ with `c++`.
//
// A kernel that calls COTENANT_FAIL(-700) raises an illegal-address fault, which as on a real card
// fails every later call of its process, in every context.
//
// COTENANT_FAKE_CUDA_LACKS may name features to refuse: "green-contexts", "host-register".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ct::fake_cuda {

inline constexpr std::int32_t kFaultStatus = -700;

inline constexpr std::string_view kImageHeader = ".version 7.0\n// .entry for the fake driver\n";
inline constexpr std::string_view kObjectMarker = "// shared object: ";
inline constexpr std::string_view kHexDigits = "0123456789abcdef";

// `shared_object` is the contents of one that was built from COTENANT_KERNEL sources.
inline std::string image_of(std::string_view shared_object) {
  constexpr std::string_view kDeclaration = "cotenant-kernel/";
  std::string image(kImageHeader);
  for (std::size_t at = shared_object.find(kDeclaration); at != std::string_view::npos;
       at = shared_object.find(kDeclaration, at + 1)) {
    const std::string_view rest = shared_object.substr(at);
    image.append("// ").append(rest.substr(0, rest.find('\0'))).append("\n");
  }
  image += kObjectMarker;
  for (const unsigned char byte : shared_object) {
    image += kHexDigits[byte / 16];
    image += kHexDigits[byte % 16];
  }
  return image + "\n";
}

}  // namespace ct::fake_cuda
