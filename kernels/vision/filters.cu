// The 3×3 Gaussian and Sobel filters: on the frames that an FPGA takes, and on images of any size.
#include "../simd/routines.hpp"
#include "window.h"

COTENANT_KERNEL(gaussian, "in u8 image[128][128], out u8 result[128][128]") {
  CPU_OR_GPU(blur, window_blur)
  (COTENANT_ARG(const uint8_t, 0), {128, 128}, COTENANT_ARG(uint8_t, 1));
}

COTENANT_KERNEL(sobel, "in u8 image[128][128], out u8 result[128][128]") {
  CPU_OR_GPU(gradient, window_gradient)
  (COTENANT_ARG(const uint8_t, 0), {128, 128}, COTENANT_ARG(uint8_t, 1));
}

COTENANT_KERNEL_GRID(blur, 128, 256, "const u32 shape[2], in u8 image[n], out u8 result[n]") {
  const FrameShape shape = *COTENANT_ARG(const FrameShape, 0);
  if (const int32_t failure = check_frame_shape(shape, COTENANT_COUNT(1), kMaxFramePixels))
    COTENANT_FAIL(failure);
  CPU_OR_GPU(blur, window_blur)(COTENANT_ARG(const uint8_t, 1), shape, COTENANT_ARG(uint8_t, 2));
}

COTENANT_KERNEL_GRID(gradient, 128, 256, "const u32 shape[2], in u8 image[n], out u8 result[n]") {
  const FrameShape shape = *COTENANT_ARG(const FrameShape, 0);
  if (const int32_t failure = check_frame_shape(shape, COTENANT_COUNT(1), kMaxFramePixels))
    COTENANT_FAIL(failure);
  CPU_OR_GPU(gradient, window_gradient)
  (COTENANT_ARG(const uint8_t, 1), shape, COTENANT_ARG(uint8_t, 2));
}
