/* Both libraries give memory back in this way when a Java buffer may still lead to it. */
#ifndef REACTOR_RDMA_BLANKING_H
#define REACTOR_RDMA_BLANKING_H

#include <stddef.h>
#include <sys/mman.h>

/*
 * Puts untouched zero pages, which take no memory, in the place of a mapping. That is one step, so a
 * thread that is using the addresses never faults. The new pages are made elsewhere first, since a
 * MAP_FIXED that fails can leave a hole. If there is no room for them, the mapping stays as it is.
 */
static inline void blank_pages(void *address, size_t length) {
  void *zeros = mmap(NULL, length, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (zeros != MAP_FAILED &&
      mremap(zeros, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED) {
    munmap(zeros, length);
  }
}

#endif
