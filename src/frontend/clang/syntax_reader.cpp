#include "frontend/clang/syntax_reader.hpp"

#include <algorithm>

#include "frontend/clang/layouts.hpp"

namespace warpfit::frontend {
namespace {

using NodeKind = SyntaxNode::Kind;

// What lies deeper is left out, so that a generated expression cannot overflow the stack of whoever walks the tree.
constexpr int deepest_syntax = 200;
constexpr unsigned longest_builtin_text = 24;

std::size_t bytes_of(CXType type) {
  if (type.kind == CXType_Invalid || type.kind == CXType_Unexposed || type.kind == CXType_Dependent ||
      type.kind == CXType_Overload || type.kind == CXType_Void) {
    return 0;
  }
  return static_cast<std::size_t>(std::max(libclang().Type_getSizeOf(type), 0LL));
}

SyntaxNode typed_node(CXType type) {
  const LibClang& clang = libclang();
  if (type.kind == CXType_LValueReference || type.kind == CXType_RValueReference) type = clang.getPointeeType(type);
  SyntaxNode node{.size = bytes_of(type)};
  if (const auto element = element_type_of(type)) {
    node.type = is_floating(*element) ? SyntaxNode::Type::floating : SyntaxNode::Type::integer;
  } else if (type.kind == CXType_Pointer) {
    node.type = SyntaxNode::Type::pointer;
    node.element_size = bytes_of(clang.getPointeeType(type));
  } else if (type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray) {
    node.type = SyntaxNode::Type::array;
    node.element_size = bytes_of(clang.getElementType(type));
  } else if (type.kind == CXType_Record || type.kind == CXType_ExtVector) {
    node.type = SyntaxNode::Type::record;
  }
  return node;
}

std::vector<Cursor> code_children(const Cursor& cursor) {
  std::vector<Cursor> children = cursor.children();
  std::erase_if(children, [](const Cursor& child) {
    return !child.is_expression() && libclang().isStatement(child.kind()) == 0;
  });
  return children;
}

FileSpan spelling_of(const Cursor& cursor) {
  FileSpan span;
  libclang().getSpellingLocation(libclang().getCursorLocation(cursor), &span.file, nullptr, nullptr, &span.begin);
  span.end = span.begin;
  return span;
}

bool is_thread_variable(const std::string& name) {
  return name == "threadIdx" || name == "blockIdx" || name == "blockDim" || name == "gridDim";
}

SyntaxNode builtin_node(std::string name) {
  return {.kind = NodeKind::builtin, .type = SyntaxNode::Type::integer, .size = 4, .text = std::move(name)};
}

// The first name in an expression that refers to a function, or to the first of a set of overloads.
std::optional<Cursor> function_named_by(const Cursor& expression) {
  Cursor named = expression.referenced();
  if (named.kind() == CXCursor_OverloadedDeclRef) named = libclang().getOverloadedDecl(named, 0);
  if (named.is_function()) return named;
  for (const Cursor& child : expression.children()) {
    if (const auto found = function_named_by(child)) return found;
  }
  return std::nullopt;
}

}  // namespace

int SyntaxReader::add_function(const Cursor& function) {
  const Cursor defined = function.definition();
  if (const auto known = function_ids_.find(defined); known != function_ids_.end()) return known->second;
  if (!defined.is_function() || defined.in_system_header() || !defined.child(CXCursor_CompoundStmt)) return -1;
  functions_.push_back(defined);
  survey_.functions.emplace_back();
  return function_ids_[defined] = static_cast<int>(functions_.size()) - 1;
}

void SyntaxReader::read_bodies() {
  for (std::size_t id = 0; id < functions_.size(); ++id) {
    const Cursor cursor = functions_[id];
    SurveyedFunction function{.name = cursor.qualified_name()};
    function.is_method = cursor.parent().is_class() && libclang().CXXMethod_isStatic(cursor) == 0;
    function.returns_reference = libclang().getResultType(cursor.type()).kind == CXType_LValueReference;
    for (const Cursor& part : cursor.children()) {
      if (part.kind() == CXCursor_ParmDecl) function.parameters.push_back(add_variable(part));
      if (part.kind() == CXCursor_CompoundStmt) function.body = read(part);
    }
    std::set<std::string> words;
    note_words(cursor, words);
    std::ranges::copy_if(words, std::back_inserter(function.macros),
                         [&](const auto& word) { return macros_.defines(word); });
    survey_.functions[id] = std::move(function);
  }
}

void SyntaxReader::note_words(const Cursor& cursor, std::set<std::string>& words) const {
  CursorSet constants;
  for (std::vector<Cursor> pending = {cursor}; !pending.empty();) {
    const Cursor next = pending.back();
    pending.pop_back();
    for (Token& token : unit_.tokens(next.span())) words.insert(std::move(token.text));
    next.each_descendant([&](Cursor use) {
      if (use.kind() != CXCursor_DeclRefExpr) return;
      const Cursor used = use.referenced();
      const bool is_outside = used.kind() == CXCursor_VarDecl && !next.span().contains(used.span());
      if (is_outside && !used.in_system_header() && constants.insert(used).second) pending.push_back(used);
    });
  }
  macros_.expand(words);
}

int SyntaxReader::add_variable(const Cursor& variable) {
  using Storage = SurveyedVariable::Storage;
  const auto [known, is_new] = variable_ids_.emplace(variable, static_cast<int>(survey_.variables.size()));
  const int id = known->second;
  if (!is_new) return id;
  survey_.variables.emplace_back();
  const CXType type = variable.type();
  SurveyedVariable found{.name = variable.name(),
                         .is_reference = type.kind == CXType_LValueReference || type.kind == CXType_RValueReference,
                         .size = bytes_of(type)};
  if (variable.child(CXCursor_CUDASharedAttr) || (variable.kind() == CXCursor_VarDecl && is_local_memory(type))) {
    found.storage = type.kind == CXType_IncompleteArray ? Storage::dynamic_shared : Storage::shared;
    std::set<std::string> words;
    note_words(variable, words);
    found.names.assign(words.begin(), words.end());
  } else if (type.kind == CXType_Pointer && is_local_memory(libclang().getPointeeType(type))) {
    found.storage = Storage::shared_pointer;
  } else if (is_device_variable(variable)) {
    found.storage = Storage::device;
    found.name = variable.qualified_name();
  } else if (variable.kind() == CXCursor_VarDecl && !variable.parent().is_function()) {
    found.storage = Storage::host_global;
  }
  if (const Cursor value = libclang().Cursor_getVarDeclInitializer(variable);
      !value.is_null() && (found.storage == Storage::host_global || found.storage == Storage::device)) {
    found.initializer.push_back(read(value));
  }
  survey_.variables[id] = std::move(found);
  return id;
}

SyntaxNode SyntaxReader::read(const Cursor& cursor) {
  if (depth_ >= deepest_syntax) return {};
  ++depth_;
  SyntaxNode node = cursor.is_expression() ? read_expression(cursor) : read_with_declarations(cursor);
  --depth_;
  return node;
}

void SyntaxReader::read_children(const std::vector<Cursor>& cursors, SyntaxNode& node) {
  for (const Cursor& cursor : cursors) node.children.push_back(read(cursor));
}

SyntaxNode SyntaxReader::read_declaration(const Cursor& variable) {
  // A structured binding. Which of its names gets which part of the value is not told.
  if (variable.kind() != CXCursor_VarDecl) {
    SyntaxNode binding;
    read_children(code_children(variable), binding);
    return binding;
  }
  SyntaxNode declaration = typed_node(variable.type());
  declaration.kind = NodeKind::declaration;
  declaration.id = add_variable(variable);
  const Cursor value = libclang().Cursor_getVarDeclInitializer(variable);
  if (!value.is_null()) declaration.children.push_back(read(value));
  return declaration;
}

// The variable of `if (int odd = i & 1)` becomes a declaration before the statement.
SyntaxNode SyntaxReader::read_with_declarations(const Cursor& statement) {
  SyntaxNode block{.kind = NodeKind::block};
  for (const Cursor& part : statement.children()) {
    const bool is_binding = part.kind() == CXCursor_UnexposedDecl;
    if (part.kind() == CXCursor_VarDecl || is_binding) block.children.push_back(read_declaration(part));
  }
  if (statement.kind() == CXCursor_DeclStmt) return block;
  if (block.children.empty()) return read_statement(statement);
  block.children.push_back(read_statement(statement));
  return block;
}

SyntaxNode SyntaxReader::read_statement(const Cursor& cursor) {
  SyntaxNode node{.kind = NodeKind::block};
  switch (cursor.kind()) {
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
      return read_loop(cursor);
    case CXCursor_IfStmt:
      node.kind = NodeKind::branch;
      break;
    case CXCursor_ReturnStmt:
      node = {.kind = NodeKind::exit, .text = "return"};
      break;
    case CXCursor_BreakStmt:
      return {.kind = NodeKind::exit, .text = "break"};
    case CXCursor_ContinueStmt:
      return {.kind = NodeKind::exit, .text = "continue"};
    case CXCursor_SwitchStmt:
      node = {.text = "switch"};
      break;
    case CXCursor_GCCAsmStmt:
      node = {.kind = NodeKind::call, .text = "asm"};
      break;
    default:
      break;
  }
  read_children(code_children(cursor), node);
  const bool is_plain_branch =
      node.children.size() >= 2 && node.children.size() <= 3 && node.children[0].kind != NodeKind::block;
  if (node.kind == NodeKind::branch && !is_plain_branch) node.kind = NodeKind::other;
  return node;
}

SyntaxNode SyntaxReader::read_loop(const Cursor& cursor) {
  SyntaxNode loop{.kind = NodeKind::loop};
  loop.children.resize(4, {.kind = NodeKind::block});
  std::vector<Cursor> parts = code_children(cursor);
  if (parts.empty()) return loop;
  if (cursor.kind() == CXCursor_DoStmt) std::ranges::reverse(parts);
  loop.children[3] = read(parts.back());
  parts.pop_back();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    SyntaxNode part = read(parts[i]);
    // libclang skips the parts that a `for` leaves out, so the others are told by their form.
    const bool starts = i == 0 && (part.kind == NodeKind::block || part.text == "=" || part.text == ",");
    const bool steps = part.text.ends_with("++") || part.text.ends_with("--") || part.text == "," ||
                       (part.kind == NodeKind::binary && part.text.ends_with('=') && part.text != "<=" &&
                        part.text != ">=" && part.text != "!=" && part.text != "==");
    std::size_t position = starts ? 0 : steps ? 2 : 1;
    if (parts.size() == 3) position = i;
    loop.children[cursor.kind() == CXCursor_ForStmt ? position : 1] = std::move(part);
  }
  if (cursor.kind() != CXCursor_DoStmt) return loop;
  // The `do { ... } while (0)` of a macro is no loop, but a `break` leaves it as it does a switch.
  const bool runs_once = parts.size() == 1 && parts[0].constant_value() == 0.0;
  return runs_once ? SyntaxNode{.text = "switch", .children = {loop.children[3]}} : loop;
}

