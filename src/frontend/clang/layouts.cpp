#include "frontend/clang/layouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/text.hpp"

namespace warpfit::frontend {
namespace {

using TypeKind = SourceType::Kind;

// A struct's pointers can lead through a whole program's types, and no launch is described past this depth.
constexpr int deepest_pointer = 3;

constexpr auto vector_element_names = std::to_array<std::string_view>(
    {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "", "float", "double"});

std::size_t size_or_zero(long long answer) { return static_cast<std::size_t>(std::max(answer, 0LL)); }

bool is_array_type(CXType type) { return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray; }

// CUDA's are plain structs, so only their names tell them from the user's.
bool is_cuda_vector(std::string_view name) {
  if (name == "__half2" || name == "__nv_bfloat162") return true;
  if (name.ends_with("_16a") || name.ends_with("_32a")) name.remove_suffix(4);
  if (name.size() < 2 || name.back() < '1' || name.back() > '4') return false;
  name.remove_suffix(1);
  return name == "longlong" || name == "ulonglong" || std::ranges::count(vector_element_names, name) > 0;
}

std::vector<Cursor> fields_of(CXType record) {
  std::vector<Cursor> fields;
  libclang().Type_visitFields(
      record,
      [](CXCursor field, CXClientData list) {
        static_cast<std::vector<Cursor>*>(list)->emplace_back(field);
        return CXVisit_Continue;
      },
      &fields);
  return fields;
}

SourceType opaque_bytes(std::string name, std::size_t size) { return {.name = std::move(name), .size = size}; }

std::size_t end_of_fields(const SourceType& record) {
  return record.fields.empty() ? 0 : record.fields.back().offset + record.fields.back().type.size;
}

void make_lanes(SourceType& type, TypeKind kind, const SourceType& lane, std::size_t count) {
  type.kind = kind;
  type.element = lane.element;
  for (std::size_t i = 0; i < count; ++i) {
    std::string name = count <= 4 ? std::string(1, "xyzw"[i]) : fmt::format("s{:x}", i);
    if (kind == TypeKind::complex) name = i == 0 ? "real" : "imag";
    type.fields.push_back({std::move(name), i * lane.size, lane});
  }
}

SourceType::AddressSpace address_space_of(CXType type) {
  // These are the values of clang::LangAS, which libclang passes on without naming them.
  constexpr unsigned opencl_local = 2;
  constexpr unsigned opencl_constant = 3;
  const unsigned space = libclang().getAddressSpace(type);
  if (space == opencl_local) return SourceType::AddressSpace::local;
  return space == opencl_constant ? SourceType::AddressSpace::constant : SourceType::AddressSpace::global;
}

class LayoutReader {
 public:
  SourceType read(CXType written) {
    const CXType type = clang_.getCanonicalType(written);
    SourceType result{.name = type_name(type), .is_const = clang_.isConstQualifiedType(type) != 0};
    if (type.kind == CXType_Void || type.kind == CXType_FunctionProto) return result;
    result.size = size_or_zero(clang_.Type_getSizeOf(type));
    // An alias may ask for more alignment than the type that it names.
    result.alignment = std::max<std::size_t>(size_or_zero(clang_.Type_getAlignOf(written)), 1);
    if (const auto element = element_type_of(type)) {
      result.element = *element;
      result.kind = type.kind == CXType_Bool ? TypeKind::boolean : TypeKind::number;
      if (type.kind == CXType_Enum) read_enumerators(type, result);
      // A texture or a surface is a 64-bit integer to the compiler, but no number can stand in for one.
      const std::string alias = take_string(clang_.getTypeSpelling(clang_.getUnqualifiedType(written)));
      if (alias.ends_with("TextureObject_t") || alias.ends_with("SurfaceObject_t")) result.name = alias;
    } else if (type.kind == CXType_Pointer || type.kind == CXType_LValueReference) {
      return pointer_to(clang_.getPointeeType(type), result.name, result.is_const);
    } else if (is_array_type(type)) {
      result.kind = TypeKind::array;
      result.count = size_or_zero(clang_.getNumElements(type));
      result.inner_types = {read(clang_.getElementType(type))};
    } else if (type.kind == CXType_ExtVector || type.kind == CXType_Vector) {
      make_lanes(result, TypeKind::vector, read(clang_.getElementType(type)),
                 size_or_zero(clang_.getNumElements(type)));
    } else if (type.kind == CXType_Complex) {
      make_lanes(result, TypeKind::complex, read(clang_.getElementType(type)), 2);
    } else if (type.kind == CXType_Record && result.size > 0) {
      read_class(type, result);
    }
    return result;
  }

