#include "tests/check.h"

static nvmlEventSet_t watch_everything(void) {
    nvmlEventSet_t set;
    unsigned long long types;
    OK(nvmlEventSetCreate(&set));
    OK(nvmlDeviceGetSupportedEventTypes(gpu(0), &types));
    OK(nvmlDeviceRegisterEvents(gpu(0), types, set));
    return set;
}

static bool next_is(nvmlEventSet_t set, unsigned long long type, unsigned data, unsigned gi) {
    nvmlEventData_t event;
    return !nvmlEventSetWait_v2(set, &event, 0) && event.eventType == type && event.eventData == data &&
           event.gpuInstanceId == gi;
}

static bool next_is_a_new_recovery_action(nvmlEventSet_t set) {
    return next_is(set, nvmlEventTypeGpuRecoveryAction, 0, UINT32_MAX) &&
           next_is(set, nvmlEventTypeXidCriticalError, 154, UINT32_MAX);
}

static bool is_quiet(nvmlEventSet_t set) {
    return nvmlEventSetWait_v2(set, &(nvmlEventData_t){0}, 0) == NVML_ERROR_TIMEOUT;
}

static bool recovery_is(nvmlDeviceGpuRecoveryAction_t action) {
    nvmlFieldValue_t field = {.fieldId = NVML_FI_DEV_GET_GPU_RECOVERY_ACTION};
    return !nvmlDeviceGetFieldValues(gpu(0), 1, &field) && !field.nvmlReturn &&
           field.valueType == NVML_VALUE_TYPE_UNSIGNED_INT && field.value.uiVal == action;
}

TEST(an_xid_can_belong_to_one_instance, "--gpus h100") {
    OK(nvmlDeviceSetMigMode(gpu(0), 1, &(nvmlReturn_t){0}));
    OK(nvmlDeviceCreateGpuInstance(gpu(0), 9, &(nvmlGpuInstance_t){0}));
    nvmlEventSet_t set = watch_everything();
    gpusim("xid 0 94 --gi 1");
    CHECK(next_is(set, nvmlEventTypeXidCriticalError, 94, 1) && is_quiet(set));
    gpusim("xid 0 95 --gi 1");
    CHECK(next_is(set, nvmlEventTypeXidCriticalError, 95, 1) && next_is_a_new_recovery_action(set));
    CHECK(recovery_is(NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET));
}

TEST(a_change_of_instances_is_an_event, "--gpus h100") {
    nvmlGpuInstance_t instance;
    OK(nvmlDeviceSetMigMode(gpu(0), 1, &(nvmlReturn_t){0}));
    nvmlEventSet_t set = watch_everything();
    CHECK(is_quiet(set));
    OK(nvmlDeviceCreateGpuInstance(gpu(0), 9, &instance));
    CHECK(next_is(set, nvmlEventMigConfigChange, 0, UINT32_MAX) && is_quiet(set));
    OK(nvmlGpuInstanceCreateComputeInstance(instance, 0, &(nvmlComputeInstance_t){0}));
    CHECK(next_is(set, nvmlEventMigConfigChange, 0, UINT32_MAX) && is_quiet(set));
}

TEST(only_a_double_bit_error_is_fatal, "--gpus t4") {
    nvmlEventSet_t set = watch_everything();
    gpusim("ecc 0 single");
    CHECK(next_is(set, nvmlEventTypeSingleBitEccError, 0, UINT32_MAX) && is_quiet(set));
    gpusim("ecc 0 double");
    CHECK(next_is(set, nvmlEventTypeDoubleBitEccError, 0, UINT32_MAX));
    CHECK(next_is(set, nvmlEventTypeXidCriticalError, 48, UINT32_MAX) && next_is_a_new_recovery_action(set));
}

