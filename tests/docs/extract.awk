# Makes a function of each C++ example in Markdown pages, such as Example1_embedding for the first of
# embedding.md. It may include only the public headers.
FNR == 1 { page = FILENAME; gsub(/.*\/|\.md$/, "", page); on_page = 0 }
/^```cpp$/ {
  inside = 1
  count++
  printf "inline Status Example%d_%s() {\n#line %d \"%s\"\n", ++on_page, page, FNR + 1, FILENAME
  next
}
inside && /^```$/ { inside = 0; print "return OkStatus();\n}" }
inside && /^#include "feedline\/[a-z]+\.h"/ { print ""; next }
inside { print }
END { printf "constexpr int kExamples = %d;\n", count }
