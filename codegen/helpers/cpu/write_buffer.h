// A write buffer gathers runs that start anywhere in a line, and streams them as whole lines.
//
// It is a line of state and then its data, which mirror memory from a multiple of `period` on.
// So a run's place in it follows from the run's address alone.

typedef struct {
  __UINTPTR_TYPE__ origin; // The address that the data's first byte stands for.
  long long begin, end;    // The bytes of the data that have yet to be written.
} BufferState;

INLINE void open_write_buffer(void *buffer) { *(BufferState *)buffer = (BufferState){0}; }

// In bytes from the start of the buffer.
INLINE long long place_in_write_buffer(const void *to, int period) {
  return 64 + (__UINTPTR_TYPE__)to % period;
}

INLINE void drain_write_buffer(void *buffer) {
  BufferState *state = buffer;
  stream_bytes((void *)(state->origin + state->begin), (char *)buffer + 64 + state->begin,
               state->end - state->begin);
}

INLINE void begin_buffered_run(void *buffer, void *to, int period) {
  BufferState *state = buffer;
  if (!SELDOM(state->origin + state->end != (__UINTPTR_TYPE__)to)) return;
  drain_write_buffer(buffer);
  state->begin = state->end = (__UINTPTR_TYPE__)to % period;
  state->origin = (__UINTPTR_TYPE__)to - state->begin;
}

// The last, partial line stays, for a run that adjoins.
INLINE void end_buffered_run(void *buffer, long long bytes, int period) {
  BufferState *state = buffer;
  char *data = (char *)buffer + 64;
  long long end = state->end += bytes, place = index_remainder(end, period);
  if (end < period) return;
  stream_bytes((void *)(state->origin + state->begin), data + state->begin,
               (end & -64) - state->begin);
  __builtin_memcpy(data + (place & -64), data + (end & -64), 64);
  *state = (BufferState){state->origin + end - place, place & -64, place};
}
