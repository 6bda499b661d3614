/* How a card registers and pins memory. A file named "dax" stands for one on a DAX file system. */
#include "shim.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#undef ibv_reg_mr

#define KEYS (1 << 20)
#define SLOW_BYTES (16 << 20)

struct pin {
  const void *queue;
  struct ibv_mr *region;
  struct pin *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pin *pins;
static char remotely_writable[KEYS];
static void *dax_mapping;
static _Atomic int domains;

static int is_dax(int file) {
  char link[64];
  char path[512] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  ssize_t length = readlink(link, path, sizeof path - 1);
  return length >= 4 && strcmp(path + length - 4, "/dax") == 0;
}

void *mmap(void *address, size_t length, int rights, int flags, int file, off_t offset) {
  int dax = card && (flags & MAP_SYNC) && is_dax(file);
  void *mapped =
      (void *)syscall(SYS_mmap, address, length, rights, dax ? flags & ~MAP_SYNC : flags, file, offset);
  if (dax) {
    dax_mapping = mapped;
  } else if (mapped == dax_mapping) {
    dax_mapping = NULL;
  }
  return mapped;
}

int may_be_written_remotely(uint32_t local_key) { return remotely_writable[(local_key >> 8) % KEYS]; }

/* A large region takes for as long as the file "hold" exists. */
struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
  if (length >= SLOW_BYTES && is_flagged("hold")) {
    trace("holding");
    while (is_flagged("hold")) {
      usleep(10000);
    }
  }
  if (address == dax_mapping) {
    dax_mapping = NULL;
    if (!(access & IBV_ACCESS_ON_DEMAND)) {
      return refuse(EOPNOTSUPP);
    }
  }
  if (access & IBV_ACCESS_RELAXED_ORDERING) {
    trace("relaxed with rights %d", access & ~IBV_ACCESS_RELAXED_ORDERING);
  }
  access &= does(ON_DEMAND) ? ~IBV_ACCESS_ON_DEMAND : ~0;
  struct ibv_mr *region = REAL(ibv_reg_mr)(pd, address, length, access);
  if (region) {
    remotely_writable[(region->lkey >> 8) % KEYS] = (access & IBV_ACCESS_REMOTE_WRITE) != 0;
  }
  return region;
}

/* While the file "crowded" exists, other processes hold all but a few of the domains. */
struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  if (does(FEW_DOMAINS) && domains >= (is_flagged("crowded") ? 6 : FEW)) {
    return refuse(ENOSPC);
  }
  struct ibv_pd *pd = REAL(ibv_alloc_pd)(context);
  domains += pd != NULL;
  return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd) {
  domains--;
  return REAL(ibv_dealloc_pd)(pd);
}

/* Registering is the one way to have Linux charge memory as it charges a card's queues. */
int pin_for(const void *queue, struct ibv_context *context, size_t bytes) {
  if (!does(PINS_QUEUES)) {
    return 1;
  }
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct ibv_pd *pd = ibv_alloc_pd(context);
  struct pin *pin = malloc(sizeof *pin);
  if (memory == MAP_FAILED || !pd || !pin) {
    abort();
  }
  struct ibv_mr *region = REAL(ibv_reg_mr)(pd, memory, bytes, IBV_ACCESS_LOCAL_WRITE);
  if (!region) {
    free(pin);
    ibv_dealloc_pd(pd);
    munmap(memory, bytes);
    return 0;
  }
  pthread_mutex_lock(&lock);
  *pin = (struct pin){queue, region, pins};
  pins = pin;
  pthread_mutex_unlock(&lock);
  return 1;
}

void unpin_for(const void *queue) {
  pthread_mutex_lock(&lock);
  struct pin **at = &pins;
  while (*at && (*at)->queue != queue) {
    at = &(*at)->next;
  }
  struct pin *pin = *at;
  if (pin) {
    *at = pin->next;
  }
  pthread_mutex_unlock(&lock);
  if (pin) {
    struct ibv_mr region = *pin->region;
    ibv_dereg_mr(pin->region);
    ibv_dealloc_pd(region.pd);
    munmap(region.addr, region.length);
    free(pin);
  }
}
