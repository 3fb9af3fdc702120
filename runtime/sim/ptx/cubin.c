// The sections of a cubin that the simulator reads: its PTX, its line tables, each kernel's shared
// memory, and .nv.info, a list of tagged records about the symbols.
#include "runtime/sim/ptx/cubin.h"

#include <elf.h>

enum { INFO_SIZED_RECORD = 4, INFO_STACK_BYTES = 0x12, INFO_REGISTERS = 0x2f };
enum { RESERVED_SHARED_BYTES = 1024 }; // The system's, which sm_90 and later put in the section.

bool is_cubin(const void *image) { return strncmp(image, ELFMAG, SELFMAG) == 0; }

// Headers are copied out because the image need not be aligned.
static Elf64_Ehdr file_header(const void *image) {
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  return header;
}

static Elf64_Shdr section_at(const char *image, size_t index) {
  Elf64_Shdr section;
  memcpy(&section, image + file_header(image).e_shoff + index * sizeof section, sizeof section);
  return section;
}

// Zeroed if there is none.
static Elf64_Shdr section_named(const char *image, const char *name) {
  Elf64_Ehdr header = file_header(image);
  const char *names = image + section_at(image, header.e_shstrndx).sh_offset;
  for (size_t i = 0; i < header.e_shnum; i++)
    if (strcmp(names + section_at(image, i).sh_name, name) == 0) return section_at(image, i);
  return (Elf64_Shdr){0};
}

static Bytes contents(const void *image, const char *name) {
  Elf64_Shdr section = section_named(image, name);
  const uint8_t *start = (const uint8_t *)image + section.sh_offset;
  return (Bytes){start, start + section.sh_size};
}

const char *cubin_ptx(Arena *arena, const void *image) {
  if (file_header(image).e_machine != EM_CUDA) return NULL;
  Bytes lines = contents(image, ".nv_debug_ptx_txt");
  size_t length = (size_t)(lines.end - lines.next);
  char *text = arena_string(arena, (const char *)lines.next, length);
  for (size_t i = 0; i < length; i++)
    if (!text[i]) text[i] = '\n';
  return length ? text : NULL;
}

static Kernel *kernel_of_symbol(const char *image, Program *program, uint32_t index) {
  Elf64_Shdr table = section_named(image, ".symtab");
  Elf64_Sym symbol;
  if (index >= table.sh_size / sizeof symbol) return NULL;
  memcpy(&symbol, image + table.sh_offset + index * sizeof symbol, sizeof symbol);
  const char *name = image + section_at(image, table.sh_link).sh_offset + symbol.st_name;
  ARRAY_EACH (kernel, program->kernels)
    if (strcmp(kernel->name, name) == 0) return kernel;
  return NULL;
}

static void read_info(const void *image, Program *program) {
  for (Bytes info = contents(image, ".nv.info"); info.next < info.end;) {
    uint32_t format = take_bytes(&info, 1), tag = take_bytes(&info, 1), size = take_bytes(&info, 2);
    if (format != INFO_SIZED_RECORD) continue;
    Bytes record = take_part(&info, size);
    if (tag != INFO_REGISTERS && tag != INFO_STACK_BYTES) continue;
    Kernel *kernel = kernel_of_symbol(image, program, take_bytes(&record, 4));
    int value = (int)take_bytes(&record, 4);
    if (kernel) *(tag == INFO_REGISTERS ? &kernel->registers : &kernel->local_bytes) = value;
  }
}

void cubin_annotate(Arena *scratch, const void *image, Program *program) {
  read_info(image, program);
  ARRAY_EACH (kernel, program->kernels) {
    const char *name = arena_format(scratch, ".nv.shared.%s", kernel->name);
    kernel->shared_bytes = (int)section_named(image, name).sh_size;
    if (program->target >= 90 && kernel->shared_bytes >= RESERVED_SHARED_BYTES)
      kernel->shared_bytes -= RESERVED_SHARED_BYTES;
  }
  assign_source_lines(scratch, contents(image, ".debug_line"),
                      contents(image, ".nv_debug_line_sass"), program);
}
