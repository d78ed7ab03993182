# Makes a function of each C++ example in Markdown pages. It may include only the public headers.
/^```cpp$/ {
  inside = 1
  printf "inline Status Example%d() {\n#line %d \"%s\"\n", ++count, FNR + 1, FILENAME
  next
}
inside && /^```$/ { inside = 0; print "return OkStatus();\n}" }
inside && /^#include "feedline\/[a-z]+\.h"/ { print ""; next }
inside { print }
END { printf "constexpr int kExamples = %d;\n", count }