SyntaxNode SyntaxReader::read_expression(const Cursor& cursor) {
  const LibClang& clang = libclang();
  SyntaxNode node = typed_node(cursor.type());
  const std::vector<Cursor> children = code_children(cursor);
  switch (cursor.kind()) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_UnaryExpr:
      if (const auto value = cursor.constant_value()) {
        node.kind = NodeKind::constant;
        node.value = *value;
        node.text = macros_.owner_of(spelling_of(cursor));
      }
      return node;
    case CXCursor_DeclRefExpr:
      return read_name(cursor, std::move(node));
    case CXCursor_MemberRefExpr:
      return read_member(cursor, std::move(node));
    case CXCursor_CallExpr:
      return read_call(cursor, std::move(node));
    case CXCursor_CXXThisExpr:
      node.kind = NodeKind::self;
      return node;
    case CXCursor_ArraySubscriptExpr:
      node.kind = NodeKind::subscript;
      break;
    case CXCursor_UnaryOperator: {
      const CXUnaryOperatorKind operation = clang.getCursorUnaryOperatorKind(cursor);
      const bool is_postfix = operation == CXUnaryOperator_PostInc || operation == CXUnaryOperator_PostDec;
      node.kind = NodeKind::unary;
      node.text = (is_postfix ? "x" : "") + take_string(clang.getUnaryOperatorKindSpelling(operation));
      break;
    }
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
      node.kind = NodeKind::binary;
      node.text = take_string(clang.getBinaryOperatorKindSpelling(clang.getCursorBinaryOperatorKind(cursor)));
      break;
    case CXCursor_ConditionalOperator:
      node.kind = NodeKind::conditional;
      break;
    case CXCursor_InitListExpr:
      node.kind = NodeKind::construct;
      break;
    case CXCursor_LambdaExpr:
      node.text = "lambda";
      break;
    case CXCursor_ParenExpr:
    case CXCursor_UnexposedExpr:
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXFunctionalCastExpr: {
      if (children.empty()) break;
      if (children.size() > 1 && cursor.kind() == CXCursor_UnexposedExpr) {
        // Clang's threadIdx.x is a property, which is given both as written and as a call.
        SyntaxNode first = read(children.front());
        if (first.kind == NodeKind::builtin) return first;
        node.children.push_back(std::move(first));
        read_children({children.begin() + 1, children.end()}, node);
        return node;
      }
      SyntaxNode inner = read(children.back());
      const bool decays = inner.type == SyntaxNode::Type::array && node.element_size == inner.element_size;
      if (decays || (inner.type == node.type && inner.element_size == node.element_size) ||
          inner.kind == NodeKind::builtin)
        return inner;
      node.kind = NodeKind::cast;
      node.children.push_back(std::move(inner));
      return node;
    }
    default:
      break;
  }
  read_children(children, node);
  const std::size_t operands = node.kind == NodeKind::unary ? 1 : node.kind == NodeKind::conditional ? 3 : 2;
  if (node.kind != NodeKind::construct && node.children.size() != operands) node.kind = NodeKind::other;
  return node;
}

