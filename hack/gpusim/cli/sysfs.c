/* ROOT/sys. Each device sits behind a bridge of its own, on the root bus just before its own. */
#include <string.h>

#include "kernel/kernel.h"

struct pci_device {
    unsigned bus, vendor, device, class, numa_node;
    const char *driver; /* NULL if unbound */
};

/* Not GPUs, though the first two pass a careless test for one. */
static const struct pci_device decoys[] = {
    {0x03, 0x1a03, 0x2000, 0x030000, 0, "ast"}, /* the BMC's VGA */
    {NVSWITCH_BUS, NVIDIA_VENDOR, NVSWITCH_DEVICE, 0x068000, 0, NULL},
    {0x0c, 0x15b3, 0x1021, 0x020000, 0, "mlx5_core"}, /* a NIC */
};

/* These two return paths under /sys. */
static const char *bridge_path(unsigned bus) {
    return format("devices/pci0000:%1$02x/0000:%1$02x:00.0", bus - 1);
}

const char *device_path(unsigned bus) {
    return format("%s/0000:%02x:00.0", bridge_path(bus), bus);
}

void link_to_root(const char *target, const char *path) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) target = format("../%s", target);
    make_link(target, path);
}

void link_driver(const char *path, const char *driver) {
    link_to_root(format("sys/bus/pci/drivers/%s", driver), format("sys/%s/driver", path));
    link_to_root(format("sys/%s", path), format("sys/bus/pci/drivers/%s/%s", driver, basename(path)));
}

const char *function_path(const struct gpu *gpu, unsigned function) {
    return format("%s/0000:%02x:00.%u", bridge_path(gpu->pci_bus), gpu->pci_bus, function);
}

/* The header of the configuration space, with no capability, and six regions and a ROM that are not assigned. */
static void write_config_and_regions(const char *path, const struct pci_device *pci) {
    uint32_t config[64] = {[0] = pci->device << 16 | pci->vendor, [2] = pci->class << 8};
    FILE *file = create_file(format("sys/%s/config", path));
    fwrite(config, sizeof config, 1, file);
    finish_file(file, path);
    file = create_file(format("sys/%s/resource", path));
    for (unsigned region = 0; region < 7; region++) fprintf(file, "0x%1$016x 0x%1$016x 0x%1$016x\n", 0);
    finish_file(file, path);
}

static void write_device(const char *path, const struct pci_device *pci) {
    write_file(format("sys/%s/vendor", path), "0x%04x\n", pci->vendor);
    write_file(format("sys/%s/device", path), "0x%04x\n", pci->device);
    write_file(format("sys/%s/class", path), "0x%06x\n", pci->class);
    write_file(format("sys/%s/numa_node", path), "%u\n", pci->numa_node);
    write_config_and_regions(path, pci);
    make_link(format("../../../%s", path), format("sys/bus/pci/devices/%s", basename(path)));
    if (pci->driver) link_driver(path, pci->driver);
}

static void write_behind_bridge(const struct pci_device *pci) {
    struct pci_device bridge = {pci->bus - 1, 0x8086, 0x352a, 0x060400, pci->numa_node, "pcieport"};
    write_device(bridge_path(pci->bus), &bridge);
    write_device(device_path(pci->bus), pci);
}

void write_drm_device(unsigned bus, unsigned vendor, unsigned device, unsigned class, const char *driver) {
    write_behind_bridge(&(struct pci_device){bus, vendor, device, class, 0, driver});
}

void write_sysfs(const struct machine *machine) {
    EACH(decoy, decoys) write_behind_bridge(decoy);
    EACH_GPU(gpu, machine) {
        write_behind_bridge(&(struct pci_device){gpu->pci_bus, NVIDIA_VENDOR, gpu_model(gpu)->pci_device, 0x030200,
                                                 gpu->numa_node, NULL});
    }
}

void write_audio_function(const struct gpu *gpu) {
    write_device(function_path(gpu, AUDIO_FUNCTION),
                 &(struct pci_device){gpu->pci_bus, NVIDIA_VENDOR, 0x22ba, 0x040300, gpu->numa_node, NULL});
}

void show_module_in_sysfs(struct machine *machine) {
    if (machine->driver_state == DRIVER_LOADED) {
        write_driver("nvidia");
        EACH_GPU(gpu, machine) probe(machine, gpu, CARD_FUNCTION);
        write_file("sys/module/nvidia/version", "%s\n", machine->driver_version);
    } else {
        EACH_GPU(gpu, machine) {
            if (gpu->slot.functions[CARD_FUNCTION].driver == OWN_DRIVER) detach(machine, gpu, CARD_FUNCTION);
        }
        remove_tree("sys/bus/pci/drivers/nvidia");
        remove_tree("sys/module/nvidia");
    }
}
