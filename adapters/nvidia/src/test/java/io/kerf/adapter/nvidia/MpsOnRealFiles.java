package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.mps.Mounts;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.adapter.nvidia.mps.MpsException;
import io.kerf.adapter.nvidia.mps.Supervisor;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;

/**
 * Starts a driver's MPS programs as a prepare does, with no GPU and no mounts, and prints what came of it. The arguments
 * are the driver's root and its version.
 */
public final class MpsOnRealFiles {
    private MpsOnRealFiles() {}

    public static void main(String[] args) throws Exception {
        Path directory = Files.createTempDirectory("mps");
        Mounts mounts = new NoMounts();
        Path root = Path.of(args[0]);
        Mps mps = new Mps(
                new HostPaths(root, Path.of("/"), Path.of("/proc"), Path.of("/sys")),
                new MpsDaemons(directory, mounts));
        DeviceId device = new DeviceId(PciAddress.parse("0000:18:00.0"), null);
        try (Supervisor supervisor = new Supervisor(directory, mounts)) {
            Thread.ofPlatform().daemon().start(new FutureTask<>(() -> {
                supervisor.serve();
                return true;
            }));
            try {
                mps.start(device, "GPU-00000000-0000-0000-0000-000000000000", args[1]);
                System.out.println("served");
            } catch (IOException e) {
                System.out.println("refused: " + MpsException.describe(e));
            }
            mps.stop(device);
        }
        System.out.println(
                "processes left: " + ProcessHandle.current().descendants().count());
    }

    private static final class NoMounts implements Mounts {
        @Override
        public void mountMemory(Path folder) {}

        @Override
        public void unmount(Path folder) {}

        @Override
        public Closeable useAsSharedMemory(Path folder) {
            return () -> {};
        }
    }
}