  SourceType read_parameter(CXType written) {
    const CXType type = clang_.getCanonicalType(written);
    if (!is_array_type(type)) return read(written);
    const CXType element = clang_.getElementType(type);
    SourceType pointer = pointer_to(element, type_name(element) + " *", false);
    // Clang keeps the qualifiers of an array's elements on the array.
    pointer.inner_types.front().is_const |= clang_.isConstQualifiedType(type) != 0;
    pointer.address_space = address_space_of(type);
    return pointer;
  }

 private:
  SourceType pointer_to(CXType pointee, const std::string& name, bool is_const) {
    SourceType pointer{.kind = TypeKind::pointer,
                       .name = name,
                       .size = sizeof(void*),
                       .alignment = sizeof(void*),
                       .is_const = is_const,
                       .address_space = address_space_of(pointee)};
    ++pointer_depth_;
    pointer.inner_types = {read(pointee)};
    --pointer_depth_;
    pointer.inner_types.front().is_const |= pointer.address_space == SourceType::AddressSpace::constant;
    return pointer;
  }

  void read_enumerators(CXType type, SourceType& result) const {
    result.kind = TypeKind::enumeration;
    for (const Cursor& value : Cursor(clang_.getTypeDeclaration(type)).definition().children()) {
      if (value.kind() != CXCursor_EnumConstantDecl) continue;
      result.enumerators.push_back({value.name(), clang_.getEnumConstantDeclValue(value)});
    }
  }

  void read_class(CXType type, SourceType& result) {
    const Cursor declaration = clang_.getTypeDeclaration(type);
    const std::string name = declaration.name();
    if (name == "complex" || name == "HIP_vector_type") {
      const SourceType lane = read(clang_.Type_getTemplateArgumentAsType(type, 0));
      const std::size_t count =
          name == "complex" ? 2 : size_or_zero(clang_.Cursor_getTemplateArgumentValue(declaration, 1));
      if (lane.kind == TypeKind::number && count > 0 && result.size / lane.size - count <= count % 2) {
        make_lanes(result, name == "complex" ? TypeKind::complex : TypeKind::vector, lane, count);
        return;
      }
    }
    const bool is_open = std::ranges::count(open_, declaration) > 0;
    if (declaration.kind() == CXCursor_UnionDecl || is_open || pointer_depth_ > deepest_pointer) return;
    open_.push_back(declaration);
    result.kind = TypeKind::record;
    read_fields(type, declaration, result);
    open_.pop_back();
    if (is_cuda_vector(result.name) && !result.fields.empty() && result.fields.front().name == "x") {
      result.kind = TypeKind::vector;
      result.element = result.fields.front().type.element;
    }
  }

  // libclang gives no offsets of bases. The Itanium ABI puts each after the last, and may reuse a non-POD's padding.
  // False where they cannot be told: a base that depends on a template's arguments, or a table of virtual functions.
  bool read_bases(const Cursor& declaration, SourceType& result) {
    std::vector<Cursor> members = declaration.children();
    if (members.empty()) members = Cursor(clang_.getSpecializedCursorTemplate(declaration)).definition().children();
    std::size_t next = 0;
    for (const Cursor& member : members) {
      if (member.kind() != CXCursor_CXXBaseSpecifier) continue;
      const SourceType base = read(member.type());
      if (base.kind == TypeKind::opaque) return false;
      if (base.fields.empty()) continue;
      const std::size_t offset = (next + base.alignment - 1) / base.alignment * base.alignment;
      for (const SourceField& field : base.fields)
        result.fields.push_back({field.name, offset + field.offset, field.type});
      next = offset + (clang_.isPODType(member.type()) != 0 ? base.size : end_of_fields(base));
    }
    return true;
  }

