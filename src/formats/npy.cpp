#include "formats/npy.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/text.hpp"

namespace ct::formats {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 65535;
constexpr std::size_t kMaxDimensions = 64;
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

struct Dtype {
  ElementType type = ElementType::u8;
  bool swapped = false;
  bool half = false;  // float16, stored as `type` u16
};

tl::unexpected<Error> damaged(std::string_view what) {
  return fail(COTENANT_INVALID, "the .npy header {}; save the array again with np.save", what);
}

// Such as "f4".
std::string code_of(ElementType type) {
  return fmt::format("{}{}", name_of(type)[0], size_of(type));
}

// Removes everything up to the data from `bytes`.
Result<std::string_view> take_header(std::string_view& bytes) {
  if (bytes.starts_with("PK")) {
    return fail(
        COTENANT_INVALID,
        "this is an .npz archive; save one of its arrays: np.save(FILE, np.load(ARCHIVE)[NAME])");
  }
  if (!has_npy_magic(bytes)) {
    return fail(COTENANT_INVALID,
                "this is not in .npy form; write it with np.save or, if it is raw bytes, give it "
                "another extension");
  }
  if (bytes.size() < 12) return damaged("is truncated");
  const unsigned version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3)
    return damaged(fmt::format("has version {}, not 1 to 3", version));
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = start; i-- > 8;)
    length = length << 8U | static_cast<unsigned char>(bytes[i]);
  if (length > kMaxHeaderBytes)
    return damaged(fmt::format("is over the limit of {} bytes", kMaxHeaderBytes));
  if (length > bytes.size() - start) return damaged("is truncated");
  const std::string_view header = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return header;
}

// The header is a Python dict. Returns the text from a key's value on.
Result<std::string_view> value_of(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const std::size_t at = header.find(fmt::format("{0}{1}{0}", quote, key));
    if (at == std::string_view::npos) continue;
    const std::string_view rest = trim(header.substr(at + key.size() + 2));
    if (rest.starts_with(':')) return trim(rest.substr(1));
  }
  return damaged(fmt::format("has no '{}'", key));
}

Result<Dtype> parse_dtype(std::string_view value) {
  if (value.starts_with('[')) {
    return fail(COTENANT_INVALID,
                "this is a structured array; save one field: np.save(FILE, array[FIELD])");
  }
  const std::size_t close = value.empty() ? std::string_view::npos : value.find(value[0], 1);
  if (close == std::string_view::npos || close < 2) return damaged("has a damaged 'descr'");
  std::string_view code = value.substr(1, close - 1);
  const bool swapped = (code[0] == '<' || code[0] == '>') && code[0] != kNativeOrder;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code == "b1" || code == "S1") return Dtype{ElementType::u8};
  if (code == "f2") return Dtype{ElementType::u16, swapped, true};
  for (std::uint8_t i = 0; i <= static_cast<std::uint8_t>(ElementType::f64); ++i) {
    if (code == code_of(ElementType{i})) return Dtype{ElementType{i}, swapped};
  }
  if (code.starts_with('O')) {
    return fail(COTENANT_INVALID,
                "this is an array of pickled objects; save numbers: array.astype(np.float64)");
  }
  if (code.starts_with('c')) {
    return fail(
        COTENANT_INVALID,
        "this is a complex array; save array.real and array.imag, or array.view(array.real.dtype)");
  }
  return fail(COTENANT_INVALID,
              "no kernel takes the dtype '{}'; save integers or floats of up to 64 bits",
              printable(code, 20));
}

Result<Shape> parse_shape(std::string_view value) {
  const std::size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos)
    return damaged("has a damaged 'shape'");
  Shape shape;
  for (std::string_view rest = trim(value.substr(1, close - 1)); !rest.empty();) {
    const std::size_t comma = std::min(rest.find(','), rest.size());
    std::string_view item = trim(rest.substr(0, comma));
    if (item.ends_with('L')) item.remove_suffix(1);  // from Python 2
    const auto size = parse_unsigned(item);
    if (!size || shape.size() == kMaxDimensions) return damaged("has a damaged 'shape'");
    shape.push_back(*size);
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  return shape;
}

