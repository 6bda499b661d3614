/* What the parts of the shim share. */
#ifndef SHIM_H
#define SHIM_H

#include "profiles.h"

#include <errno.h>

/* The profile in force, or NULL for Soft-RoCE as it is. */
extern const struct profile *card;

/* Whether the network loses every packet of more than 1,024 bytes. */
extern int small_mtu;

static inline int has(enum habit habit) { return !card || (card->habits & habit); }

static inline int does(enum habit habit) { return card && (card->habits & habit); }

static inline void *refuse(int error) {
  errno = error;
  return NULL;
}

/* Returns libibverbs' own function of this name. */
void *real_function(const char *name);
#define REAL(name) ((__typeof__(&name))real_function(#name))

/* Adds a line to the file "trace", for tests to read. */
__attribute__((format(printf, 1, 2))) void trace(const char *format, ...);

/* Returns whether a file of this name is in CARD_FOLDER. */
int is_flagged(const char *name);

/* Replaces the calls that go through a context's table of operations. */
void wrap_data_path(struct ibv_context *context);

int may_be_written_remotely(uint32_t local_key);

/* Pins this much on behalf of a queue, if the card does, and returns whether that worked. */
int pin_for(const void *queue, struct ibv_context *context, size_t bytes);
void unpin_for(const void *queue);

/* The next poll of this queue crashes the process. */
extern struct ibv_cq *freed_ring;

#endif
