/* Memory, its registration and its limit. Native.java documents each call. */
#include "support.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The values of Native.java. */
enum mapping { PERSISTENT, SHARED_WRITABLE, SHARED_READABLE, PRIVATE_READABLE };

/* MAP_SYNC fails unless the file is on persistent memory. */
static const int map_flags[] = {[PERSISTENT] = MAP_SHARED_VALIDATE | MAP_SYNC,
                                [SHARED_WRITABLE] = MAP_SHARED,
                                [SHARED_READABLE] = MAP_SHARED,
                                [PRIVATE_READABLE] = MAP_PRIVATE};

/* Maps over a reservation. */
static int map_file(JNIEnv *env, jbyteArray name, enum mapping how, void *address, size_t length) {
  int writable = how <= SHARED_WRITABLE;
  jbyte *path = (*env)->GetByteArrayElements(env, name, NULL);
  int file = path ? open((const char *)path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC) : -1;
  int error = file < 0 ? negated_errno() : 0;
  if (path) {
    (*env)->ReleaseByteArrayElements(env, name, path, JNI_ABORT);
  }
  if (error) {
    return error;
  }
  /* Not fstat, which needs glibc 2.33 when it is built against a new one. */
  struct statx found;
  if (statx(file, "", AT_EMPTY_PATH, STATX_TYPE | STATX_SIZE, &found) != 0 ||
      (S_ISREG(found.stx_mode) && found.stx_size < length)) {
    error = -EINVAL;
  } else if (mmap(address, length, PROT_READ | (writable ? PROT_WRITE : 0),
                  map_flags[how] | MAP_FIXED, file, 0) == MAP_FAILED) {
    error = negated_errno();
  }
  close(file);
  return error;
}

/* Whole pages of their own, so that keeping them from a child process hides nothing else. */
EXTENSION(jlong, mapMemory, jlong size, jint alignment, jboolean huge, jbyteArray file, jint how) {
  size_t page = sysconf(_SC_PAGESIZE);
  size_t length = ((size_t)size + page - 1) / page * page;
  size_t slack = (size_t)alignment > page ? (size_t)alignment : 0;
  int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
  char *reserved = mmap(NULL, length + slack, file ? PROT_NONE : PROT_READ | PROT_WRITE, anonymous, -1, 0);
  if (reserved == MAP_FAILED) {
    return negated_errno();
  }
  size_t lead = slack ? -(uintptr_t)reserved % slack : 0;
  char *memory = reserved + lead;
  if (lead) {
    munmap(reserved, lead);
  }
  if (slack) {
    munmap(memory + length, slack - lead);
  }
  int error = file ? map_file(env, file, how, memory, size) : 0;
  if (huge && mmap(memory, length, PROT_READ | PROT_WRITE,
                   anonymous | MAP_HUGETLB | MAP_FIXED, -1, 0) == MAP_FAILED) {
    error = negated_errno();
  }
  if (error) {
    /* A failed MAP_FIXED may have unmapped the range already, and then another thread may have been
     * given it. Untouched address space costs nothing, so it is left. */
    return error;
  }
  (void)madvise(memory, length, MADV_DONTFORK);
  return handle_of(memory);
}

EXTENSION(void, unmapMemory, jlong address, jlong length) { munmap(pointer(address), length); }

EXTENSION(jobject, wrapMemory, jlong address, jint length) {
  return (*env)->NewDirectByteBuffer(env, pointer(address), length);
}

EXTENSION(jlong, addressOf, jobject direct) {
  return handle_of((*env)->GetDirectBufferAddress(env, direct));
}

EXTENSION(jlong, registerMemory, jlong pd, jlong address, jlong length, jint access,
          jintArray keys_out) {
  struct ibv_mr *mr = ibv_reg_mr(pointer(pd), pointer(address), length, access);
  if (!mr) {
    return negated_errno();
  }
  jint keys[] = {(jint)mr->lkey, (jint)mr->rkey, (jint)mr->handle};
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

EXTENSION(jboolean, mayIgnoreMemlock) {
  struct capabilities own;
  return read_capabilities(&own) == 0 && (own.sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK));
}

EXTENSION(jlong, memlockLimit) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return INT64_MAX;
  }
  return (jlong)limit.rlim_cur;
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
