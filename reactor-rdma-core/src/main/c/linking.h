/* The calls of dlfcn.h, bound so that a library built on a new glibc loads on an old one. */
#ifndef REACTOR_RDMA_LINKING_H
#define REACTOR_RDMA_LINKING_H

#include <dlfcn.h>

/* glibc 2.34 moved these out of libdl, under a new version. The first one is in every glibc. */
#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#endif
#if defined(FIRST_GLIBC) && defined(__GLIBC__)
__asm__(".symver dlopen, dlopen@" FIRST_GLIBC);
__asm__(".symver dlclose, dlclose@" FIRST_GLIBC);
__asm__(".symver dladdr, dladdr@" FIRST_GLIBC);
__asm__(".symver dlsym, dlsym@" FIRST_GLIBC);
#endif

#endif
