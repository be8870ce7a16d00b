package io.kerf.node.layout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RebootCommandTest {
    private static final Path ROOT = Path.of("/");

    @Test
    void theWordsReachTheProgramAsTheyAre(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("a b; $c");
        new RebootCommand(ROOT, List.of("touch", file.toString())).request();
        assertThat(file).exists();
    }

    @Test
    void aCommandThatIsKilledIsRunAgain(@TempDir Path folder) throws IOException {
        Path runs = folder.resolve("runs");
        String killedOnce = "test -e \"$0\" || { echo killed > \"$0\"; kill -9 $$; }; echo done >> \"$0\"";
        new RebootCommand(ROOT, List.of("sh", "-c", killedOnce, runs.toString()), Duration.ofMinutes(1), Duration.ZERO)
                .request();
        assertThat(runs).hasContent("killed\ndone");
    }

    @Test
    void aCommandThatHangsIsEndedAndFails(@TempDir Path folder) {
        String mark = folder.toString();
        var command = new RebootCommand(ROOT, List.of("tail", "-F", mark + "/none"), Duration.ZERO, Duration.ZERO);
        assertThatThrownBy(command::request).hasMessageContaining("hung or was killed in each of 3 attempts");
        await().until(() -> ProcessHandle.current()
                .children()
                .noneMatch(child -> child.info().commandLine().orElse("").contains(mark)));
    }

    @Test
    void aFailureNamesItsCause() {
        assertThatThrownBy(new RebootCommand(ROOT, List.of("no-such-program"))::request)
                .hasMessageContaining("status 127: no-such-program: ");
    }
}
