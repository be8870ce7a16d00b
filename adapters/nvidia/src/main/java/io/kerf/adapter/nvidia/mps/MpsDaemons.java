package io.kerf.adapter.nvidia.mps;

import io.kerf.adapter.nvidia.process.Program;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.device.DeviceId;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.Mount;
import java.io.IOException;
import java.net.SocketException;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** kerf-node's side: it makes and removes each daemon's folder, and has kerf-mps act on it. */
public final class MpsDaemons {
    private static final String CLIENT_PIPES = "/run/nvidia-mps";
    private static final List<String> WRITABLE = List.of("rw", "nosuid", "nodev", "noexec", "bind", "rprivate");

    /** After a reboot kerf-mps may be a moment behind, and the kubelet would wait a minute to ask again. */
    private static final Duration ARRIVAL_TIMEOUT = Duration.ofSeconds(4);

    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(15);

    private final Path directory;
    private final Mounts mounts;

    /** The directory has the same path here, in kerf-mps and on the host, and mounts made in it reach all three. */
    public MpsDaemons(Path directory, Mounts mounts) {
        this.directory = directory;
        this.mounts = mounts;
    }

    public Path directory() {
        return directory;
    }

    /** Returns once the device's server runs. A daemon that already does is not disturbed. */
    public void start(DeviceId device, String uuid, Program control, Map<String, Path> librariesBySoname)
            throws IOException {
        DaemonFolder folder = folder(device);
        folder.create(mounts, librariesBySoname);
        // Not the driver's own folder, in which the host's C library would be found too.
        folder.place(control.with("CUDA_VISIBLE_DEVICES", uuid).with("LD_LIBRARY_PATH", folder.libraries()));
        PollTimer patience = new PollTimer(ARRIVAL_TIMEOUT);
        while (!tellSupervisor(device)) {
            if (!patience.lasts()) {
                throw new MpsException(
                        "kerf-mps, which runs the MPS daemons, is not running on this node; look at its pod");
            }
        }
    }

    /** With kerf-mps gone there is no daemon to wait for, since they end with its container. */
    public void stop(DeviceId device) throws IOException {
        DaemonFolder folder = folder(device);
        if (Files.exists(folder.path())) {
            folder.withdrawOrder();
            tellSupervisor(device);
            folder.remove(mounts);
        }
    }

    /** The runtime puts these mounts in place of any that the pod has at the same paths. */
    public ContainerEdits clientEdits(DeviceId device, ShareLimits limits) {
        List<String> env = new ArrayList<>();
        env.add("CUDA_MPS_PIPE_DIRECTORY=" + CLIENT_PIPES);
        env.add("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=" + limits.threadPercent());
        if (limits.memoryMiB() > 0) {
            // Ordinals are the daemon's, and it has one device.
            env.add("CUDA_MPS_PINNED_DEVICE_MEM_LIMIT=0=" + limits.memoryMiB() + "M");
        }
        DaemonFolder folder = folder(device);
        List<Mount> folders = List.of(
                new Mount(folder.pipes().toString(), CLIENT_PIPES, WRITABLE),
                new Mount(folder.sharedMemory().toString(), "/dev/shm", WRITABLE));
        return new ContainerEdits(env, List.of(), folders, List.of());
    }

    /** Of all daemons. A kerf-mps that has only multi-user servers lists none. */
    public List<WaitingClient> waitingClients() throws IOException {
        List<WaitingClient> clients = new ArrayList<>();
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(directory, Files::isDirectory)) {
            for (Path folder : folders) {
                new DaemonFolder(folder)
                        .waiting()
                        .read()
                        .forEach(entry ->
                                clients.add(new WaitingClient(entry.containerId(), entry.uid(), entry.serverUid())));
            }
        }
        return clients;
    }

    /** False if there is no supervisor. */
    private boolean tellSupervisor(DeviceId device) throws IOException {
        Optional<SocketChannel> connection = connect();
        if (connection.isEmpty()) {
            return false;
        }
        try (SocketChannel supervisor = connection.get()) {
            SupervisorProtocol.send(supervisor, SupervisorProtocol.VERSION + " " + device.name());
            String answer = SupervisorProtocol.receive(supervisor, ANSWER_TIMEOUT);
            if (!answer.equals(SupervisorProtocol.OK)) {
                throw new MpsException(answer.isEmpty() ? "kerf-mps ended before it answered" : answer);
            }
            return true;
        }
    }

    private Optional<SocketChannel> connect() throws IOException {
        try {
            return Optional.of(SocketChannel.open(SupervisorProtocol.address(directory)));
        } catch (SocketException _) {
            return Optional.empty();
        }
    }

    private DaemonFolder folder(DeviceId device) {
        return new DaemonFolder(directory.resolve(device.name()));
    }
}
