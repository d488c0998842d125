// Stands in for the HLS tools' FIFOs as their C simulation does: with no bound, and one function
// running after another.
#ifndef COTENANT_ARTICO3_HLS_STREAM_H
#define COTENANT_ARTICO3_HLS_STREAM_H

#include <deque>

namespace hls {

template <typename T, int Depth = 0>
class stream : public stream<T, 0> {
 public:
  explicit stream(const char* = "") {}
};

template <typename T>
class stream<T, 0> {
 public:
  explicit stream(const char* = "") {}

  bool empty() const { return items_.empty(); }
  bool full() const { return false; }
  unsigned size() const { return items_.size(); }

  // In hardware, reading what nobody writes would hang.
  T read() {
    if (empty()) __builtin_trap();
    const T first = items_.front();
    items_.pop_front();
    return first;
  }
  void read(T& item) { item = read(); }
  void operator>>(T& item) { item = read(); }
  bool read_nb(T& item) {
    if (empty()) return false;
    item = read();
    return true;
  }

  void write(const T& item) { items_.push_back(item); }
  void operator<<(const T& item) { write(item); }
  bool write_nb(const T& item) {
    write(item);
    return true;
  }

 private:
  std::deque<T> items_;
};

}  // namespace hls

#endif
