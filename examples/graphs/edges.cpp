// A pipeline and a graph on a stream of frames: Gaussian into Sobel, and Canny's detector.
// With a GPU, what passes between the stages never leaves the card.
#include <cotenant/graph.hpp>
#include <cstdio>

namespace {

using Frame = std::vector<std::uint8_t>;

// A camera that sees a bright square move to the right.
auto moving_square(std::uint32_t side, std::uint32_t frames) {
  return [=, shown = 0U]() mutable -> std::optional<Frame> {
    if (shown == frames) return std::nullopt;
    Frame frame(std::size_t{side} * side, 20);
    for (std::size_t y = side / 4; y < side / 2; ++y)
      std::fill_n(&frame[y * side + side / 4 + shown], side / 4, 220);
    ++shown;
    return frame;
  };
}

void count_edges(const char* name, cotenant::Graph& graph, std::uint32_t side) {
  graph.stream(moving_square(side, 3), [&](const cotenant::Graph::Item& item) {
    const auto edges = item.output<std::uint8_t>();
    std::printf("%s, frame %d: %td edge pixels%s\n", name, static_cast<int>(item.number()),
                std::ranges::count(edges, 255), item.late() ? ", late" : "");
  });
}

}  // namespace

int main() try {
  const cotenant::Client client;
  auto sobel =
      cotenant::Graph::pipeline(client, {client.kernel("gaussian"), client.kernel("sobel")});
  count_edges("Sobel", sobel, 128);

  cotenant::Graph canny(client, {.deadline = std::chrono::milliseconds(40)});
  canny.input("frame")
      .constant("shape", std::array{512U, 512U})
      .constant("thresholds", std::array{50U, 150U})
      .stage(client.kernel("blur"), {"shape", "frame", "smooth"})
      .stage(client.kernel("ridges"), {"shape", "thresholds", "smooth", "marks"})
      .stage(client.kernel("hysteresis"), {"shape", "marks", "edges"})
      .output("edges");
  count_edges("Canny", canny, 512);
} catch (const cotenant::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
