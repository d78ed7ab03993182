// Numbers from the bytes that a file stores them as.
#ifndef FEEDLINE_BASE_BYTES_H_
#define FEEDLINE_BASE_BYTES_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace feedline {

static_assert(std::endian::native == std::endian::little, "Load takes bytes as they are stored");

// A little-endian number at any alignment.
template <typename T>
T Load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// These take up to four bytes.
inline uint32_t BigEndian(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

inline uint32_t LittleEndian(std::string_view bytes) {
  uint32_t value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace feedline

#endif  // FEEDLINE_BASE_BYTES_H_
