package io.kerf.adapter.amd;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A folder of sysfs. Which files it has depends on the model and the driver, and any may vanish. */
record SysfsFolder(Path path) {
    /** Java tells these errors of a read or a write apart only by the C library's words. */
    enum Errno {
        EPERM("Operation not permitted"),
        EBUSY("Device or resource busy"),
        EINVAL("Invalid argument"),
        ENODEV("No such device");

        private final String words;

        Errno(String words) {
            this.words = words;
        }

        boolean caused(IOException failure) {
            return String.valueOf(failure.getMessage()).endsWith(words);
        }
    }

    SysfsFolder folder(String name) {
        return new SysfsFolder(path.resolve(name));
    }

    boolean has(String name) {
        return Files.exists(path.resolve(name));
    }

    /** Sorted; none if there is no such folder. */
    List<String> names() throws IOException {
        try (Stream<Path> children = Files.list(path)) {
            return children.map(child -> child.getFileName().toString())
                    .sorted()
                    .toList();
        } catch (NoSuchFileException absent) {
            return List.of();
        }
    }

    /** Empty if the file is absent or blank. */
    Optional<String> read(String name) throws IOException {
        try {
            // A name comes from the board's EEPROM, and may be any bytes.
            return Optional.of(Files.readString(path.resolve(name), ISO_8859_1).strip())
                    .filter(text -> !text.isEmpty());
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        } catch (IOException e) {
            if (Errno.ENODEV.caused(e)) {
                // The file was removed while it was open.
                return Optional.empty();
            }
            throw e;
        }
    }

    /** For what the adapter can do without: the driver has files for sensors that a model lacks, and fails to read them. */
    Optional<String> tryRead(String name) {
        try {
            return read(name);
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    Optional<Long> tryNumber(String name) {
        return tryRead(name).filter(text -> text.matches("-?\\d{1,18}")).map(Long::valueOf);
    }

    void write(String name, String text) throws IOException {
        Files.writeString(path.resolve(name), text + "\n", StandardOpenOption.WRITE);
    }
}
