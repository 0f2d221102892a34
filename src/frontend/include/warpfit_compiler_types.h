// What <stddef.h> and <stdarg.h> declare, for a libclang that was installed without clang's own headers.
#pragma once

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __builtin_va_list va_list, __gnuc_va_list;
typedef struct {
  long double widest;
} max_align_t;
#define NULL __null
#define offsetof(type, field) __builtin_offsetof(type, field)
