// A type of a kernel's source, laid out as the device's compiler lays it out. Data only, with aliases resolved.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/element_type.hpp"

namespace warpfit {

struct SourceField;

struct SourceType {
  enum class Kind : std::uint8_t {
    opaque,       // Only bytes: void, a union, bit-fields, an OpenCL image, a struct inside its own definition.
    number,       // `element` says which. __half and __nv_bfloat16 are numbers too.
    boolean,      // `element` is boolean.
    enumeration,  // `element` is the underlying type, and `enumerators` are the named values.
    pointer,      // To inner(). An array parameter is a pointer to its element.
    array,        // `count` of inner().
    vector,       // float4 and the like. `fields` are x, y, z and w (s0, s1, ... past four), all of `element`.
    complex,      // `fields` are real and imag, both of `element`. cuComplex is float2, so it is a vector.
    record,       // A struct or class. `fields` hold those of its bases and of its unnamed structs too.
  };
  // OpenCL's, of what a pointer points to. In CUDA and HIP it is always `global`.
  enum class AddressSpace : std::uint8_t { global, constant, local };
  struct Enumerator {
    std::string name;
    std::int64_t value = 0;

    bool operator==(const Enumerator&) const = default;
  };

  Kind kind = Kind::opaque;
  std::string name;      // Without const, and valid at the end of the source: "float", "sim::Particle", "float *".
  std::size_t size = 0;  // With padding. 0 for void and for a type that is declared but not defined.
  std::size_t alignment = 1;
  bool is_const = false;  // For a pointer to const, it is inner() that is const.
  ElementType element = ElementType::u8;
  AddressSpace address_space = AddressSpace::global;
  std::size_t count = 0;
  std::vector<SourceField> fields;  // By rising offset. They never overlap.
  std::vector<Enumerator> enumerators;
  std::vector<SourceType> inner_types;  // One for a pointer or an array, else none.

  const SourceType& inner() const { return inner_types.front(); }
  bool operator==(const SourceType& other) const;
};

struct SourceField {
  std::string name;
  std::size_t offset = 0;  // In bytes, from the start of the type that holds it.
  SourceType type;

  bool operator==(const SourceField&) const = default;
};

// A run of `count` equal values that have no parts: numbers, booleans, enumerations, pointers or opaque bytes.
struct TypeLeaf {
  std::string path;  // "origin.x", "cells[2].id", or "weights" for a whole array of numbers. Empty for a plain number.
  std::size_t offset = 0;
  std::size_t count = 1;
  const SourceType* type = nullptr;  // Points into the type that was given.
};

// By rising offset. The bytes that they leave out are padding.
std::vector<TypeLeaf> leaves_of(const SourceType& type);

// The type that "f32" or "i64" stands for in a problem file.
SourceType number_type(ElementType element);

}  // namespace warpfit