  void read_fields(CXType type, const Cursor& declaration, SourceType& result) {
    const std::vector<Cursor> fields = fields_of(type);
    const std::size_t own_start =
        fields.empty() ? result.size : size_or_zero(clang_.Cursor_getOffsetOfField(fields[0])) / 8;
    const bool bases_known = read_bases(declaration, result);
    const bool is_empty = fields.empty() && result.size <= result.alignment && result.size < sizeof(void*) &&
                          (bases_known || result.size == 1);
    const bool fills_gap = end_of_fields(result) <= own_start && own_start - end_of_fields(result) < result.alignment;
    if (!(bases_known && fills_gap) && !is_empty) {
      result.fields.clear();
      if (own_start > 0) result.fields.push_back({"base", 0, opaque_bytes("base classes", own_start)});
    }
    for (const Cursor& field : fields) {
      const std::size_t bit = size_or_zero(clang_.Cursor_getOffsetOfField(field));
      if (const int width = clang_.getFieldDeclBitWidth(field); width >= 0) {
        add_bit_field(field.name(), bit, static_cast<std::size_t>(width), result);
        continue;
      }
      SourceType member = read(clang_.getCursorType(field));
      if (is_identifier(field.name())) {
        // An empty member may share its address with another.
        if (bit / 8 >= end_of_fields(result)) result.fields.push_back({field.name(), bit / 8, std::move(member)});
      } else if (member.kind == TypeKind::record) {
        for (const SourceField& inner : member.fields)
          result.fields.push_back({inner.name, bit / 8 + inner.offset, inner.type});
      } else if (const std::vector<Cursor> choices = fields_of(field.type()); !choices.empty()) {
        result.fields.push_back({choices.front().name(), bit / 8, opaque_bytes("union", member.size)});
      }
    }
  }

  // Bit-fields that share a byte become one run of bytes, named after the first.
  static void add_bit_field(const std::string& name, std::size_t bit, std::size_t width, SourceType& result) {
    if (width == 0 || name.empty()) return;
    const std::size_t end = (bit + width + 7) / 8;
    if (bit / 8 >= end_of_fields(result)) result.fields.push_back({name, bit / 8, opaque_bytes("bit-fields", 0)});
    result.fields.back().type.size = end - result.fields.back().offset;
  }

