// A declared buffer's layout and content, once the sizes are known. Mistakes are InputErrors.
#pragma once

#include <cstddef>
#include <string>

#include "core/problem.hpp"
#include "data/buffer_layout.hpp"

namespace warpfit {

class KnownTypes;

std::int64_t evaluate_whole(const Expression& expression, const NamedValues& scope);
// Refuses a value that the type cannot hold.
void encode(const Value& value, ElementType type, std::byte* to, const Place& place);

// Also checks that its files hold that many elements.
BufferLayout buffer_layout(const BufferSpec& buffer, const NamedValues& scope, const KnownTypes& types);
// For `fill`, which is the buffer's own or its `expected`. Large pieces are made on all cores.
ContentSource content_source(const BufferSpec& buffer, const Fill& fill, const ElementLayout& element,
                             const NamedValues& scope);
// The whole `expected` file of a buffer that is combined, which may hold any number of partial results.
Bytes expected_partials(const BufferSpec& buffer, const ElementLayout& element, const NamedValues& scope);

}  // namespace warpfit
