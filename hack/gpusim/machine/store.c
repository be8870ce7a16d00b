/*
 * Containers bind-mount this file, so it must change in place: a rename would leave them the old one.
 * It holds two copies of the machine. A writer fills the spare one and then flips the header, so a process
 * killed at any point leaves a whole machine behind, and the kernel drops its flock.
 *
 * Most calls change nothing but their own counter. That is written in place, or the copying would count as the caller's
 * time in every benchmark.
 */
#include "machine/store.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct header {
    uint32_t machine_size; /* catches a file made by another build */
    uint32_t live_copy;
};

static off_t offset_of_copy(uint32_t copy) {
    return sizeof(struct header) + copy * sizeof(struct machine);
}

static bool write_copy(int fd, uint32_t copy, const struct machine *machine) {
    struct header header = {sizeof *machine, copy};
    return pwrite(fd, machine, sizeof *machine, offset_of_copy(copy)) == sizeof *machine &&
           pwrite(fd, &header, sizeof header, 0) == sizeof header;
}

static bool read_live_copy(struct store *store) {
    struct header header;
    size_t size = sizeof *store->machine;
    errno = EBADMSG;
    if (pread(store->fd, &header, sizeof header, 0) != sizeof header || header.machine_size != size) return false;
    store->live_copy = header.live_copy;
    if (pread(store->fd, store->machine, size, offset_of_copy(header.live_copy)) != (ssize_t)size) return false;
    *store->as_read = *store->machine;
    return true;
}

static bool write_changes(const struct store *store) {
    size_t counters = offsetof(struct machine, calls);
    static_assert(offsetof(struct machine, calls) + sizeof store->machine->calls == sizeof(struct machine), "not last");
    if (memcmp(store->machine, store->as_read, counters)) {
        return write_copy(store->fd, !store->live_copy, store->machine);
    }
    for (size_t i = 0; i < MAX_CALLS; i++) {
        const struct call_counter *counter = &store->machine->calls[i];
        if (counter->count == store->as_read->calls[i].count) continue;
        off_t offset = offset_of_copy(store->live_copy) + counters + i * sizeof *counter;
        if (pwrite(store->fd, counter, sizeof *counter, offset) != sizeof *counter) return false;
    }
    return true;
}

static bool lock(int fd) {
    while (flock(fd, LOCK_EX) != 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

static void release(struct store *store) {
    int error = errno;
    flock(store->fd, LOCK_UN); /* close alone would leave it to a child forked meanwhile */
    close(store->fd);
    free(store->machine);
    store->machine = NULL;
    errno = error;
}

bool store_create(const char *path, const struct machine *machine) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0) return false;
    bool written = write_copy(fd, 1, machine);
    return close(fd) == 0 && written;
}

bool store_open(struct store *store, const char *path) {
    *store = (struct store){.fd = open(path, O_RDWR | O_CLOEXEC)};
    store->writable = store->fd >= 0;
    if (!store->writable) store->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (store->fd < 0) return false;
    store->machine = malloc(2 * sizeof *store->machine);
    if (store->machine) store->as_read = store->machine + 1;
    if (store->machine && lock(store->fd) && read_live_copy(store)) return true;
    release(store);
    return false;
}

bool store_close(struct store *store) {
    if (!store->machine) return true;
    bool saved = !store->writable || write_changes(store);
    release(store);
    return saved;
}
