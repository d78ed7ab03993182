// A Status counts its references inside the system's Abseil, where ThreadSanitizer cannot see the
// order. It would report the freeing of any error that two threads have held.
// NOLINTNEXTLINE: the sanitizer looks for this name.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "race:Status::Unref";
}
