/* A copy that bypasses the cache. For x86-64. */
#include <emmintrin.h>
#include <jni.h>
#include <stdint.h>
#include <string.h>

enum { LINE = 64, WORD = sizeof(__m128i) };

JNIEXPORT void JNICALL Java_io_reactorrdma_verbs_shm_internal_file_ShmLibrary_copy(
    JNIEnv *env, jclass type, jlong source, jlong target, jint length) {
  (void)env;
  (void)type;
  const char *from = (const char *)(uintptr_t)source;
  char *to = (char *)(uintptr_t)target;
  size_t left = (size_t)length;

  /* Only whole lines are streamed: part of one would cost a read from memory. */
  size_t head = -(uintptr_t)to % LINE;
  head = head < left ? head : left;
  memcpy(to, from, head);
  from += head, to += head, left -= head;

  for (; left >= LINE; from += LINE, to += LINE, left -= LINE) {
    for (size_t at = 0; at < LINE; at += WORD) {
      _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
    }
  }
  memcpy(to, from, left);

  /* Streaming stores keep no order with the store that tells the peer of them. */
  _mm_sfence();
}
