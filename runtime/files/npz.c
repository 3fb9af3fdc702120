// NumPy's .npz: a zip archive of .npy files, stored or deflated. minizip reads the archive.
#include <string.h>
#include <unzip.h>

#include "runtime/files/formats.h"

// Deflate cannot shrink data by more than this, so a greater claim is a lie.
enum { BEST_COMPRESSION = 1032 };

static void close_archive(void *archive) { unzClose(archive); }

static unzFile open_archive(Arena *arena, const TensorFile *file) {
  unzFile archive = unzOpen64(file->path);
  if (archive) arena_defer(arena, close_archive, archive);
  return archive;
}

static bool read_member(void *archive, void *into, size_t bytes) {
  for (char *at = into; bytes > 0;) {
    int got = unzReadCurrentFile(archive, at, bytes < 1 << 30 ? (unsigned)bytes : 1 << 30);
    if (got <= 0) return false;
    at += got;
    bytes -= (size_t)got;
  }
  return true;
}

static bool verify_member(void *archive) { return unzCloseCurrentFile(archive) == UNZ_OK; }

static Stream member_stream(unzFile archive) {
  return (Stream){read_member, verify_member, archive};
}

static bool damaged(const TensorFile *file, Diagnostics *diagnostics) {
  return diag_error(diagnostics, NOWHERE, "%s is a damaged or incomplete zip archive", file->name);
}

static bool list_member(Arena *arena, unzFile archive, TensorFile *file, Diagnostics *diagnostics) {
  unz_file_info64 info;
  unz64_file_pos place;
  char name[1024] = "";
  if (unzGetCurrentFileInfo64(archive, &info, name, sizeof name - 1, NULL, 0, NULL, 0) != UNZ_OK ||
      unzGetFilePos64(archive, &place) != UNZ_OK)
    return damaged(file, diagnostics);
  if (ends_with(name, ".pkl")) {
    diag_error(diagnostics, NOWHERE, "%s holds pickled data, which fusec never loads", file->name);
    diag_help(diagnostics, "in place of torch.save, use safetensors.torch.save_file");
    return false;
  }
  if (!ends_with(name, ".npy")) return true;

  uint64_t ratio = info.compression_method == 0 ? 1 : BEST_COMPRESSION;
  if (info.compressed_size > file->bytes || info.uncompressed_size / ratio > info.compressed_size ||
      unzOpenCurrentFile(archive) != UNZ_OK)
    return damaged(file, diagnostics);
  const char *where = arena_format(arena, "%s: %s", file->name, printable(arena, name));
  StoredTensor *stored =
      npy_read_header(arena, member_stream(archive), info.uncompressed_size, where, diagnostics);
  unzCloseCurrentFile(archive);
  if (!stored) return false;
  stored->name = arena_string(arena, name, strlen(name) - strlen(".npy"));
  stored->member[0] = place.pos_in_zip_directory;
  stored->member[1] = place.num_of_file;
  return tensor_file_add(arena, file, stored) ||
         diag_error(diagnostics, NOWHERE, "%s appears twice", where);
}

static bool list_members(Arena *arena, unzFile archive, TensorFile *file,
                         Diagnostics *diagnostics) {
  int status = archive ? unzGoToFirstFile(archive) : UNZ_BADZIPFILE;
  for (; status == UNZ_OK; status = unzGoToNextFile(archive))
    if (!list_member(arena, archive, file, diagnostics)) return false;
  return status == UNZ_END_OF_LIST_OF_FILE || damaged(file, diagnostics);
}

bool npz_read_directory(Arena *arena, TensorFile *file, Diagnostics *diagnostics) {
  Arena *scratch = arena_child(arena);
  bool listed = list_members(arena, open_archive(scratch, file), file, diagnostics);
  arena_free(scratch);
  return listed;
}

bool npz_open_member(Arena *arena, const TensorFile *file, const StoredTensor *stored,
                     Stream *stream) {
  unzFile archive = open_archive(arena, file);
  unz64_file_pos place = {stored->member[0], stored->member[1]};
  *stream = member_stream(archive);
  return archive && unzGoToFilePos64(archive, &place) == UNZ_OK &&
         unzOpenCurrentFile(archive) == UNZ_OK &&
         read_member(archive, arena_alloc(arena, stored->offset), stored->offset);
}
