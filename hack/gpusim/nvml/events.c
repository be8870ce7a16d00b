/* Event sets. XIDs, ECC errors, recovery actions and changes of MIG instances are the only events raised. */
#include "machine/health.h"
#include "nvml/call.h"

enum { MAX_SETS = 64, POLL_MS = 25, TYPE_BITS = 16 };

struct nvmlEventSet_st {
    unsigned session; /* the set is live while this is the current one */
    uint64_t next_event;
    struct {
        unsigned long long types;
        uint64_t first_event[TYPE_BITS]; /* by type: what came before registration is lost */
        uint32_t instances_told;         /* the digest at the last MIG event; changes between two waits make one */
    } watches[MAX_GPUS];
};

/* Guarded by the store's lock. */
static struct nvmlEventSet_st sets[MAX_SETS];

static unsigned long long supported_events(const struct machine *machine) {
    return nvmlEventTypeSingleBitEccError | nvmlEventTypeDoubleBitEccError | nvmlEventTypePState |
           nvmlEventTypeXidCriticalError | nvmlEventTypeClock | nvmlEventMigConfigChange |
           (has_recovery_action(machine) ? nvmlEventTypeGpuRecoveryAction : 0);
}

/* Serials are never used again, so an instance that is made anew in the same place shows too. */
static uint32_t digest_of_instances(const struct gpu *gpu) {
    uint32_t digest = 0;
    EACH(gi, gpu->instances) {
        if (!gi->serial) continue;
        digest = digest * 65599 + gi->serial;
        EACH(ci, gi->compute_instances) digest = digest * 65599 + ci->serial;
    }
    return digest;
}

static bool is_live(nvmlEventSet_t wanted) {
    EACH(set, sets) {
        if (set == wanted) return set->session && set->session == session_id();
    }
    return false;
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *created) {
    ENTER(NULL, NO_HANDLE);
    REQUIRE(created, INVALID_ARGUMENT);
    EACH(set, sets) {
        if (is_live(set)) continue;
        *set = (struct nvmlEventSet_st){.session = session_id(), .next_event = call.machine->event_count};
        *created = set;
        return NVML_SUCCESS;
    }
    return NVML_ERROR_MEMORY;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
    ENTER(NULL, NO_HANDLE);
    REQUIRE(is_live(set), INVALID_ARGUMENT);
    set->session = 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t device, unsigned long long *types) {
    ENTER(device, GPU_HANDLE);
    REQUIRE(types, INVALID_ARGUMENT);
    *types = supported_events(call.machine);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types, nvmlEventSet_t set) {
    ENTER(device, GPU_HANDLE);
    REQUIRE(is_live(set), INVALID_ARGUMENT);
    REQUIRE(!(types & ~supported_events(call.machine)), NOT_SUPPORTED);
    __auto_type watch = &set->watches[call.gpu->index];
    for (unsigned bit = 0; bit < TYPE_BITS; bit++) {
        if (!(watch->types >> bit & 1)) watch->first_event[bit] = call.machine->event_count;
    }
    if (!(watch->types & nvmlEventMigConfigChange)) watch->instances_told = digest_of_instances(call.gpu);
    watch->types |= types;
    return NVML_SUCCESS;
}

static bool take_event(const struct call *call, nvmlEventSet_t set, nvmlEventData_t *data) {
    const struct machine *machine = call->machine;
    if (machine->event_count - set->next_event > MAX_EVENTS) set->next_event = machine->event_count - MAX_EVENTS;
    while (set->next_event < machine->event_count) {
        uint64_t number = set->next_event++;
        struct event event = machine->events[number % MAX_EVENTS];
        __auto_type watch = &set->watches[event.gpu];
        if (!(watch->types & event.type) || number < watch->first_event[__builtin_ctz(event.type)]) continue;
        if (event.gi != WHOLE_GPU && !call_is_privileged(call)) continue;
        *data = (nvmlEventData_t){
            .device = gpu_handle(&machine->gpus[event.gpu]),
            .eventType = event.type,
            .eventData = event.xid,
            .gpuInstanceId = event.gi,
            .computeInstanceId = UINT32_MAX,
        };
        return true;
    }
    return false;
}

static bool take_mig_change(const struct call *call, nvmlEventSet_t set, nvmlEventData_t *data) {
    EACH_GPU(gpu, call->machine) {
        __auto_type watch = &set->watches[gpu->index];
        if (!(watch->types & nvmlEventMigConfigChange) || watch->instances_told == digest_of_instances(gpu)) continue;
        watch->instances_told = digest_of_instances(gpu);
        *data = (nvmlEventData_t){
            .device = gpu_handle(gpu),
            .eventType = nvmlEventMigConfigChange,
            .gpuInstanceId = WHOLE_GPU,
            .computeInstanceId = UINT32_MAX,
        };
        return true;
    }
    return false;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *data, unsigned timeout_ms) {
    ENTER(NULL, NO_HANDLE);
    for (;;) {
        REQUIRE(data && is_live(set), INVALID_ARGUMENT);
        if (take_event(&call, set, data) || take_mig_change(&call, set, data)) return NVML_SUCCESS;
        EACH_GPU(gpu, call.machine) REQUIRE(!gpu->lost || !set->watches[gpu->index].types, GPU_IS_LOST);
        REQUIRE(timeout_ms > 0, TIMEOUT);
        unsigned nap = timeout_ms < POLL_MS ? timeout_ms : POLL_MS;
        timeout_ms -= nap;
        TRY(call_pause(&call, nap));
    }
}