SyntaxNode SyntaxReader::read_name(const Cursor& cursor, SyntaxNode node) {
  const Cursor named = cursor.referenced().definition();
  if (const auto function = function_named_by(cursor)) {
    add_function(*function);
    return node;
  }
  const bool is_variable = named.kind() == CXCursor_VarDecl || named.kind() == CXCursor_ParmDecl;
  node.text = named.name();
  if (is_variable && !named.in_system_header()) {
    node.kind = NodeKind::variable;
    node.id = add_variable(named);
  } else if (const auto value = cursor.constant_value()) {
    node.kind = NodeKind::constant;
    node.value = *value;
    // In an instance, a template parameter refers to nothing, but is still spelled by its name.
    const std::vector<Token> spelled = unit_.tokens(spelling_of(cursor));
    node.text = is_variable || spelled.empty() ? "" : spelled.front().text;
  }
  return node;
}

SyntaxNode SyntaxReader::read_member(const Cursor& cursor, SyntaxNode node) {
  const Cursor field = cursor.referenced();
  if (field.kind() == CXCursor_VarDecl) return read_name(cursor, std::move(node));
  const std::vector<Cursor> children = code_children(cursor);
  SyntaxNode object =
      children.empty() ? SyntaxNode{.kind = NodeKind::self, .type = SyntaxNode::Type::pointer} : read(children.front());
  node.text = cursor.name();
  if (object.kind == NodeKind::other && is_thread_variable(object.text)) {
    // With the vendor's headers these members are properties, which libclang does not name. It points at the object.
    FileSpan written = spelling_of(cursor);
    written.end = std::min<unsigned>(written.begin + longest_builtin_text, unit_.text(written.file).size());
    for (const Token& token : unit_.tokens(written)) {
      if (node.text.empty() && (token.text == "x" || token.text == "y" || token.text == "z")) node.text = token.text;
    }
    if (node.text.size() != 1) return {};
    return builtin_node(object.text + "." + node.text);
  }
  if (node.text.empty()) return object;  // An unnamed struct or union.
  node.kind = NodeKind::member;
  if (field.kind() == CXCursor_FieldDecl) {
    node.value = static_cast<double>(std::max(libclang().Cursor_getOffsetOfField(field), 0LL)) / 8;
  }
  node.children.push_back(std::move(object));
  return node;
}

