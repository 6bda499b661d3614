/*
 * Binds native methods to their functions, whatever their classes are called after a jar has been
 * relocated. One file of each library includes this. BundledLibrary.java is the other half.
 */
#ifndef REACTOR_RDMA_BINDING_H
#define REACTOR_RDMA_BINDING_H

#include "linking.h"

#include <fcntl.h>
#include <jni.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static const char *own_path(void) {
  static const char marker = 0;
  Dl_info found;
  return dladdr(&marker, &found) ? found.dli_fname : "";
}

/* Not RTLD_DEFAULT, which could find the function in another class loader's copy of the library. */
static void *own_function(const char *symbol) {
  void *library = dlopen(own_path(), RTLD_NOW | RTLD_NOLOAD);
  if (!library) {
    return NULL;
  }
  void *function = dlsym(library, symbol);
  dlclose(library);
  return function;
}

static void JNICALL bind_method(JNIEnv *env, jclass self, jclass type, jstring name,
                                jstring descriptor, jstring symbol) {
  (void)self;
  jstring strings[] = {name, descriptor, symbol};
  const char *texts[3];
  int taken = 0;
  while (taken < 3 && (texts[taken] = (*env)->GetStringUTFChars(env, strings[taken], NULL))) {
    taken++;
  }
  void *function = taken == 3 ? own_function(texts[2]) : NULL;
  if (function) {
    JNINativeMethod method = {(char *)texts[0], (char *)texts[1], function};
    (*env)->RegisterNatives(env, type, &method, 1);
  }
  while (taken-- > 0) {
    (*env)->ReleaseStringUTFChars(env, strings[taken], texts[taken]);
  }
}

/* Binds bindMethod of the class that a file beside the library names, if there is such a file. */
static jint bind_binder(JavaVM *vm) {
  char text[PATH_MAX];
  snprintf(text, sizeof text, "%s.owner", own_path());
  int file = open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return JNI_VERSION_1_8;
  }
  ssize_t length = read(file, text, sizeof text - 1);
  close(file);
  JNIEnv *env;
  if (length <= 0 || (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK) {
    return JNI_ERR;
  }
  text[length] = 0;
  jclass owner = (*env)->FindClass(env, text);
  JNINativeMethod method = {
      "bindMethod", "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)V",
      (void *)bind_method};
  return owner && (*env)->RegisterNatives(env, owner, &method, 1) == 0 ? JNI_VERSION_1_8 : JNI_ERR;
}

#endif
