/* What the files under KERNEL_DIR hold and do. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kernel/kernel.h"

static const char *const drivers[] = {"nvidia", "snd_hda_intel", "vfio-pci"};

/* The subject of an OVERRIDE, or -1. */
static int function_at(const struct machine *machine, const char *address) {
    EACH_GPU(gpu, machine) {
        for (unsigned function = 0; function <= gpu->slot.has_audio; function++) {
            char own[32];
            snprintf(own, sizeof own, "0000:%02x:00.%u", gpu->pci_bus, function);
            if (strcmp(own, address) == 0) return MAX_FUNCTIONS * gpu->index + function;
        }
    }
    return -1;
}

static struct gpu *card_of(struct machine *machine, unsigned function) {
    return &machine->gpus[function / MAX_FUNCTIONS];
}

static struct pci_function *state_of(struct machine *machine, unsigned function) {
    return &card_of(machine, function)->slot.functions[function % MAX_FUNCTIONS];
}

static bool name_process(const struct store *store, unsigned process, char name[COMM_SIZE]) {
    return process < PIDS_PER_CARD * store->machine->gpu_count &&
           find_holder(store, &store->machine->gpus[process / PIDS_PER_CARD], process % PIDS_PER_CARD, name);
}

static int answer(union file *found, enum file_kind kind, unsigned subject) {
    found->node = 0;
    found->kind = kind;
    found->subject = subject;
    return 0;
}

static int look_up_at_top(const struct store *store, const char *name, union file *found) {
    for (unsigned i = 0; i < LENGTH(drivers); i++) {
        size_t length = strlen(drivers[i]);
        if (strncmp(name, drivers[i], length) != 0) continue;
        if (strcmp(name + length, ".bind") == 0) return answer(found, BIND, i);
        if (strcmp(name + length, ".unbind") == 0) return answer(found, UNBIND, i);
    }
    EACH_DRM_CARD(card, store->machine) {
        char own[32];
        snprintf(own, sizeof own, AMD_MODE_FILE, card->pci_bus);
        if (is_mi300x(card) && strcmp(own, name) == 0) return answer(found, AMD_MODE, card - store->machine->drm_cards);
    }
    int function = function_at(store->machine, name);
    if (function >= 0) return answer(found, OVERRIDE, function);
    unsigned process = atoi(name) - FIRST_PID;
    return name_process(store, process, (char[COMM_SIZE]){0}) ? answer(found, PROCESS, process) : ENOENT;
}

int file_look_up(const struct store *store, union file folder, const char *name, union file *found) {
    if (folder.kind == TOP) return look_up_at_top(store, name, found);
    if (folder.kind == PROCESS && strcmp(name, "comm") == 0) return answer(found, COMM, folder.subject);
    if (folder.kind == PROCESS && strcmp(name, "fd") == 0) return answer(found, DESCRIPTORS, folder.subject);
    if (folder.kind == DESCRIPTORS && strcmp(name, "3") == 0) return answer(found, DESCRIPTOR, folder.subject);
    return ENOENT;
}

unsigned file_mode(union file file) {
    static const unsigned modes[] = {
        [TOP] = S_IFDIR | 0555,         [BIND] = S_IFREG | 0200,       [UNBIND] = S_IFREG | 0200,
        [OVERRIDE] = S_IFREG | 0644,    [PROCESS] = S_IFDIR | 0555,    [COMM] = S_IFREG | 0444,
        [DESCRIPTORS] = S_IFDIR | 0555, [DESCRIPTOR] = S_IFLNK | 0777, [AMD_MODE] = S_IFREG | 0644,
    };
    return modes[file.kind];
}

int file_read(const struct store *store, union file file, char text[TEXT_LIMIT]) {
    if (file.kind == AMD_MODE) {
        const struct amd_state *state = &store->machine->drm_cards[file.subject].amd;
        snprintf(text, TEXT_LIMIT, "%s\n", amd_mode_names[state->mode]);
        return state->resetting ? EPERM : 0;
    }
    if (file.kind == OVERRIDE) {
        const struct pci_function *state = state_of(store->machine, file.subject);
        snprintf(text, TEXT_LIMIT, "%s\n", *state->override ? state->override : "(null)");
        return state->leaving ? BLOCKED : 0;
    }
    if (file.kind == DESCRIPTOR) {
        const struct gpu *gpu = &store->machine->gpus[file.subject / PIDS_PER_CARD];
        if (gpu->slot.open_node && file.subject % PIDS_PER_CARD == 0) name_open_node(store->machine, gpu, text, TEXT_LIMIT);
        else snprintf(text, TEXT_LIMIT, "../../../dev/nvidia%u", gpu->minor);
        return 0;
    }
    if (file.kind != COMM) return EACCES;
    char name[COMM_SIZE];
    if (!name_process(store, file.subject, name)) return ESRCH;
    snprintf(text, TEXT_LIMIT, "%s\n", name);
    return 0;
}

static int unbind(const struct store *store, unsigned subject, const char *driver, bool *begun) {
    struct gpu *gpu = card_of(store->machine, subject);
    const struct pci_function *state = state_of(store->machine, subject);
    unsigned function = subject % MAX_FUNCTIONS;
    if (!*begun) {
        if (!state->driver || strcmp(driver, driver_name(state->driver, function)) != 0) return ENODEV;
        begin_detach(store->machine, gpu, function);
        *begun = true;
    }
    if (!state->leaving) return 0; /* a reboot came between */
    if (is_held(store, gpu, function)) return BLOCKED;
    detach(store->machine, gpu, function);
    return 0;
}

int file_write(const struct store *store, union file file, const char *text, bool *begun) {
    if (file.kind == AMD_MODE) return switch_amd_mode(store->machine, &store->machine->drm_cards[file.subject], text);
    if (file.kind != BIND && file.kind != UNBIND && file.kind != OVERRIDE) return EACCES;
    int subject = file.kind == OVERRIDE ? file.subject : function_at(store->machine, text);
    if (subject < 0) return ENODEV;
    struct pci_function *state = state_of(store->machine, subject);
    if (state->leaving && !*begun) return BLOCKED;
    if (file.kind == UNBIND) return unbind(store, subject, drivers[file.subject], begun);
    if (file.kind == BIND) {
        return attach(store->machine, card_of(store->machine, subject), subject % MAX_FUNCTIONS, drivers[file.subject]);
    }
    if (strlen(text) >= sizeof state->override) return EINVAL;
    strcpy(state->override, text);
    return 0;
}
