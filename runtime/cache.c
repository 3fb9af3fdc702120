// An entry is one file: the data, then a checksum over the key and the data. It is written under
// another name and renamed, so no reader sees half of one. Entries are spread over sixteen folders,
// each with a sixteenth of the room, so that a store has few files to look through.
#include "runtime/cache.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/array.h"
#include "support/files.h"

enum { SHELVES = 16, NAME_LENGTH = 32, DEFAULT_BYTES = 512 << 20, LARGEST_FILE = 1 << 30 };

CacheKey cache_mix(CacheKey key, const void *data, size_t bytes) {
  XXH128_hash_t part = XXH3_128bits(data, bytes);
  uint64_t both[] = {key.low, key.high, part.low64, part.high64};
  XXH128_hash_t mixed = XXH3_128bits(both, sizeof both);
  return (CacheKey){mixed.low64, mixed.high64};
}

CacheKey cache_mix_string(CacheKey key, const char *string) {
  return cache_mix(key, string, strlen(string));
}

CacheKey cache_mix_file(CacheKey key, const char *path) {
  struct stat facts = {0};
  stat(path, &facts);
  int64_t version[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
  return cache_mix(cache_mix_string(key, path), version, sizeof version);
}

const char *cache_folder(Arena *arena) {
  static const char *const homes[][2] = {
      {"FUSEC_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/fusec"}, {"HOME", "/.cache/fusec"}};
  for (int i = 0; i < COUNT_OF(homes); i++) {
    const char *home = getenv(homes[i][0]);
    if (home && *home) return arena_format(arena, "%s%s", home, homes[i][1]);
  }
  return NULL;
}

// As in GNU's tools, K and KiB are 1024 and kB is 1000. 0 if it is no unit.
static double unit_bytes(const char *unit) {
  static const char prefixes[] = "KMGT";
  if (!*unit || strcasecmp(unit, "B") == 0) return 1;
  const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
  bool decimal = strcasecmp(unit, "B") == 0;
  if (!prefix || (*unit && !decimal && strcasecmp(unit, "i") != 0 && strcasecmp(unit, "iB") != 0))
    return 0;
  double bytes = 1;
  for (const char *step = prefixes; step <= prefix; step++) bytes *= decimal ? 1000 : 1024;
  return bytes;
}

// Not strtod, which follows the locale of the process that the library is in.
static bool parse_size(Arena *arena, const char *text, int64_t *bytes) {
  text += strspn(text, " ");
  text += *text == '+';
  if (!isdigit((unsigned char)*text)) return false;
  double number = 0, scale = 1;
  for (; isdigit((unsigned char)*text); text++) number = 10 * number + (*text - '0');
  if (*text == '.')
    for (text++; isdigit((unsigned char)*text); scale *= 10) number = 10 * number + (*text++ - '0');
  text += strspn(text, " ");
  size_t length = strcspn(text, " ");
  double unit = unit_bytes(arena_string(arena, text, length)), size = number * unit / scale;
  *bytes = size < 0x1p63 ? (int64_t)size : INT64_MAX;
  return unit > 0 && !text[length + strspn(text + length, " ")];
}

bool cache_limit(int64_t *bytes, Diagnostics *diagnostics) {
  const char *setting = getenv("FUSEC_CACHE_BYTES");
  *bytes = DEFAULT_BYTES;
  if (!setting || !*setting || parse_size(diagnostics->arena, setting, bytes)) return true;
  diag_fail(diagnostics, STATUS_ENVIRONMENT, "FUSEC_CACHE_BYTES is '%s', which is not a size",
            setting);
  diag_help(diagnostics, "write a number of bytes, or one with a unit, such as 500M or 2G");
  return false;
}

static char *entry_path(Arena *arena, CacheKey key) {
  const char *folder = cache_folder(arena);
  if (!folder) return NULL;
  return arena_format(arena, "%s/%x/%016" PRIx64 "%016" PRIx64, folder,
                      (unsigned)(key.low % SHELVES), key.high, key.low);
}

static bool is_own(const struct stat *facts) {
  return S_ISREG(facts->st_mode) && facts->st_uid == geteuid() &&
         !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

Blob read_own_file(Arena *arena, const char *path) {
  struct stat facts;
  if (lstat(path, &facts) != 0 || !is_own(&facts) || facts.st_size > LARGEST_FILE) return (Blob){0};
  size_t bytes = (size_t)facts.st_size, done = 0;
  char *data = arena_alloc(arena, bytes + 1);
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return (Blob){0};
  // The name may have passed to another file since it was looked at.
  bool own = fstat(file, &facts) == 0 && is_own(&facts);
  while (own && done < bytes) {
    ssize_t got = read(file, data + done, bytes - done);
    if (got > 0)
      done += (size_t)got;
    else if (got == 0 || errno != EINTR)
      break;
  }
  close(file);
  return own && done == bytes ? (Blob){data, bytes} : (Blob){0};
}

Blob cache_get(Arena *arena, CacheKey key) {
  const char *path = entry_path(arena, key);
  Blob entry = path ? read_own_file(arena, path) : (Blob){0};
  if (entry.bytes < sizeof(CacheKey)) return (Blob){0};
  entry.bytes -= sizeof(CacheKey);
  CacheKey checksum = cache_mix(key, entry.data, entry.bytes);
  char *end = (char *)entry.data + entry.bytes;
  if (memcmp(end, &checksum, sizeof checksum) != 0) return (Blob){0};
  *end = 0;
  utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW); // The time of a file is its last use.
  return entry;
}

typedef struct {
  const char *name;
  int64_t bytes;
  double used;
} Entry;

static int latest_first(const void *a, const void *b) {
  double x = ((const Entry *)a)->used, y = ((const Entry *)b)->used;
  return (x < y) - (x > y);
}

static void close_folder(void *folder) { closedir(folder); }

// Only files that are named like entries are touched. That takes in what a killed process left.
static void evict_down_to(Arena *arena, const char *shelf, int64_t room) {
  DIR *folder = opendir(shelf);
  if (!folder) return;
  arena_defer(arena, close_folder, folder);
  ARRAY(Entry) entries = {0};
  for (struct dirent *file; (file = readdir(folder));) {
    struct stat facts;
    if (strspn(file->d_name, "0123456789abcdef") == NAME_LENGTH &&
        fstatat(dirfd(folder), file->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0)
      ARRAY_PUSH(arena, entries,
                 (Entry){arena_format(arena, "%s", file->d_name), facts.st_size,
                         (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec * 1e-9});
  }
  if (entries.count) qsort(entries.items, (size_t)entries.count, sizeof(Entry), latest_first);
  ARRAY_EACH (entry, entries) {
    room -= entry->bytes;
    if (room < 0) unlinkat(dirfd(folder), entry->name, 0);
  }
}

static void store(Arena *arena, CacheKey key, Blob blob) {
  int64_t limit;
  if (!cache_limit(&limit, &(Diagnostics){.arena = arena})) return;
  int64_t room = limit / SHELVES - (int64_t)(blob.bytes + sizeof(CacheKey));
  char *path = entry_path(arena, key);
  if (!path || room < 0) return;
  const char *shelf = arena_string(arena, path, (size_t)(strrchr(path, '/') - path));
  if (make_folders(arena, shelf, 0700)) return;
  evict_down_to(arena, shelf, room);

  char *draft = arena_format(arena, "%s.XXXXXX", path);
  int file = mkostemp(draft, O_CLOEXEC);
  if (file < 0) return;
  CacheKey checksum = cache_mix(key, blob.data, blob.bytes);
  bool written =
      write_fully(file, blob.data, blob.bytes) && write_fully(file, &checksum, sizeof checksum);
  if (close(file) != 0 || !written || rename(draft, path) != 0) unlink(draft);
}

void cache_put(Arena *arena, CacheKey key, Blob blob) {
  Arena *scratch = arena_child(arena);
  store(scratch, key, blob);
  arena_free(scratch);
}