Result<void> check_size(const Shape& shape, std::uint64_t element_bytes, std::uint64_t present) {
  std::uint64_t needed = std::count(shape.begin(), shape.end(), 0) == 0 ? element_bytes : 0;
  for (const std::uint64_t size : shape) {
    if (__builtin_mul_overflow(needed, size, &needed)) {
      return damaged(
          fmt::format("has the shape {}, which is larger than any memory", format_shape(shape)));
    }
  }
  if (present == needed) return {};
  return fail(
      COTENANT_INVALID,
      "the file is {}: the shape {} takes {} bytes and it has {}; save the array again, alone",
      present < needed ? "truncated" : "too long", format_shape(shape), needed, present);
}

std::string to_c_order(std::string_view data, const Shape& shape, std::size_t element_bytes) {
  Shape strides(shape.size(), element_bytes);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  std::string ordered(data.size(), '\0');
  Shape index(shape.size());
  for (std::size_t to = 0, from = 0; to < ordered.size(); to += element_bytes) {
    std::memcpy(&ordered[to], &data[from], element_bytes);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return ordered;
}

float from_half(unsigned bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 31U);
  const auto mantissa = static_cast<float>(bits & 1023U);
  float magnitude =
      exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(mantissa + 1024, exponent - 25);
  if (exponent == 31) {
    magnitude = mantissa == 0 ? std::numeric_limits<float>::infinity()
                              : std::numeric_limits<float>::quiet_NaN();
  }
  return bits >> 15U == 0 ? magnitude : -magnitude;
}

void widen_halves(Array& array) {
  std::string floats(array.data.size() * 2, '\0');
  for (std::size_t at = 0; at < array.data.size(); at += 2) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &array.data[at], sizeof bits);
    const float value = from_half(bits);
    std::memcpy(&floats[at * 2], &value, sizeof value);
  }
  array.type = ElementType::f32;
  array.data = std::move(floats);
}

}  // namespace

bool has_npy_magic(std::string_view bytes) { return bytes.starts_with(kMagic); }

Result<Array> parse_npy(std::string_view bytes) {
  CT_ASSIGN(const std::string_view header, take_header(bytes));
  CT_ASSIGN(const Dtype dtype, value_of(header, "descr").and_then(parse_dtype));
  CT_ASSIGN(Shape shape, value_of(header, "shape").and_then(parse_shape));
  CT_ASSIGN(const std::string_view order, value_of(header, "fortran_order"));
  const bool fortran = order.starts_with("True");
  if (!fortran && !order.starts_with("False")) return damaged("has a damaged 'fortran_order'");
  const std::size_t element_bytes = size_of(dtype.type);
  CT_TRY(check_size(shape, element_bytes, bytes.size()));

  std::string data = fortran ? to_c_order(bytes, shape, element_bytes) : std::string(bytes);
  for (std::size_t at = 0; dtype.swapped && at < data.size(); at += element_bytes) {
    std::reverse(&data[at], &data[at] + element_bytes);
  }
  Array array{dtype.type, std::move(shape), std::move(data)};
  if (dtype.half) widen_halves(array);
  return array;
}

std::string npy_header(ElementType type, std::span<const std::uint64_t> shape) {
  std::string dict =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  size_of(type) == 1 ? '|' : kNativeOrder, code_of(type), format_shape(shape));
  dict.append(63 - (10 + dict.size()) % 64, ' ') += '\n';  // the data starts at a multiple of 64
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(dict.size() % 256) +
         static_cast<char>(dict.size() / 256) + dict;
}

std::string numpy_name(ElementType type) {
  const std::string_view name = name_of(type);
  if (name[0] == 'f') return fmt::format("float{}", name.substr(1));
  return fmt::format("{}int{}", name[0] == 'u' ? "u" : "", name.substr(1));
}

std::string format_shape(std::span<const std::uint64_t> shape) {
  std::vector<std::string> sizes;
  for (const std::uint64_t size : shape) sizes.push_back(std::to_string(size));
  return fmt::format("({}{})", join(sizes, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace ct::formats
