// Memory is freed by lifetime: everything that one job makes lives in one arena and goes at once.
//
// Allocation never returns NULL. When memory runs out the arena jumps back to the innermost
// arena_try, and since all that was made is in arenas, nothing leaks on the way.
#ifndef FUSEC_SUPPORT_ARENA_H
#define FUSEC_SUPPORT_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

// A zeroed Arena is empty and ready.
typedef struct Arena {
  struct ArenaBlock *blocks;
  char *next, *end;
  struct ArenaCleanup *cleanups;
  struct Arena *parent;
  jmp_buf *escape;
} Arena;

// Zeroed, and aligned to 16 bytes.
void *arena_alloc(Arena *arena, size_t bytes) __attribute__((returns_nonnull));
#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))

void *arena_copy(Arena *arena, const void *data, size_t bytes);
char *arena_string(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(Arena *arena, const char *format, va_list arguments);

// Ties a resource to the arena. Cleanups run newest first, even if this call runs out of memory.
void arena_defer(Arena *arena, void (*cleanup)(void *), void *resource);

// An arena for short-lived work. It may be freed and reused at will, and goes with its parent.
Arena *arena_child(Arena *parent);

// Runs `work`, and returns false if this arena or a child of it ran out of memory meanwhile.
bool arena_try(Arena *arena, void (*work)(void *), void *context);

// Leaves the arena empty and ready.
void arena_free(Arena *arena);
// The same, but keeps a block for the next round of a loop. The arena must still be freed.
void arena_clear(Arena *arena);

// A broken invariant is a bug in fusec, never the user's mistake, and is the one thing that aborts.
_Noreturn void invariant_broken(const char *condition, const char *file, int line);
#define INVARIANT(condition)                                                                       \
  ((condition) ? (void)0 : invariant_broken(#condition, __FILE__, __LINE__))
#define UNREACHABLE() invariant_broken("unreachable", __FILE__, __LINE__)

#endif
