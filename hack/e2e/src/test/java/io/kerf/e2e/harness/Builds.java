package io.kerf.e2e.harness;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** What tests need besides the checkout's image. Each is cached, and hack/test builds it while earlier tests run. */
public final class Builds {
    private Builds() {}

    /** The image of the made-up vendor's adapter in {@code examples/adapter}. */
    public static Path exampleAdapter() {
        return Path.of(run("hack/example-adapter").succeeded().out().strip());
    }

    /** The folder of registry.example.com/team's release 1.2.3, made in a fresh clone of the last commit. */
    public static Path releaseOfAClone() {
        return Path.of(run("hack/e2e/release-of-a-clone").succeeded().out().strip());
    }

    /** The folder of NVIDIA's files and runc 1.1, and that of the test classes of NVIDIA's adapter. */
    public record RealDriverFiles(Path cache, Path adapterTests) {}

    public static RealDriverFiles realDriverFiles() {
        List<String> lines = run("hack/e2e/real-driver-files").succeeded().lines();
        return new RealDriverFiles(Path.of(lines.getFirst()), Path.of(lines.getLast()));
    }

    /** False in a shallow clone. */
    public static boolean historyHasLastRelease() {
        return run("hack/released", "--check").status() == 0;
    }

    private static Result run(String... command) {
        return Shell.run(List.of(command), "", Duration.ofMinutes(20));
    }
}
