/* gpusim status and calls. */
#include <inttypes.h>

#include "kernel/kernel.h"
#include "machine/health.h"
#include "machine/mig.h"
#include "nvml/timeslice.h"

static const char *boolean(bool value) {
    return value ? "true" : "false";
}

/* For text that comes from a process. */
static const char *quoted(const char *text) {
    const char *escaped = "";
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        escaped = format(*c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "%s\\u%04x" : "%s%c", escaped, *c);
    }
    return format("\"%s\"", escaped);
}

static const char *mig_mode(const struct gpu *gpu, unsigned mode) {
    return model_has_mig(gpu_model(gpu)) ? boolean(mode) : "null";
}

static void print_instance(const struct gpu *gpu, const struct gpu_instance *gi) {
    const struct profile *profile = gi_profile(gpu, gi);
    printf("\n    {\"profile\": \"%s\", \"start\": %u, \"size\": %u, \"gi\": %u, \"computeInstances\": [",
           profile->name, gi->start, profile->size, gi->id);
    const char *separator = "";
    EACH(ci, gi->compute_instances) {
        if (!ci->serial) continue;
        char uuid[UUID_SIZE];
        ci_uuid(uuid, gpu, gi, ci);
        printf("%s\n      {\"ci\": %u, \"profileId\": %u, \"sms\": %u, \"uuid\": \"%s\"}", separator, ci->id,
               ci->profile_id, ci_profile(gpu, gi, ci).sms, uuid);
        separator = ",";
    }
    printf("]}");
}

static void print_gpu(const struct gpu *gpu) {
    static const char *const modes[] = {"Default", "ExclusiveThread", "Prohibited", "ExclusiveProcess"};
    printf("\n  {\"index\": %u, \"model\": \"%s\", \"uuid\": \"%s\", \"pci\": \"0000:%02x:00.0\", \"minor\": %u,",
           gpu->index, gpu_model(gpu)->key, gpu->uuid, gpu->pci_bus, gpu->minor);
    printf("\n   \"migCurrent\": %s, \"migPending\": %s, \"computeMode\": \"%s\", \"lost\": %s, \"held\": %s,",
           mig_mode(gpu, gpu->mig_current), mig_mode(gpu, gpu->mig_pending), modes[gpu->compute_mode],
           boolean(gpu->lost), boolean(gpu->held));
    printf("\n   \"timeslice\": \"%s\", \"recovery\": \"%s\", \"fabric\": %s,", timeslice_names[gpu->timeslice],
           recovery_names[gpu->recovery], has_fabric(gpu) ? quoted(fabric_names[gpu->fabric]) : "null");
    const struct pci_function *card = &gpu->slot.functions[CARD_FUNCTION];
    printf("\n   \"kernelDriver\": %s, \"driverOverride\": %s, \"persistence\": %s,",
           card->driver ? quoted(driver_name(card->driver, CARD_FUNCTION)) : "null",
           *card->override ? quoted(card->override) : "null", boolean(gpu->persistent || gpu->kept_by_persistenced));
    printf("\n   \"instances\": [");
    const char *separator = "";
    for (unsigned start = 0; start < MAX_SLICES; start++) {
        EACH(gi, gpu->instances) {
            if (!gi->serial || gi->start != start) continue;
            fputs(separator, stdout);
            print_instance(gpu, gi);
            separator = ",";
        }
    }
    printf("]}");
}

static const char *device_uuid(const struct machine *machine, struct place place) {
    const struct gpu *gpu = &machine->gpus[place.gpu];
    EACH(gi, gpu->instances) {
        EACH(ci, gi->compute_instances) {
            if (!ci->serial || ci->serial != place.ci_serial) continue;
            char uuid[UUID_SIZE];
            ci_uuid(uuid, gpu, gi, ci);
            return format("%s", uuid);
        }
    }
    return gpu->uuid;
}

static void print_users(const struct machine *machine, const struct users *users) {
    static const char *const roles[] = {
        [CUDA_PROCESS] = "process", [MPS_CLIENT] = "mps-client", [MPS_SERVER] = "mps-server"};
    const char *separator = "";
    EACH_USER(user, users) {
        if (!user_has_device(user)) continue;
        printf("%s\n  {\"pid\": %u, \"uid\": %u, \"name\": %s, \"role\": \"%s\", \"gpu\": %u, \"device\": \"%s\",",
               separator, user->pid, user->uid, quoted(user->name), roles[user->role], user->place.gpu,
               device_uuid(machine, user->place));
        printf("\n   \"threads\": %g, \"memoryLimitMiB\": %s, \"memoryMiB\": %u}", user->thread_percentage,
               user->memory_limit_mib ? format("%u", user->memory_limit_mib) : "null", user->memory_mib);
        separator = ",";
    }
}

static void print_daemons(const struct users *users) {
    const char *separator = "";
    EACH_USER(user, users) {
        if (user->role != MPS_DAEMON) continue;
        printf("%s\n  {\"pid\": %u, \"pipeDirectory\": %s, \"visibleDevices\": %s, \"multiUser\": %s}", separator,
               user->pid, quoted(user->daemon.pipe_directory), quoted(user->daemon.visible_devices),
               boolean(user->daemon.multiuser));
        separator = ",";
    }
}

void print_status(struct machine *machine, char **words) {
    expect_operands(words, 0, "status");
    printf("{\"driver\": %s, \"vm\": %s, \"gpus\": [",
           machine->driver_state == DRIVER_ABSENT ? "null" : quoted(machine->driver_version), boolean(machine->vm));
    EACH_GPU(gpu, machine) {
        if (gpu->index > 0) putchar(',');
        print_gpu(gpu);
    }
    printf("],\n \"metax\": [");
    print_metax(machine);
    printf("],\n \"amd\": [");
    print_amd(machine);
    LIVE_USERS(users, open_store());
    printf("],\n \"driverLoaded\": %s,\n \"users\": [", boolean(machine->driver_state == DRIVER_LOADED));
    print_users(machine, &users);
    printf("],\n \"mpsDaemons\": [");
    print_daemons(&users);
    puts("]}");
}

void print_calls(struct machine *machine, char **words) {
    bool reset = take_flag(words, "--reset");
    expect_operands(words, 0, "calls [--reset]");
    if (reset) {
        EACH(call, machine->calls) call->count = 0;
        return;
    }
    EACH(call, machine->calls) {
        if (!call->name[0]) break;
        printf("%c\n  \"%s\": %" PRIu64, call == machine->calls ? '{' : ',', call->name, call->count);
    }
    puts("\n}");
}
