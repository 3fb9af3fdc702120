// The PTX in a cubin has lost its .loc directives. But one DWARF table maps machine code to source
// lines and another maps it to PTX lines, so joining them on the address gives the lines back.
#include "runtime/sim/ptx/cubin.h"

enum {
  DW_LNS_EXTENDED = 0,
  DW_LNS_COPY = 1,
  DW_LNS_ADVANCE_PC = 2,
  DW_LNS_ADVANCE_LINE = 3,
  DW_LNS_CONST_ADD_PC = 8,
  DW_LNS_FIXED_ADVANCE_PC = 9,
  DW_LNE_END_SEQUENCE = 1,
};

// Both tables have one sequence for each kernel, in the same order and each from address 0. So the
// sequence's number goes in the high half of the address.
typedef struct {
  uint64_t address;
  uint64_t line;
} Row;

typedef struct {
  ARRAY(Row) rows;
  Row row;
} Table;

static uint64_t take_leb128(Bytes *bytes, bool is_signed) {
  uint64_t value = 0;
  int shift = 0;
  for (uint32_t byte = 0x80; byte & 0x80 && shift < 63; shift += 7) {
    byte = take_bytes(bytes, 1);
    value |= (uint64_t)(byte & 0x7f) << shift;
  }
  return is_signed ? (uint64_t)sign_extend(value, shift) : value;
}

static void read_unit(Arena *arena, Bytes unit, Table *table) {
  take_bytes(&unit, 2); // The version.
  Bytes header = take_part(&unit, take_bytes(&unit, 4));
  uint64_t step = take_bytes(&header, 1);
  take_bytes(&header, 1); // Whether rows start as statements.
  uint64_t line_base = (uint64_t)sign_extend(take_bytes(&header, 1), 8);
  uint32_t line_range = take_bytes(&header, 1), first_special = take_bytes(&header, 1);
  Bytes operand_counts = take_part(&header, first_special - 1);
  if (!line_range || operand_counts.end - operand_counts.next != first_special - 1) return;

  Row *row = &table->row;
  while (unit.next < unit.end) {
    uint32_t opcode = take_bytes(&unit, 1);
    if (opcode >= first_special) {
      row->address += (opcode - first_special) / line_range * step;
      row->line += line_base + (opcode - first_special) % line_range;
      opcode = DW_LNS_COPY;
    }
    switch (opcode) {
    case DW_LNS_COPY: ARRAY_PUSH(arena, table->rows, *row); break;
    case DW_LNS_ADVANCE_PC: row->address += take_leb128(&unit, false) * step; break;
    case DW_LNS_ADVANCE_LINE: row->line += take_leb128(&unit, true); break;
    case DW_LNS_CONST_ADD_PC: row->address += (255 - first_special) / line_range * step; break;
    case DW_LNS_FIXED_ADVANCE_PC: row->address += take_bytes(&unit, 2); break;
    case DW_LNS_EXTENDED: {
      Bytes extended = take_part(&unit, take_leb128(&unit, false));
      if (take_bytes(&extended, 1) == DW_LNE_END_SEQUENCE)
        *row = (Row){((row->address >> 32) + 1) << 32, 1};
      break;
    }
    default:
      for (int i = 0; i < operand_counts.next[opcode - 1]; i++) take_leb128(&unit, false);
    }
  }
}

static Table read_table(Arena *arena, Bytes section) {
  Table table = {.row.line = 1};
  while (section.next < section.end)
    read_unit(arena, take_part(&section, take_bytes(&section, 4)), &table);
  return table;
}

void assign_source_lines(Arena *scratch, Bytes source_table, Bytes ptx_table, Program *program) {
  Table source = read_table(scratch, source_table), ptx = read_table(scratch, ptx_table);
  int line_count = 1;
  ARRAY_EACH (kernel, program->kernels)
    ARRAY_EACH (in, kernel->code)
      if (line_count <= in->ptx_line) line_count = in->ptx_line + 1;

  int *source_lines = NEW_ARRAY(scratch, int, line_count), passed = 0;
  ARRAY_EACH (row, ptx.rows) {
    while (passed < source.rows.count && source.rows.items[passed].address <= row->address)
      passed++;
    if (passed && row->line < (uint64_t)line_count)
      source_lines[row->line] = (int)source.rows.items[passed - 1].line;
  }
  // An instruction that ptxas merged into another takes the line of the one before it.
  for (int line = 1; line < line_count; line++)
    if (!source_lines[line]) source_lines[line] = source_lines[line - 1];
  ARRAY_EACH (kernel, program->kernels)
    ARRAY_EACH (in, kernel->code) in->source_line = source_lines[in->ptx_line];
}
