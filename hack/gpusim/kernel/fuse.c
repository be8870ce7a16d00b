/* gpusim kernel: speaks the FUSE protocol, since only a file system can make a write fail or block as sysfs does. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "kernel/kernel.h"

enum { PAGE = 4096, MAX_BLOCKED = 64, RETRY_MS = 20, IDLE_MS = 1000 };

struct request {
    struct fuse_in_header header;
    union {
        char name[FUSE_MIN_READ_BUFFER];
        struct fuse_read_in read;
        struct {
            struct fuse_write_in write;
            char written[PAGE + 1];
        };
    };
    bool begun;
};

static int device;
static struct stat owner;
static struct request blocked[MAX_BLOCKED];
static unsigned blocked_count;

static int reply(const struct request *request, int error, const void *body, size_t size) {
    struct fuse_out_header header = {sizeof header + size, -error, request->header.unique};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body, size}};
    if (writev(device, parts, LENGTH(parts)) < 0 && errno != ENOENT) exit(1);
    return 0;
}

#define REPLY(type, ...) reply(request, 0, &(struct type){__VA_ARGS__}, sizeof(struct type))

static struct fuse_attr attributes(union file file) {
    return (struct fuse_attr){
        .ino = file.node, .size = PAGE, .mode = file_mode(file), .nlink = 1, .uid = owner.st_uid, .gid = owner.st_gid};
}

/* Writers of one inode take turns, and those of one sysfs file do not, so each gets an inode of its own. */
static int look_up(const struct store *store, const struct request *request, union file folder) {
    static uint32_t serial;
    union file found;
    int error = file_look_up(store, folder, request->name, &found);
    if (error) return error;
    if (S_ISREG(file_mode(found))) found.serial = ++serial;
    return REPLY(fuse_entry_out, .nodeid = found.node, .attr = attributes(found));
}

static int list(const struct request *request, union file folder) {
    if (folder.kind != DESCRIPTORS || request->read.offset) return reply(request, 0, NULL, 0);
    union {
        struct fuse_dirent entry;
        char padded[FUSE_DIRENT_ALIGN(FUSE_NAME_OFFSET + 1)];
    } only = {.entry = {.ino = DESCRIPTOR, .off = 1, .namelen = 1}};
    only.padded[FUSE_NAME_OFFSET] = '3';
    return reply(request, 0, &only, sizeof only);
}

static int read_text(const struct store *store, const struct request *request, union file file) {
    char text[TEXT_LIMIT];
    int error = file_read(store, file, text);
    if (error) return error;
    size_t length = strlen(text);
    if (request->header.opcode == FUSE_READLINK) return reply(request, 0, text, length);
    size_t start = request->read.offset < length ? request->read.offset : length;
    return reply(request, 0, text + start, length - start < request->read.size ? length - start : request->read.size);
}

static int write_text(const struct store *store, struct request *request, union file file) {
    request->written[request->write.size] = '\0';
    request->written[strcspn(request->written, "\n")] = '\0';
    int error = file_write(store, file, request->written, &request->begun);
    if (error) return error;
    return REPLY(fuse_write_out, .size = request->write.size);
}

/* Gives 0 once the request is done with. An interrupt ends nothing, as an unbind cannot be interrupted. */
static int handle(const struct store *store, struct request *request) {
    union file file = {request->header.nodeid};
    switch (request->header.opcode) {
    case FUSE_INIT: return REPLY(fuse_init_out, .major = 7, .minor = 28, .max_write = PAGE);
    case FUSE_LOOKUP: return look_up(store, request, file);
    case FUSE_GETATTR:
    case FUSE_SETATTR: return REPLY(fuse_attr_out, .attr = attributes(file));
    case FUSE_OPEN: return REPLY(fuse_open_out, .open_flags = FOPEN_DIRECT_IO);
    case FUSE_OPENDIR: return REPLY(fuse_open_out, .fh = 0);
    case FUSE_READDIR: return list(request, file);
    case FUSE_READ:
    case FUSE_READLINK: return read_text(store, request, file);
    case FUSE_WRITE: return write_text(store, request, file);
    case FUSE_RELEASE:
    case FUSE_RELEASEDIR: return reply(request, 0, NULL, 0);
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET:
    case FUSE_INTERRUPT: return 0;
    default: return ENOSYS;
    }
}

static bool try_request(struct request *request) {
    struct store store;
    int result = store_open(&store, ROOT_MARKER) ? handle(&store, request) : EIO;
    store_close(&store);
    if (result > 0) reply(request, result, NULL, 0);
    return result != BLOCKED;
}

static void retry_blocked(void) {
    unsigned kept = 0;
    for (unsigned i = 0; i < blocked_count; i++) {
        if (!try_request(&blocked[i])) blocked[kept++] = blocked[i];
    }
    blocked_count = kept;
}

/* Until it is unmounted, or its machine is gone. */
static void serve(void) {
    for (;;) {
        retry_blocked();
        if (poll(&(struct pollfd){.fd = device, .events = POLLIN}, 1, blocked_count ? RETRY_MS : IDLE_MS) == 0) {
            if (access(ROOT_MARKER, F_OK) != 0) umount2(KERNEL_DIR, MNT_DETACH | MNT_FORCE);
            continue;
        }
        struct request request = {0};
        if (read(device, &request, offsetof(struct request, begun)) < 0) {
            if (errno == ENOENT || errno == EINTR || errno == EAGAIN) continue;
            return;
        }
        if (try_request(&request)) continue;
        if (blocked_count < MAX_BLOCKED) blocked[blocked_count++] = request;
        else reply(&request, ENOMEM, NULL, 0);
    }
}

/* Holders' descriptors lead to these, and init may have lacked the right to make them. */
static void make_card_nodes(void) {
    struct store store;
    if (!store_open(&store, ROOT_MARKER)) err(1, "cannot read the machine");
    EACH_GPU(gpu, store.machine) make_node(format("dev/nvidia%u", gpu->minor), NVIDIA_MAJOR, gpu->minor, 0666);
    store_close(&store);
}

static void link_modes(bool mounted) {
    struct store store;
    if (!store_open(&store, ROOT_MARKER)) err(1, "cannot read the machine");
    link_amd_modes(store.machine, mounted);
    store_close(&store);
}

static void mount_and_serve(void) {
    device = open("/dev/fuse", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    const char *options = format("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions", device);
    if (device < 0 || stat(ROOT_MARKER, &owner) != 0 ||
        mount("gpusim", KERNEL_DIR, "fuse", MS_NOSUID | MS_NODEV, options) != 0) {
        err(1, "cannot mount " KERNEL_DIR ", which needs root and /dev/fuse");
    }
    make_card_nodes();
    link_modes(true);
    if (daemon(true, false) != 0) err(1, "cannot fork");
    /* So that whoever made the machine can remove it. */
    setfsgid(owner.st_gid);
    setfsuid(owner.st_uid);
    serve();
}

void mount_or_unmount(char **words) {
    static const char *const verbs[] = {"mount", "unmount", NULL};
    expect_operands(words, 1, "kernel mount|unmount");
    if (parse_choice(*words, "what to do with the kernel", verbs) == 0) mount_and_serve();
    else if (umount2(KERNEL_DIR, MNT_DETACH | MNT_FORCE) != 0) err(1, "cannot unmount " KERNEL_DIR);
    else link_modes(false);
}
