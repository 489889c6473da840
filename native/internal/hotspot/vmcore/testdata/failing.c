// The native methods of Failing.java, and the functions that Foreign.java calls.
#include <assert.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define METHOD(name) Java_Failing_##name(JNIEnv *env, jclass class)

static void *volatile nothing;
static volatile int zero, many = 4096;

__attribute__((noinline)) void *store_at(void *address) {
  *(volatile long *)address = 1;
  return NULL;
}

void call_back(void (*task)(void)) { task(); }

__attribute__((noinline)) static int descend(volatile char *above) {
  volatile char room[200] = {above[0]};
  return zero ? 0 : descend(room) + room[1];
}

void Java_Failing_store(JNIEnv *env, jclass class, jlong address) { store_at((void *)address); }

void Java_Failing_callBack(JNIEnv *env, jclass class, jobject task) {
  (*env)->CallVoidMethod(env, task, (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V"));
}

jint METHOD(divide) { return many / zero; }
void METHOD(trap) { __builtin_trap(); }
void METHOD(callNull) { ((void (*)(void))nothing)(); }
void METHOD(copyToNull) { memcpy(nothing, env, many); }
void METHOD(readPastFile) { zero = *(int *)mmap(NULL, many, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0); }
void METHOD(misuseJNI) { (*env)->GetObjectClass(env, (jobject)16); }
void METHOD(failAssertion) { assert(zero); }
void METHOD(overflowC) { descend(""); }
void METHOD(fatalError) { (*env)->FatalError(env, "given up"); }

void METHOD(faultInOwnThread) {
  pthread_t thread;
  pthread_create(&thread, NULL, store_at, NULL);
  pthread_join(thread, NULL);
}

void METHOD(freeTwice) {
  nothing = malloc(8);
  free(nothing);
  free(nothing);
}
