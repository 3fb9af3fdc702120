// The top level of a module: its header, variables, functions and kernels. Kernels are decoded
// last, since one may call a function that is defined below it.
#include <stdlib.h>

#include "runtime/sim/ptx/parser.h"

enum { ASSUMED_REGISTERS = 32 }; // Only ptxas knows, and PTX text has not been through it.

static void parse_initial_value(Parser *parser, const Symbol *variable, char *contents) {
  uint32_t element_bytes = (uint32_t)(variable->type->bits / 8 * variable->type->count);
  uint32_t offset = 0;
  do {
    while (accept(parser, "{")) continue;
    uint64_t bits;
    if (at_number(parser)) {
      bits = parse_literal(parser, variable->type);
    } else {
      bool is_wrapped = accept(parser, "generic") && accept(parser, "(");
      const Symbol *other = look_up(parser->scope, next_token(parser));
      if (!other || !other->address) parse_error(parser, "expected a variable in device memory");
      if (is_wrapped) expect(parser, ")");
      bits = other->address + (accept(parser, "+") ? parse_literal(parser, NULL) : 0);
    }
    if (offset + element_bytes > variable->bytes) parse_error(parser, "too many initial values");
    memcpy(contents + offset, &bits, element_bytes);
    offset += element_bytes;
    while (accept(parser, "}")) continue;
  } while (accept(parser, ","));
}

static void parse_device_variable(Parser *parser, Space space) {
  Symbol *variable = parse_variable(parser, space);
  char *contents = arena_alloc(parser->scratch, variable->bytes);
  if (accept(parser, "=")) parse_initial_value(parser, variable, contents);
  expect(parser, ";");
  if (space == SPACE_CONST) place_after(parser, &parser->program->constant_bytes, variable);
  const Target *target = parser->target;
  variable->address = target->place_variable(target->context, contents, variable->bytes);
  if (!variable->address) parse_error(parser, "no room for '%s'", variable->declaration->text);
}

// Skips to the end of a declaration, and returns whether it had a body.
static bool skip_definition(Parser *parser) {
  while (!accept(parser, "{")) {
    if (accept(parser, ".pragma"))
      skip_past(parser, ";");
    else if (*next_token(parser) == ';')
      return false;
  }
  for (int depth = 1; depth > 0;) {
    char mark = *next_token(parser);
    depth += (mark == '{') - (mark == '}');
  }
  return true;
}

static void note_function(Parser *parser) {
  Symbol function = {SYMBOL_FUNCTION, .declaration = parser->token};
  if (accept(parser, "(")) skip_past(parser, ")");
  const char *name = next_token(parser);
  if (skip_definition(parser))
    declare(parser, name, arena_copy(parser->scratch, &function, sizeof function));
}

static Dim3 parse_dim3(Parser *parser) {
  Dim3 size = {parse_count(parser), 1, 1};
  if (accept(parser, ",")) size.y = parse_count(parser);
  if (accept(parser, ",")) size.z = parse_count(parser);
  return size;
}

static void parse_kernel_directives(Parser *parser, Kernel *kernel) {
  while (!at(parser, "{")) {
    if (accept(parser, ".maxntid"))
      kernel->max_block = parse_dim3(parser);
    else if (accept(parser, ".reqntid"))
      kernel->required_block = parse_dim3(parser);
    else if (accept(parser, ".reqnctapercluster"))
      kernel->required_cluster = parse_dim3(parser);
    else if (accept(parser, ".explicitcluster"))
      kernel->needs_cluster = true;
    else if (accept(parser, ".minnctapersm") || accept(parser, ".maxnreg"))
      parse_count(parser);
    else if (accept(parser, ".pragma"))
      skip_past(parser, ";");
    else
      parse_error(parser, "unknown directive '%s'", parser->token->text);
  }
}

static void parse_kernel(Parser *parser) {
  const char *name = next_token(parser);
  Kernel kernel = {arena_string(parser->arena, name, strlen(name)), .registers = ASSUMED_REGISTERS};
  parser->kernel = &kernel;
  parser->fixed_slots = parser->shared_addresses = (Map){0};
  parser->frame_top = parser->source_line = 0;
  parser->carry_slot = new_slot(parser);
  open_scope(parser, parser->module);
  if (accept(parser, "(") && !accept(parser, ")")) {
    do {
      expect(parser, ".param");
      Symbol *parameter = parse_variable(parser, SPACE_PARAM);
      parameter->address = place_after(parser, &kernel.parameter_bytes, parameter);
      ARRAY_PUSH(parser->arena, kernel.parameters,
                 (Extent){(uint32_t)parameter->address, parameter->bytes});
    } while (accept(parser, ","));
    expect(parser, ")");
  }
  parse_kernel_directives(parser, &kernel);
  parse_kernel_body(parser);
  flow_finish(parser->scratch, &kernel);
  ARRAY_PUSH(parser->arena, parser->program->kernels, kernel);
}

static void parse_header(Parser *parser) {
  char *end;
  expect(parser, ".version");
  uint8_t major = (uint8_t)strtol(next_token(parser), &end, 10);
  parser->program->version = 10 * major + (*end == '.' ? end[1] - '0' : 0);
  expect(parser, ".target");
  const char *target = next_token(parser);
  if (strncmp(target, "sm_", 3) != 0) parse_error(parser, "unknown target '%s'", target);
  parser->program->target = (uint16_t)strtol(target + 3, &end, 10);
  parser->program->target_is_exact = *end == 'a';
  while (accept(parser, ",")) next_token(parser);
  expect(parser, ".address_size");
  expect(parser, "64");
}

static void parse_module(Parser *parser) {
  ARRAY(const Token *) kernels = {0};
  open_scope(parser, NULL);
  parser->module = parser->scope;
  parse_header(parser);
  while (!at(parser, "")) {
    if (accept(parser, ".visible") || accept(parser, ".weak")) continue;
    bool is_extern = accept(parser, ".extern");
    if (accept(parser, ".entry")) {
      const Token *start = parser->token;
      if (skip_definition(parser)) ARRAY_PUSH(parser->scratch, kernels, start);
    } else if (accept(parser, ".shared")) {
      parse_variable(parser, SPACE_SHARED)->is_extern = is_extern;
      expect(parser, ";");
    } else if (accept(parser, ".func"))
      note_function(parser);
    else if (accept(parser, ".global"))
      parse_device_variable(parser, SPACE_GLOBAL);
    else if (accept(parser, ".const"))
      parse_device_variable(parser, SPACE_CONST);
    else if (accept(parser, ".file"))
      skip_line(parser);
    else if (accept(parser, ".section"))
      skip_definition(parser);
    else if (accept(parser, ".pragma"))
      skip_past(parser, ";");
    else
      parse_error(parser, "unknown directive '%s'", parser->token->text);
  }
  ARRAY_EACH (start, kernels) {
    parser->token = *start;
    parse_kernel(parser);
  }
}

static bool try_parse(Parser *parser) {
  if (setjmp(parser->escape)) return false;
  parse_module(parser);
  return true;
}

bool ptx_parse(Arena *arena, const char *text, const Target *target, Program *program,
               char error[MESSAGE_BYTES]) {
  Arena *scratch = arena_child(arena);
  Parser parser = {arena, scratch, target, program, lex(scratch, text), .error = error};
  bool parsed = try_parse(&parser);
  arena_free(scratch);
  return parsed;
}
