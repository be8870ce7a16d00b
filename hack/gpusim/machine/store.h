/* The state file, shared by every process that uses one machine. */
#pragma once

#include "machine/machine.h"

struct store {
    struct machine *machine; /* NULL unless open */
    struct machine *as_read;
    bool writable;
    int fd;
    uint32_t live_copy;
};

/* These return false with errno set. */
bool store_create(const char *path, const struct machine *machine);

/* Takes the lock, which excludes other threads as well as other processes, and reads the machine. */
bool store_open(struct store *store, const char *path);

/* Writes back what has changed if the file is writable, and lets go. Does nothing to a closed store. */
bool store_close(struct store *store);
