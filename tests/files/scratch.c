#include "tests/files/scratch.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int count_entries(const char *folder) {
  DIR *directory = opendir(folder);
  assert_non_null(directory);
  int count = 0;
  while (readdir(directory)) count++;
  closedir(directory);
  return count - 2;
}

int scratch_open(void **state) {
  Scratch *scratch = *state = calloc(1, sizeof *scratch);
  scratch->diagnostics.arena = &scratch->arena;
  scratch->descriptors = count_entries("/proc/self/fd");
  snprintf(scratch->folder, sizeof scratch->folder, "/tmp/fusec-files-XXXXXX");
  return mkdtemp(scratch->folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

int scratch_close(void **state) {
  Scratch *scratch = *state;
  arena_free(&scratch->arena);
  bool clean = count_entries("/proc/self/fd") == scratch->descriptors &&
               nftw(scratch->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0;
  free(scratch);
  return clean ? 0 : -1;
}

const char *scratch_path(Scratch *scratch, const char *name) {
  return arena_format(&scratch->arena, "%s/%s", scratch->folder, name);
}

const char *scratch_file(Scratch *scratch, const char *name, const void *data, size_t bytes) {
  const char *path = scratch_path(scratch, name);
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(data, 1, bytes, file), bytes);
  fclose(file);
  return path;
}

Text file_contents(Scratch *scratch, const char *path) {
  Text text = {.arena = &scratch->arena};
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  for (int byte; (byte = fgetc(file)) != EOF;) text_append(&text, &(char){(char)byte}, 1);
  fclose(file);
  return text;
}

void assert_refused(Scratch *scratch, Status status, const char *words) {
  assert_int_equal(scratch->diagnostics.status, status);
  const Diagnostic *error = scratch->diagnostics.list.items;
  while (error->severity != SEVERITY_ERROR) error++;
  if (!strstr(error->message, words)) fail_msg("'%s' lacks '%s'", error->message, words);
  scratch->diagnostics = (Diagnostics){.arena = &scratch->arena};
}
