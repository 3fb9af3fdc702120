// A checkpoint as Hugging Face saves it: a folder of safetensors files, its shards, and a JSON
// index whose "weight_map" gives each tensor's shard. A shard is opened only when a tensor in it is
// wanted, so the others need not even have been downloaded.
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/files/formats.h"

struct Shard {
  const char *path;
  const TensorFile *file; // NULL until it is needed.
};

static void release(void *json) { json_decref(json); }

// This judges the name alone: in Hugging Face's cache every shard is a link to another folder.
static bool leaves_folder(Arena *arena, const char *name) {
  return *name == '/' || strstr(arena_format(arena, "/%s/", name), "/../");
}

static bool is_file_name(const char *name) {
  for (const char *c = name; *c; c++)
    if ((unsigned char)*c < ' ' || *c == 0x7F) return false;
  return *name;
}

static bool malformed(const TensorFile *index, const char *why, Diagnostics *diagnostics) {
  return diag_error(diagnostics, NOWHERE, "%s is not a valid index of a sharded checkpoint: %s",
                    index->name, why);
}

static bool list_tensors(Arena *arena, json_t *places, TensorFile *index,
                         Diagnostics *diagnostics) {
  const char *slash = strrchr(index->name, '/');
  int folder_length = slash ? (int)(slash + 1 - index->name) : 0;
  Map shards = {0};
  for (void *at = json_object_iter(places); at; at = json_object_iter_next(places, at)) {
    const char *tensor = json_object_iter_key(at);
    const char *name = json_string_value(json_object_iter_value(at));
    if (!name || !is_file_name(name))
      return malformed(index,
                       arena_format(arena, "it names no file for '%s'", printable(arena, tensor)),
                       diagnostics);
    Shard *shard = map_get_string(&shards, name);
    if (!shard) {
      if (leaves_folder(arena, name))
        return diag_error(diagnostics, NOWHERE, "%s puts '%s' in %s, which leaves its folder",
                          index->name, printable(arena, tensor), printable(arena, name));
      shard = NEW(arena, Shard);
      shard->path = arena_format(arena, "%.*s%s", folder_length, index->name, name);
      map_put_string(arena, &shards, name, shard);
    }
    StoredTensor *stored = NEW(arena, StoredTensor);
    stored->name = arena_string(arena, tensor, strlen(tensor));
    stored->shard = shard;
    tensor_file_add(arena, index, stored);
  }
  return true;
}

bool checkpoint_read_index(Arena *arena, Arena *scratch, Stream stream, TensorFile *index,
                           Diagnostics *diagnostics) {
  if (index->bytes > HEADER_LIMIT)
    return malformed(index, "it is over the limit of 100 MB", diagnostics);
  char *text = arena_alloc(scratch, index->bytes + 1);
  if (!stream.read(stream.handle, text, index->bytes))
    return malformed(index, "it changed while it was being read", diagnostics);
  json_error_t error;
  errno = 0;
  json_t *json = json_loadb(text, index->bytes, JSON_REJECT_DUPLICATES, &error);
  if (!json && errno == ENOMEM)
    return diag_fail(diagnostics, STATUS_ENVIRONMENT, "out of memory for %s", index->name);
  if (!json)
    return malformed(
        index, arena_format(scratch, "on line %d, %s", error.line, printable(scratch, error.text)),
        diagnostics);
  arena_defer(scratch, release, json);
  json_t *places = json_object_get(json, "weight_map");
  if (json_is_object(places)) return list_tensors(arena, places, index, diagnostics);
  return malformed(index, "it has no \"weight_map\" object", diagnostics);
}

static const TensorFile *open_shard(Arena *arena, const TensorFile *index,
                                    const StoredTensor *entry, Diagnostics *diagnostics) {
  const char *path = entry->shard->path, *tensor = printable(arena, entry->name);
  struct stat status;
  int error = stat(path, &status) == 0 ? 0 : errno;
  if (error || !S_ISREG(status.st_mode)) {
    diag_error(diagnostics, NOWHERE, "cannot read the shard %s: %s", path,
               error ? strerror(error) : "it is not a file");
  } else {
    const TensorFile *file = tensor_file_open(arena, path, diagnostics);
    if (file && file->format != FORMAT_INDEX) return file;
    if (file) diag_error(diagnostics, NOWHERE, "the shard %s is itself an index", path);
  }
  diag_note(diagnostics, NOWHERE, "%s says that it holds '%s'", index->name, tensor);
  if (error == ENOENT) diag_help(diagnostics, "download that shard into the index's folder");
  return NULL;
}

bool tensor_file_locate(Arena *arena, const TensorFile **file, const StoredTensor **stored,
                        Diagnostics *diagnostics) {
  Shard *shard = (*stored)->shard;
  if (!shard) return true;
  if (!shard->file) shard->file = open_shard(arena, *file, *stored, diagnostics);
  if (!shard->file) return false;
  const StoredTensor *found = tensor_file_find(shard->file, (*stored)->name);
  if (!found) {
    diag_error(diagnostics, NOWHERE, "%s puts '%s' in the shard %s, which has no such tensor",
               (*file)->name, printable(arena, (*stored)->name), shard->path);
    diag_help(diagnostics, "the index and the shards must come from the same save");
    return false;
  }
  *file = shard->file;
  *stored = found;
  return true;
}

typedef ARRAY(const char *) Names;

static void close_folder(void *folder) { closedir(folder); }

static int alphabetical(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static Names names_matching(Arena *arena, DIR *folder, const char *pattern) {
  Names names = {0};
  rewinddir(folder);
  for (struct dirent *entry; (entry = readdir(folder));)
    if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
      ARRAY_PUSH(arena, names, arena_format(arena, "%s", entry->d_name));
  if (names.count) qsort(names.items, (size_t)names.count, sizeof *names.items, alphabetical);
  return names;
}

const char *checkpoint_in_folder(Arena *scratch, const char *path, Diagnostics *diagnostics) {
  // A variant's index is named as in model.safetensors.index.fp16.json.
  static const struct {
    const char *pattern, *several;
  } kinds[] = {{"*.safetensors.index*.json", "several indexes"},
               {"index.json", "several indexes"},
               {"*.safetensors", "several safetensors files and no index"}};
  DIR *folder = opendir(path);
  if (!folder) {
    diag_error(diagnostics, NOWHERE, "cannot read %s: %s", path, strerror(errno));
    return NULL;
  }
  arena_defer(scratch, close_folder, folder);
  const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
  for (int i = 0; i < COUNT_OF(kinds); i++) {
    Names names = names_matching(scratch, folder, kinds[i].pattern);
    if (names.count == 0) continue;
    if (names.count == 1) return arena_format(scratch, "%s%s%s", path, separator, names.items[0]);
    diag_error(diagnostics, NOWHERE, "the directory %s holds %s", path, kinds[i].several);
    diag_help(diagnostics, "name the one that you mean, such as %s%s%s or %s%s%s", path, separator,
              printable(scratch, names.items[0]), path, separator,
              printable(scratch, names.items[1]));
    return NULL;
  }
  diag_error(diagnostics, NOWHERE,
             "%s is a directory that holds no .safetensors file and no .safetensors.index.json",
             path);
  return NULL;
}
