package io.kerf.api.yaml;

/** A file that cannot be used. The message gives the line and the cause; the caller adds which file it is. */
public final class InvalidFileException extends Exception {
    /** For a message that says where the file is wrong already. */
    public InvalidFileException(String message) {
        super(message);
    }

    InvalidFileException(int line, String cause) {
        super("line %d: %s".formatted(line, cause));
    }
}