TEST(xids_only_worsen_the_recovery_action_and_healing_is_silent, "--gpus t4") {
    gpusim("xid 0 31");
    CHECK(recovery_is(NVML_GPU_RECOVERY_ACTION_NONE));
    gpusim("xid 0 119");
    gpusim("xid 0 48");
    CHECK(recovery_is(NVML_GPU_RECOVERY_ACTION_GPU_RESET));
    nvmlEventSet_t set = watch_everything();
    gpusim("recovery 0 drain-p2p");
    CHECK(recovery_is(NVML_GPU_RECOVERY_ACTION_DRAIN_P2P) && next_is_a_new_recovery_action(set));
    gpusim("heal 0");
    CHECK(recovery_is(NVML_GPU_RECOVERY_ACTION_NONE) && is_quiet(set));
}

TEST(an_older_driver_has_no_recovery_action, "--gpus h100 --driver 565.57.01") {
    nvmlEventSet_t set = watch_everything();
    nvmlFieldValue_t field = {.fieldId = NVML_FI_DEV_GET_GPU_RECOVERY_ACTION};
    REFUSED(NOT_SUPPORTED, nvmlDeviceRegisterEvents(gpu(0), nvmlEventTypeGpuRecoveryAction, set));
    gpusim("xid 0 119");
    CHECK(next_is(set, nvmlEventTypeXidCriticalError, 119, UINT32_MAX) && is_quiet(set));
    CHECK(!nvmlDeviceGetFieldValues(gpu(0), 1, &field) && field.nvmlReturn == NVML_ERROR_NOT_SUPPORTED);
    nvmlGpuFabricInfoV_t fabric = {.version = nvmlGpuFabricInfo_v3};
    REFUSED(ARGUMENT_VERSION_MISMATCH, nvmlDeviceGetGpuFabricInfoV(gpu(0), &fabric));
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* older drivers have only the deprecated call */

TEST(only_hopper_has_a_fabric_state, "--gpus h100,a100-80") {
    nvmlGpuFabricInfoV_t info = {.version = nvmlGpuFabricInfo_v3};
    nvmlGpuFabricInfo_t first;
    REFUSED(NOT_SUPPORTED, nvmlDeviceGetGpuFabricInfoV(gpu(1), &info));
    CHECK(!nvmlDeviceGetGpuFabricInfoV(gpu(0), &info) && info.state == NVML_GPU_FABRIC_STATE_COMPLETED && !info.status);
    gpusim("fabric 0 in-progress");
    info = (nvmlGpuFabricInfoV_t){.version = nvmlGpuFabricInfo_v2, .healthSummary = 99};
    CHECK(!nvmlDeviceGetGpuFabricInfoV(gpu(0), &info) && info.state == NVML_GPU_FABRIC_STATE_IN_PROGRESS);
    CHECK(info.healthSummary == 99); /* beyond the end of version 2 */
    gpusim("fabric 0 failed");
    CHECK(!nvmlDeviceGetGpuFabricInfo(gpu(0), &first) && first.state == NVML_GPU_FABRIC_STATE_COMPLETED);
    CHECK(first.status != NVML_SUCCESS);
}

TEST(mig_mode_suspends_the_fabric_probe, "--gpus h100") {
    nvmlGpuFabricInfo_t info;
    gpusim("fabric 0 in-progress");
    OK(nvmlDeviceSetMigMode(gpu(0), 1, &(nvmlReturn_t){0}));
    gpusim("fabric 0 ready");
    CHECK(!nvmlDeviceGetGpuFabricInfo(gpu(0), &info) && info.state == NVML_GPU_FABRIC_STATE_IN_PROGRESS);
    OK(nvmlDeviceSetMigMode(gpu(0), 0, &(nvmlReturn_t){0}));
    CHECK(!nvmlDeviceGetGpuFabricInfo(gpu(0), &info) && info.state == NVML_GPU_FABRIC_STATE_COMPLETED);
}

TEST(a_clique_shows_once_the_gpu_has_joined, "--gpus h100") {
    nvmlGpuFabricInfo_t info;
    gpusim("clique 0 32766");
    CHECK(!nvmlDeviceGetGpuFabricInfo(gpu(0), &info) && info.cliqueId == 32766 && info.clusterUuid[1] == 0xee);
    gpusim("fabric 0 in-progress");
    CHECK(!nvmlDeviceGetGpuFabricInfo(gpu(0), &info) && !info.cliqueId && !info.clusterUuid[1]);
}
