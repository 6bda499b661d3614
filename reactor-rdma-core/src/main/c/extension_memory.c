/* Memory, its registration and its limit. Native.java documents each call. */
#include "blanking.h"
#include "linking.h"
#include "support.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* IBV_ACCESS_RELAXED_ORDERING, which older headers lack. */
#define RELAXED_ORDERING (1 << 20)

/* The values of Native.java. */
enum mapping { PERSISTENT, SHARED_WRITABLE, SHARED_READABLE, PRIVATE_READABLE };

/* MAP_SYNC fails unless the file is on persistent memory. */
static const int map_flags[] = {[PERSISTENT] = MAP_SHARED_VALIDATE | MAP_SYNC,
                                [SHARED_WRITABLE] = MAP_SHARED,
                                [SHARED_READABLE] = MAP_SHARED,
                                [PRIVATE_READABLE] = MAP_PRIVATE};

/* Returns the descriptor, or -errno. */
static int open_file(JNIEnv *env, jbyteArray name, int writable) {
  jbyte *path = (*env)->GetByteArrayElements(env, name, NULL);
  if (!path) {
    return -ENOMEM;
  }
  int file = open((const char *)path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  file = file < 0 ? negated_errno() : file;
  (*env)->ReleaseByteArrayElements(env, name, path, JNI_ABORT);
  return file;
}

/* Linux tells it from 5.10. The usual one is 2 MiB. */
static size_t page_of_dax_device(const struct statx *device) {
  char text[64];
  snprintf(text, sizeof text, "/sys/dev/char/%u:%u/align", device->stx_rdev_major,
           device->stx_rdev_minor);
  int file = open(text, O_RDONLY | O_CLOEXEC);
  size_t page = 0;
  if (file >= 0) {
    ssize_t length = read(file, text, sizeof text);
    for (ssize_t i = 0; i < length && text[i] >= '0' && text[i] <= '9'; i++) {
      page = page * 10 + (size_t)(text[i] - '0');
    }
    close(file);
  }
  return page ? page : 2 << 20;
}

/*
 * Checks that a file has this many bytes. hugetlbfs and DAX devices refuse a mapping that starts or
 * ends within one of their pages, so for them this also sets the size of a page.
 */
static int examine_file(int file, size_t size, size_t *page) {
  /* Not fstat, which needs glibc 2.33 when it is built against a new one. */
  struct statx found;
  struct statfs system;
  if (statx(file, "", AT_EMPTY_PATH, STATX_TYPE | STATX_SIZE, &found) != 0 ||
      (S_ISREG(found.stx_mode) && found.stx_size < size)) {
    return -EINVAL;
  }
  if (S_ISCHR(found.stx_mode)) {
    *page = page_of_dax_device(&found);
  } else if (fstatfs(file, &system) == 0 && (uint32_t)system.f_type == HUGETLBFS_MAGIC) {
    *page = (size_t)system.f_bsize;
  }
  return 0;
}

/* Returns zeroed pages, or only their addresses, at a multiple of the alignment; or NULL. */
static char *reserve(size_t length, size_t alignment, int rights) {
  size_t slack = alignment > (size_t)sysconf(_SC_PAGESIZE) ? alignment : 0;
  char *reserved = mmap(NULL, length + slack, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) {
    return NULL;
  }
  size_t lead = slack ? -(uintptr_t)reserved % slack : 0;
  if (lead) {
    munmap(reserved, lead);
  }
  if (slack) {
    munmap(reserved + lead + length, slack - lead);
  }
  return reserved + lead;
}

/* Whole pages of their own, so that keeping them from a child process hides nothing else. */
static jlong map_pages(size_t length, size_t alignment, int rights, int flags, int file) {
  int ordinary = flags == (MAP_PRIVATE | MAP_ANONYMOUS);
  char *memory = reserve(length, alignment, ordinary ? rights : PROT_NONE);
  /* A failed MAP_FIXED may have unmapped the range already, and then another thread may have been
   * given it. Untouched address space costs nothing, so it is left. */
  if (!memory || (!ordinary && mmap(memory, length, rights, flags | MAP_FIXED, file, 0) == MAP_FAILED)) {
    return negated_errno();
  }
  (void)madvise(memory, length, MADV_DONTFORK);
  return handle_of(memory);
}

EXTENSION(jlong, mapMemory, jlong size, jint alignment, jboolean huge) {
  size_t page = sysconf(_SC_PAGESIZE);
  return map_pages(((size_t)size + page - 1) / page * page, alignment, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | (huge ? MAP_HUGETLB : 0), -1);
}

EXTENSION(jlong, mapFile, jbyteArray name, jlong size, jint alignment, jint how, jlongArray length_out) {
  int writable = how <= SHARED_WRITABLE;
  int file = open_file(env, name, writable);
  if (file < 0) {
    return file;
  }
  size_t page = sysconf(_SC_PAGESIZE);
  jlong result = examine_file(file, size, &page);
  if (result == 0) {
    jlong length = (jlong)(((size_t)size + page - 1) / page * page);
    result = map_pages(length, (size_t)alignment > page ? (size_t)alignment : page,
                       PROT_READ | (writable ? PROT_WRITE : 0), map_flags[how], file);
    (*env)->SetLongArrayRegion(env, length_out, 0, 1, &length);
  }
  close(file);
  return result;
}

EXTENSION(void, unmapMemory, jlong address, jlong length) { munmap(pointer(address), length); }

EXTENSION(void, blankMemory, jlong address, jlong length) { blank_pages(pointer(address), length); }

EXTENSION(jobject, wrapMemory, jlong address, jint length) {
  return (*env)->NewDirectByteBuffer(env, pointer(address), length);
}

EXTENSION(jlong, addressOf, jobject direct) {
  return handle_of((*env)->GetDirectBufferAddress(env, direct));
}

EXTENSION(jlong, registerMemory, jlong pd, jlong address, jlong length, jint access,
          jintArray keys_out) {
  /* The rdma-core that brought this call also drops the flag where the kernel does not know it. */
  if ((access & RELAXED_ORDERING) && !dlsym(RTLD_DEFAULT, "ibv_reg_mr_iova2")) {
    access &= ~RELAXED_ORDERING;
  }
  struct ibv_mr *mr = ibv_reg_mr(pointer(pd), pointer(address), length, access);
  if (!mr) {
    return negated_errno();
  }
  jint keys[] = {(jint)mr->lkey, (jint)mr->rkey};
  (*env)->SetIntArrayRegion(env, keys_out, 0, sizeof keys / sizeof *keys, keys);
  return handle_of(mr);
}

EXTENSION(jlong, createWindow, jlong pd, jintArray key_out) {
  struct ibv_mw *window = ibv_alloc_mw(pointer(pd), IBV_MW_TYPE_2);
  if (!window) {
    return negated_errno();
  }
  jint key = (jint)ibv_inc_rkey(window->rkey);
  (*env)->SetIntArrayRegion(env, key_out, 0, 1, &key);
  return handle_of(window);
}

EXTENSION(jint, destroyWindow, jlong window) { return -ibv_dealloc_mw(pointer(window)); }

struct capabilities {
  struct __user_cap_header_struct header;
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
};

static int read_capabilities(struct capabilities *own) {
  *own = (struct capabilities){.header.version = _LINUX_CAPABILITY_VERSION_3};
  return status_of((int)syscall(SYS_capget, &own->header, own->sets));
}

EXTENSION(jlong, memlockLimit) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur > INT64_MAX) {
    return INT64_MAX;
  }
  return (jlong)limit.rlim_cur;
}

/*
 * Linux honours the capability only in the first user namespace, so not in a rootless container, and
 * a security module may deny it. mmap makes the same check as a registration does, so this tries to
 * lock more than the limit. The pages are inaccessible, and take no memory.
 */
static int is_capability_honoured(size_t limit) {
  size_t length = limit + (size_t)sysconf(_SC_PAGESIZE);
  void *locked = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
  return locked != MAP_FAILED && munmap(locked, length) == 0;
}

EXTENSION(jboolean, mayIgnoreMemlock, jlong limit) {
  struct capabilities own;
  return read_capabilities(&own) == 0 && (own.sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) &&
         is_capability_honoured(limit);
}

EXTENSION(jint, enforceMemlock, jlong bytes) {
  struct rlimit limit = {.rlim_cur = bytes, .rlim_max = bytes};
  struct capabilities own;
  int error = status_of(setrlimit(RLIMIT_MEMLOCK, &limit));
  if (error || (error = read_capabilities(&own))) {
    return error;
  }
  own.sets[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
  own.sets[0].permitted &= ~CAP_TO_MASK(CAP_IPC_LOCK);
  return status_of((int)syscall(SYS_capset, &own.header, own.sets));
}
