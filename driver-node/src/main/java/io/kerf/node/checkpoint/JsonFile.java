package io.kerf.node.checkpoint;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** A small file with a stored form of this package, and a version. One without a version is of the first. */
public record JsonFile<T>(Path path, Class<T> form) {
    /** Rises only with a change that an older release would misread. A new field needs none. */
    private static final int VERSION = 1;

    /** The file can be read, and is damaged or a later release's. */
    public static final class MalformedException extends IOException {
        MalformedException(Path path, String cause) {
            super("%s is unreadable: %s".formatted(path, cause));
        }
    }

    /** Empty if there is no such file. */
    public Optional<T> read() throws IOException {
        try {
            JsonNode json = JsonMapper.shared().readTree(Files.readAllBytes(path));
            if (!json.isObject()) {
                throw new MalformedException(path, "it holds no object");
            }
            if (json.path("version").asInt(VERSION) != VERSION) {
                throw new MalformedException(
                        path,
                        "its version is %s, and this release reads version %d"
                                .formatted(json.path("version"), VERSION));
            }
            return Optional.of(JsonMapper.shared().treeToValue(json, form));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        } catch (JacksonException e) {
            throw new MalformedException(path, e.getOriginalMessage());
        }
    }

    public void write(T content) throws IOException {
        ObjectNode json = JsonMapper.shared().createObjectNode().put("version", VERSION);
        json.setAll(JsonMapper.shared().<ObjectNode>valueToTree(content));
        AtomicFile.write(path, JsonMapper.shared().writeValueAsBytes(json));
    }

    public void delete() throws IOException {
        Files.deleteIfExists(path);
    }
}