  const LibClang& clang_ = libclang();
  std::vector<Cursor> open_;
  int pointer_depth_ = 0;
};

void collect_variables(const Cursor& function, CursorSet& seen, std::vector<DeviceVariable>& variables) {
  function.each_descendant([&](Cursor use) {
    if (!use.is_expression()) return;
    const Cursor used = use.referenced().definition();
    const bool is_variable = is_device_variable(used) && !used.in_system_header();
    if ((!is_variable && !used.is_function()) || !seen.insert(used).second) return;
    if (is_variable) variables.push_back(device_variable(used));
    collect_variables(used, seen, variables);
  });
}

}  // namespace

std::optional<ElementType> element_type_of(CXType type) {
  const LibClang& clang = libclang();
  const auto integer = [&](bool is_unsigned) {
    using enum ElementType;
    const auto by_width = is_unsigned ? std::array{u8, u16, u32, u64} : std::array{i8, i16, i32, i64};
    return by_width.at(std::countr_zero(size_or_zero(clang.Type_getSizeOf(type))));
  };
  if (type.kind == CXType_Bool) return ElementType::boolean;
  if (type.kind >= CXType_Char_U && type.kind <= CXType_ULongLong) return integer(true);
  if (type.kind >= CXType_Char_S && type.kind <= CXType_LongLong) return integer(false);
  if (type.kind == CXType_Float) return ElementType::f32;
  if (type.kind == CXType_Double) return ElementType::f64;
  if (type.kind == CXType_Half || type.kind == CXType_Float16) return ElementType::f16;
  if (type.kind == CXType_BFloat16) return ElementType::bf16;
  if (type.kind == CXType_Enum) {
    return element_type_of(clang.getCanonicalType(clang.getEnumDeclIntegerType(clang.getTypeDeclaration(type))));
  }
  if (type.kind != CXType_Record) return std::nullopt;
  const std::string name = Cursor(clang.getTypeDeclaration(type)).name();
  if (name == "__half") return ElementType::f16;
  if (name == "__nv_bfloat16" || name == "__hip_bfloat16" || name == "hip_bfloat16") return ElementType::bf16;
  return std::nullopt;
}

std::string type_name(CXType type) {
  const LibClang& clang = libclang();
  type = clang.getCanonicalType(type);
  if (type.kind == CXType_Invalid) return "";
  if (type.kind == CXType_ExtVector) {
    if (const auto lane = element_type_of(clang.getCanonicalType(clang.getElementType(type)))) {
      return fmt::format("{}{}", vector_element_names.at(static_cast<std::size_t>(*lane)), clang.getNumElements(type));
    }
  }
  std::string name = take_string(clang.getTypeSpelling(clang.getUnqualifiedType(type)));
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (auto at = name.find(unnamed); at != std::string::npos; at = name.find(unnamed)) name.erase(at, unnamed.size());
  return name;
}

SourceType layout_of(CXType type) { return LayoutReader().read(type); }

std::vector<CXType> nameable_structs_of(const Cursor& kernel) {
  const LibClang& clang = libclang();
  std::vector<CXType> types;
  for (const Cursor& parameter : kernel.arguments()) {
    CXType type = parameter.type();
    if (type.kind == CXType_Pointer) type = clang.getPointeeType(type);
    type = clang.getUnqualifiedType(type);
    if (type.kind != CXType_Record || clang.Type_getSizeOf(type) <= 0) continue;
    const Cursor declaration = clang.getTypeDeclaration(type);
    const Cursor scope = declaration.parent();
    // A lambda's type and an unnamed one are spelled with their place, in parentheses.
    const bool has_name = type_name(type).find('(') == std::string::npos;
    if (has_name && !declaration.in_system_header() && !scope.is_class() && !scope.is_function()) types.push_back(type);
  }
  return types;
}

std::vector<std::string> layout_facts_of(CXType type, const std::string& spelling, Language language) {
  const LibClang& clang = libclang();
  type = clang.getCanonicalType(type);
  if (clang.Type_getSizeOf(type) <= 0) return {};
  std::vector<std::string> facts = {fmt::format("sizeof({}) == {}", spelling, clang.Type_getSizeOf(type))};
  // A vendor's types, such as float4, have other members under each compiler.
  if (type.kind != CXType_Record || Cursor(clang.getTypeDeclaration(type)).in_system_header()) return facts;
  // An offset is a constant only in a plain struct, and a macro cannot take a name with a comma in it.
  const bool has_offsets = clang.isPODType(type) != 0 && spelling.find(',') == std::string::npos;
  for (const Cursor& field : fields_of(type)) {
    const bool is_public = language == Language::opencl || clang.getCXXAccessSpecifier(field) == CX_CXXPublic;
    const long long size = clang.Type_getSizeOf(field.type());
    if (!is_public || !is_identifier(field.name()) || clang.getFieldDeclBitWidth(field) >= 0 || size <= 0) continue;
    facts.push_back(fmt::format("sizeof((({}*)0)->{}) == {}", spelling, field.name(), size));
    if (has_offsets) {
      facts.push_back(fmt::format("WARPFIT_OFFSET({}, {}) == {}", spelling, field.name(),
                                  clang.Cursor_getOffsetOfField(field) / 8));
    }
  }
  return facts;
}

bool is_local_memory(CXType type) { return address_space_of(type) == SourceType::AddressSpace::local; }

bool is_device_variable(const Cursor& declaration) {
  return declaration.kind() == CXCursor_VarDecl && !declaration.parent().is_function() &&
         !declaration.child(CXCursor_CUDASharedAttr) &&
         (declaration.child(CXCursor_CUDADeviceAttr) || declaration.child(CXCursor_CUDAConstantAttr));
}

DeviceVariable device_variable(const Cursor& declaration) {
  const Cursor initializer = libclang().Cursor_getVarDeclInitializer(declaration);
  // A struct without one is still given a call of its default constructor.
  const bool is_default = initializer.kind() == CXCursor_CallExpr && initializer.arguments().empty();
  return {.name = declaration.qualified_name(),
          .type = layout_of(libclang().getCursorType(declaration)),
          .is_constant_memory = declaration.child(CXCursor_CUDAConstantAttr).has_value(),
          .has_initializer = !initializer.is_null() && !is_default};
}

KernelSignature signature_of(const Cursor& kernel, bool with_variables) {
  KernelSignature signature{.place = kernel.place()};
  for (const Cursor& parameter : kernel.arguments()) {
    signature.arguments.push_back(
        {parameter.name(), LayoutReader().read_parameter(libclang().getCursorType(parameter))});
  }
  CursorSet seen;
  if (with_variables) collect_variables(kernel, seen, signature.variables);
  return signature;
}

}  // namespace warpfit::frontend
