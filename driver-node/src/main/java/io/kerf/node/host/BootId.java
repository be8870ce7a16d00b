package io.kerf.node.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** The id by which the kernel names this boot of the machine. */
public final class BootId {
    /** Under procfs. */
    public static final String PATH = "sys/kernel/random/boot_id";

    private BootId() {}

    /** Empty where the kernel does not tell. */
    public static String read(Path file) throws IOException {
        try {
            return Files.readString(file).strip();
        } catch (NoSuchFileException _) {
            return "";
        }
    }
}