SyntaxNode SyntaxReader::read_call(const Cursor& cursor, SyntaxNode node) {
  const std::vector<Cursor> children = code_children(cursor);
  std::vector<Cursor> arguments = cursor.arguments();
  std::optional<Cursor> callee = cursor.referenced();
  if (!callee->is_function()) callee = children.empty() ? std::nullopt : function_named_by(children.front());
  if (callee && callee->kind() == CXCursor_Constructor) {
    node.kind = NodeKind::construct;
    read_children(arguments, node);
    // A copy is the value that it copies.
    const bool copies = arguments.size() == 1 && type_name(arguments[0].type()) == type_name(cursor.type());
    return copies ? std::move(node.children.front()) : std::move(node);
  }
  if (callee && callee->kind() == CXCursor_ConversionFunction && !children.empty()) {
    // Clang's threadIdx has a type of its own, which becomes a uint3 or a dim3 through a conversion.
    const std::vector<Cursor> object = code_children(children.front());
    if (const std::string name = object.empty() ? "" : read(object.front()).text; is_thread_variable(name)) {
      node.kind = NodeKind::construct;
      for (const char* axis : {".x", ".y", ".z"}) node.children.push_back(builtin_node(name + axis));
      return node;
    }
  }
  node.kind = NodeKind::call;
  node.text = callee ? callee->name() : "";
  // The size and rank of a co-operative group mean nothing without the kind of group.
  if (node.text == "thread_rank" || node.text == "size") node.text.insert(0, callee->parent().name() + "::");
  if (node.text == "sync" &&
      (arguments.empty() ? callee->parent().name() : type_name(arguments[0].type())).ends_with("grid_group"))
    node.text = "grid_group::sync";
  node.id = callee ? add_function(*callee) : -1;
  if (callee && is_kernel(*callee) && children.size() > arguments.size() + 1) {
    node.kind = NodeKind::launch;
    node.text = callee->qualified_name();
    // The <<<...>>> is a call of its own, which follows the kernel's name.
    read_children(children[1].arguments(), node);
    node.children.resize(3);
  } else if (callee && callee->parent().is_class() && libclang().CXXMethod_isStatic(*callee) == 0 &&
             !children.empty() && children.front().kind() == CXCursor_MemberRefExpr &&
             children.size() > arguments.size() &&
             (arguments.empty() || !(children.front().span().begin == arguments.front().span().begin &&
                                     node.text.starts_with("operator")))) {
    SyntaxNode method = read(children.front());
    if (method.kind == NodeKind::builtin) return method;
    node.children.push_back(method.children.empty() ? SyntaxNode() : std::move(method.children.front()));
  }
  if (node.id < 0 && node.kind == NodeKind::call && node.type == SyntaxNode::Type::integer) {
    if (const auto value = cursor.constant_value())
      return {.kind = NodeKind::constant, .type = node.type, .size = node.size, .value = *value};
  }
  for (const Cursor& argument : arguments) {
    // Only an argument that binds to a reference is passed with no conversion around it.
    const bool is_element = argument.kind() == CXCursor_ArraySubscriptExpr || argument.kind() == CXCursor_MemberRefExpr;
    const bool may_change = is_element && callee && node.id < 0 && node.kind == NodeKind::call &&
                            node.text != "operator=" && libclang().isConstQualifiedType(argument.type()) == 0;
    node.children.push_back(may_change ? SyntaxNode{.text = "reference", .children = {read(argument)}}
                                       : read(argument));
  }
  return node;
}

}  // namespace warpfit::frontend
