// Threads whose frames are hard to unwind, and a crash whose handler crashes too.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline)) static
// After a call, this keeps it from becoming a jump.
#define THEN __asm__ volatile("" ::: "memory")

static sem_t ready;
static int *volatile nowhere;
static volatile int forever = 1, faults;

KEEP void rest(volatile char *used) {
    (void)*used;
    sem_post(&ready);
    while (forever) pause();
}

KEEP int by_value(const void *a, const void *b) { rest((char *)a); return a < b; }

KEEP void *sorting(void *unused) {
    char letters[] = "the library calls back";
    qsort(letters, sizeof letters, 1, by_value);
    return unused;
}

// An aligned local beside one of varying size makes the compiler write expressions.
KEEP void realigned(int size) {
    char varying[size], aligned[64] __attribute__((aligned(64)));
    __asm__ volatile("" : : "r"(aligned) : "memory");
    rest(varying);
    THEN;
}

KEEP void *aligning(void *unused) { realigned(forever + 40); THEN; return unused; }

KEEP void on_request(int number) { rest((char *)&number); THEN; }

KEEP void *signalled(void *unused) {
    static char other[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other, .ss_size = sizeof other}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_request, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    return unused;
}

// This one is stopped at any instruction, mostly in the vDSO.
KEEP void *watching(void *unused) {
    struct timespec now;
    sem_post(&ready);
    while (forever) clock_gettime(CLOCK_MONOTONIC, &now);
    return unused;
}

KEEP void on_fault(int number, siginfo_t *info, void *context) {
    if (faults++ == 0) nowhere[1] = number;
    if (forever) abort();
}

KEEP void fault(void) { nowhere[6] = 1; }

int main(void) {
    void *(*starts[])(void *) = {sorting, aligning, signalled, watching};
    sem_init(&ready, 0, 0);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        pthread_create(&thread, &small, starts[i], NULL);
        while (sem_wait(&ready)) {}
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER}, NULL);
    fault();
    THEN;
}
