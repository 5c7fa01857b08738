/* Frametrace's recorder for C. Any text may be null, and is read as UTF-8. MIT OR Apache-2.0. */

#ifndef FRAMETRACE_H
#define FRAMETRACE_H

/* Generated: change the Rust source and run `UPDATE_HEADER=1 cargo test -p frametrace-c`. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAMETRACE_SITE(name) {name, false, false, NULL}
#define FRAMETRACE_WAIT_SITE(name) {name, true, false, NULL}

// The name of a scope, stage, counter, memory tag or switch. Declare it static, with `FRAMETRACE_SITE("name")` or
// `FRAMETRACE_WAIT_SITE("name")`, and leave its fields alone.
typedef struct frametrace_site {
  const char *name;
  bool is_wait;
  // Set once nothing more will be recorded, so that a caller can skip the call.
  bool is_off;
  void *state;
} frametrace_site;

// Room for one span. Pass it to other functions only after `frametrace_begin` gave true for it, until
// `frametrace_end`, and on the same thread.
typedef struct frametrace_span {
  // Private.
  uint64_t state[8];
} frametrace_span;

// Remembers which thread last raised it, and when. It starts as zero.
typedef struct frametrace_signal {
  // Private.
  uint64_t state;
} frametrace_signal;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Ends a frame and begins the next. The window opens and closes only here.
void frametrace_frame(void);

// Names the calling thread's track.
void frametrace_name_thread(const char *name);

// Declares the build, before the first frame. `dirty` is 1, 0, or negative when unknown.
void frametrace_set_build(const char *commit, int dirty);

// Declares the game or scene that runs. `id` and `version` may be null.
void frametrace_set_title(const char *id, const char *title, const char *version);

// Declares the size of the output.
void frametrace_set_resolution(uint32_t width, uint32_t height);

// The id of the batch that this thread submitted last under the layer, or 0.
uint64_t frametrace_last_batch_id(void);

// Sets a counter.
void frametrace_counter(struct frametrace_site *counter, double value);

// Adds to a tag's live bytes, or, if `bytes` is negative, takes from them.
void frametrace_live_bytes(struct frametrace_site *tag, int64_t bytes);

// Whether the change that this switch stands for is to run now, in place of the base. The answer changes only as a
// frame ends, and is always false unless `FRAMETRACE_AB` names the switch.
bool frametrace_switch(struct frametrace_site *name);

// Begins a span, and says whether it is being recorded.
bool frametrace_begin(struct frametrace_span *span, struct frametrace_site *site);

// Ends a span.
void frametrace_end(struct frametrace_span *span);

// Ends the stage `<scope>.<stage>`, which began at the previous stage's end or at the span's start.
void frametrace_stage(struct frametrace_span *span, struct frametrace_site *stage);

// Attaches an argument, which the trace shows unless the span is folded.
void frametrace_arg_int(struct frametrace_span *span, const char *key, int64_t value);

// Likewise.
void frametrace_arg_uint(struct frametrace_span *span, const char *key, uint64_t value);

// Likewise.
void frametrace_arg_float(struct frametrace_span *span, const char *key, double value);

// Likewise.
void frametrace_arg_bool(struct frametrace_span *span, const char *key, bool value);

// Likewise. The text is copied.
void frametrace_arg_text(struct frametrace_span *span, const char *key, const char *value);

// Call this inside the span that others wait for, just before waking them.
void frametrace_raise(struct frametrace_signal *signal);

// Says that a wait was ended by the thread that last raised the signal. Call it once the wait is over.
void frametrace_ended_by(struct frametrace_span *wait, const struct frametrace_signal *signal);

// Says that a wait was ended by a GPU batch.
void frametrace_ended_by_batch(struct frametrace_span *wait, uint64_t batch_id);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FRAMETRACE_H */
