// Concatenation of strings, element by element.
#ifndef FEEDLINE_KERNELS_STRING_JOIN_H_
#define FEEDLINE_KERNELS_STRING_JOIN_H_

#include <span>
#include <string_view>

#include "feedline/kernels/array/row_call.h"

namespace feedline {

// Sets the output of `call` to `parts`, broadcast against each other and joined. Requires at least
// one part.
Status EmitJoinedStrings(const RowCall& call, std::span<const Operand> parts,
                         std::string_view separator);

}  // namespace feedline

#endif  // FEEDLINE_KERNELS_STRING_JOIN_H_
