#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/kernel.h"

static const char usage[] =
    "usage: gpusim init ROOT --gpus MODEL:COUNT,...|none [--toolkit] [--vm] [--no-uvm] [--driver VERSION] [--seed TEXT]\n"
    "       gpusim [--root ROOT] COMMAND      (ROOT defaults to $GPUSIM_ROOT)\n"
    "\n"
    "  status                                 the hardware's state, as JSON\n"
    "  calls [--reset]                        how often each NVML call was made, as JSON\n"
    "  reboot                                 lose what hardware loses\n"
    "  toolkit on|off                         install or remove nvidia-cdi-hook\n"
    "  capability-nodes                       make the nodes of the MIG instances that exist\n"
    "  driver unload|load                     the kernel module; unloading fails while it is in use\n"
    "  driver install VERSION|uninstall       unload it, then replace or remove the driver's files\n"
    "  set GPU [--gi N] NAME=VALUE...         what its sensors and counters show\n"
    "  xid GPU CODE [--gi N]                  raise an XID, for the card or one GPU instance\n"
    "  ecc GPU single|double                  raise an ECC error\n"
    "  recovery GPU ACTION                    none, reset, reboot, drain-p2p, drain-and-reset or imex\n"
    "  fabric GPU ready|in-progress|failed    the card's registration with NVSwitch\n"
    "  clique GPU ID                          its NVLink clique across machines; 0 is none\n"
    "  lose GPU                               drop a card off the bus\n"
    "  heal GPU                               bring it back, and clear its recovery action\n"
    "  hold GPU, release GPU                  an outside client that blocks MIG mode switches\n"
    "  kernel mount|unmount                   sysfs reacts to writes, and proc lists holders; needs root\n"
    "  iommu on|off                           whether devices have IOMMU groups\n"
    "  vfio both|legacy|iommufd|unloaded      what the vfio-pci module offers\n"
    "  pci GPU boot nvidia|vfio-pci|none      the card's driver, now and after each boot\n"
    "  pci GPU audio|group N|vfs N            add an audio function, change its IOMMU group, enable SR-IOV\n"
    "  pci GPU open audio|vfio|none           a process has that node of the card open\n"
    "  pci GPU pin|fail-probe DRIVER          its unbind blocks, or that bind fails, until clear\n"
    "  persistenced on|off                    nvidia-persistenced, which keeps every card open\n"
    "  fabricmanager on|off|shared            Fabric Manager; in the shared mode no card joins the fabric\n"
    "  module load|unload|break|mend NAME     nvidia-uvm or nvidia-drm; a broken one is unloaded, and will not load\n"
    "  metax CARD EVENT                       unavailable, lose, heal, ecc-single, ecc-double, hold, release or slice\n"
    "  amd GPU EVENT                          ue, ce, de, bad-page, reset, lose, heal, short, nps1, nps4, reload or release\n"
    "  amd GPU mode MODE                      write its compute partition mode\n"
    "  amd GPU use PID PARTITION MIB          a process computes on it, until release\n"
    "  delay CALL MS [--gpu N]                slow a call of NVML or libmxsml\n"
    "  fail CALL CODE [--gpu N] [--times N]   make it return an error\n"
    "      [--skip N] [--cascade]             after N that pass; and then every other call too\n"
    "  hang CALL [--gpu N]                    block it until clear\n"
    "  break-mps GPU                          MPS servers fail to start on it, until clear\n"
    "  clear                                  end all delays, failures, hangs and break-mps\n";

static struct store store;

const struct store *open_store(void) {
    return &store;
}

static void reboot(struct machine *machine, char **words) {
    expect_operands(words, 0, "reboot");
    machine_reboot(machine);
    reset_modules(machine);
    reboot_metax(machine);
    reboot_amd(machine);
    load_if_installed(machine);
    if (machine->driver_state == DRIVER_LOADED) write_capabilities(machine);
    EACH_GPU(gpu, machine) bind_as_at_boot(machine, gpu);
    write_boot_id();
}

static void toolkit(struct machine *machine, char **words) {
    (void)machine;
    expect_operands(words, 1, "toolkit on|off");
    bool on = strcmp(words[0], "on") == 0;
    if (!on && strcmp(words[0], "off") != 0) errx(EXIT_USAGE, "usage: gpusim toolkit on|off");
    set_toolkit(on);
}

static void hold(struct machine *machine, char **words) {
    only_gpu(machine, words, "hold GPU")->held = true;
}

static void release(struct machine *machine, char **words) {
    only_gpu(machine, words, "release GPU")->held = false;
}

static command *find_command(const char *name) {
    static const struct {
        const char *name;
        command *run;
    } commands[] = {
        {"status", print_status},    {"calls", print_calls},      {"reboot", reboot},
        {"toolkit", toolkit},        {"driver", change_driver},   {"xid", raise_xid},
        {"ecc", raise_ecc},          {"recovery", set_recovery},  {"fabric", set_fabric},
        {"lose", lose},              {"heal", heal},              {"hold", hold},
        {"release", release},        {"delay", delay_call},       {"fail", fail_call},
        {"hang", hang_call},         {"break-mps", break_mps},    {"clear", clear_faults},
        {"iommu", set_iommu},        {"vfio", set_vfio},          {"pci", change_slot},
        {"set", set_readings},       {"persistenced", set_persistenced},
        {"module", change_module},   {"fabricmanager", set_fabric_manager},
        {"metax", change_metax},     {"clique", set_clique},
        {"capability-nodes", make_capability_nodes}, {"amd", change_amd},
    };
    EACH(known, commands) {
        if (strcmp(known->name, name) == 0) return known->run;
    }
    errx(EXIT_USAGE, "unknown command \"%s\"\n%s", name, usage);
}

static void enter_machine(const char *root) {
    if (!root) root = getenv("GPUSIM_ROOT");
    if (!root || !*root) errx(EXIT_USAGE, "name the machine with --root ROOT or $GPUSIM_ROOT");
    if (chdir(root) != 0 || access(ROOT_MARKER, R_OK) != 0) err(1, "%s is not a machine made by gpusim init", root);
}

static void run_on_machine(const char *root, command *run, char **words) {
    enter_machine(root);
    /* All output waits here until the lock is gone, so that a slow reader cannot stall the machine. */
    static char output[1 << 17];
    setvbuf(stdout, output, _IOFBF, sizeof output);

    if (!store_open(&store, ROOT_MARKER)) err(1, "this is not a machine made by this build of gpusim");
    bool only_reads = run == print_status || (run == print_calls && !*words);
    if (!store.writable && !only_reads) errx(1, "no permission to change the machine");
    run(store.machine, words);
    if (!store_close(&store)) err(1, "cannot save the machine");
}

int main(int argc, char **argv) {
    char **words = argv + (argc > 0);
    if (take_flag(words, "--help") || take_flag(words, "-h")) return fputs(usage, stdout) < 0;
    const char *root = take_option(words, "--root");
    if (!*words) errx(EXIT_USAGE, "no command\n%s", usage);
    umask(022); /* workloads of any uid read these files */
    if (strcmp(*words, "init") == 0) {
        init(words + 1);
    } else if (strcmp(*words, "kernel") == 0) {
        enter_machine(root);
        mount_or_unmount(words + 1);
    } else {
        run_on_machine(root, find_command(*words), words + 1);
    }
    return 0;
}
