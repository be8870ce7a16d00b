package io.kerf.node.state;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads who holds a file's locks from procfs; see proc_locks(5). */
final class LockHolders {
    private LockHolders() {}

    /** Whether the file is locked, and only by processes whose main thread has ended. */
    static boolean areKilled(Path proc, Path file) throws IOException {
        // The device is left out, since btrfs gives stat another. A namesake elsewhere can only make this false.
        var lock = Pattern.compile(
                "\\d+: POSIX +\\w+ +WRITE +(\\d+) \\w+:\\w+:%s .*".formatted(Files.getAttribute(file, "unix:ino")));
        try {
            List<String> holders = Files.readAllLines(proc.resolve("locks")).stream()
                    .map(lock::matcher)
                    .filter(Matcher::matches)
                    .map(line -> line.group(1))
                    .toList();
            for (String pid : holders) {
                if (!Files.readString(proc.resolve(pid, "status")).contains("\nState:\tZ")) {
                    return false;
                }
            }
            return !holders.isEmpty();
        } catch (NoSuchFileException unknown) {
            return false;
        }
    }
}
